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
    byte[] fields = new WireWriter().list(names, WireWriter::text).finish();
    return new Batch(Handle.withIds(Column.handles(columns), ids -> Native.get().batchNew(fields, ids)));
  }

  /** A batch with a column of {@code rows} rows for each field of a schema. The caller may then close the columns. */
  public static Batch of(Schema schema, long rows, List<Column> columns) {
    byte[] fields = schema.request();
    return new Batch(Handle.withIds(Column.handles(columns), ids -> Native.get().batchWithSchema(fields, rows, ids)));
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

  /**
   * The column with exactly this name. It is borrowed; {@link Column#retain} gives an owner.
   *
   * @throws InvalidArgumentException if there is none, or there are several
   */
  public Column column(String name) {
    return column(schema.find(name));
  }

  /** Some of the rows, not copied. The caller owns the result, which may outlive this. */
  public Batch slice(long firstRow, long rows) {
    return new Batch(Native.get().batchSlice(handle, firstRow, rows), schema);
  }

  /** Another owner of the same rows. */
  public Batch retain() {
    return slice(0, rows);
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
