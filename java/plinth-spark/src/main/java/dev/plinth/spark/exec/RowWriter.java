package dev.plinth.spark.exec;

import static java.util.stream.Collectors.toList;

import dev.plinth.Batch;
import dev.plinth.Column;
import dev.plinth.DeviceStream;
import dev.plinth.Schema;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.types.DataType;

/** Gathers Spark's rows into a batch on the CPU. Its columns are named by their places, and a plan renames them. */
public final class RowWriter {
  private final ColumnWriter[] writers;
  private int rows;

  public RowWriter(List<DataType> types) {
    writers = types.stream().map(ColumnWriter::of).toArray(ColumnWriter[]::new);
  }

  /** A batch of one row of Catalyst's values, for the caller to close. */
  public static Batch oneRow(DeviceTask task, List<DataType> types, Object[] values) {
    RowWriter row = new RowWriter(types);
    row.append(new GenericInternalRow(values));
    return row.finish(task);
  }

  /** A null is a row of nulls. */
  public void append(InternalRow row) {
    for (int ordinal = 0; ordinal < writers.length; ordinal++) {
      writers[ordinal].append(row, ordinal);
    }
    rows++;
  }

  int width() {
    return writers.length;
  }

  int rows() {
    return rows;
  }

  long bytes() {
    long bytes = 0;
    for (ColumnWriter writer : writers) {
      bytes += writer.bytes();
    }
    return bytes;
  }

  /** The rows so far, for the caller to close. */
  public Batch finish(DeviceTask task) {
    return finish(task.hostStream(), (names, columns) ->
        columns.isEmpty() ? Batch.of(Schema.of(List.of()), rows, columns) : Batch.of(names, columns));
  }

  <T> T finish(DeviceStream host, BiFunction<List<String>, List<Column>, T> join) {
    List<Column> columns = new ArrayList<>();
    try {
      Stream.of(writers).forEach(writer -> columns.add(writer.finish(host)));
      return join.apply(IntStream.range(0, writers.length).mapToObj(String::valueOf).collect(toList()), columns);
    } finally {
      columns.forEach(Column::close);
    }
  }
}
