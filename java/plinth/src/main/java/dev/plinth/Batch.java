package dev.plinth;

import java.util.List;

/** Some rows of a table, column by column, in device memory. It may outlive its reader. */
public final class Batch implements AutoCloseable {
  final Handle handle;
  private final Schema schema;
  private final long rows;

  Batch(long id, Schema schema) {
    handle = new Handle(id, Batch.class);
    this.schema = schema;
    rows = Native.get().batchRows(handle);
  }

  Batch(long id) {
    handle = new Handle(id, Batch.class);
    schema = new Schema(new WireReader(Native.get().batchSchema(handle)));
    rows = Native.get().batchRows(handle);
  }

  /** A batch of one or more columns of one length, which the caller may then close. Every field is nullable. */
  public static Batch of(List<String> names, List<Column> columns) {
    return new Batch(Column.withNames(names, columns, Native.get()::batchNew));
  }

  /** A batch with a column for each field of a struct column that has no validity. The caller may then close that. */
  public static Batch fromStruct(Column records) {
    return new Batch(Native.get().batchFromStruct(records.handle));
  }

  /** The columns' names and types. */
  public Schema schema() {
    return schema;
  }

  /** The number of rows. */
  public long rows() {
    return rows;
  }

  /** The bytes of its buffers, which {@link Scan.Builder#batchBytes} limits. */
  public long bytes() {
    return Native.get().batchBytes(handle);
  }

  /** The column at a position of the schema. It is borrowed; {@link Column#retain} gives an owner. */
  public Column column(int index) {
    return new Column(handle.lend(index, () -> Native.get().batchColumn(handle, index)));
  }

  /** The first column with exactly this name. It is borrowed; {@link Column#retain} gives an owner. */
  public Column column(String name) {
    int index = schema.indexOf(name);
    if (index < 0) {
      throw PlinthException.invalid("there is no column \"" + name + "\"");
    }
    return column(index);
  }

  @Override
  public void close() {
    handle.close();
  }

  @Override
  public String toString() {
    return "Batch(" + rows + " rows of " + schema + ")";
  }
}
