package dev.plinth.spark;

import dev.plinth.Batch;
import dev.plinth.Column;
import dev.plinth.spark.PartialResults.Output;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.types.DataType;

/**
 * A task's groups as Spark's rows. They come to the host a page at a time, so the heap need not hold them all.
 *
 * <p>The first page comes while the task can still fall back. A later failure fails the task, which Spark retries.
 */
final class ResultRows implements Iterator<InternalRow> {
  private static final int MOST_PAGE_ROWS = 1 << 16;
  private static final long PAGE_BYTES = 16 << 20;

  private final DeviceTask task;
  private final Batch result;
  private final List<Output> outputs;
  private final UnsafeProjection toUnsafe;
  private final GenericInternalRow row;
  private final HostValues[] page;
  private final long pageRows;
  private long given;

  ResultRows(DeviceTask task, Batch result, List<Output> outputs) {
    this.task = task;
    this.result = result;
    this.outputs = outputs;
    toUnsafe = UnsafeProjection.create(outputs.stream().map(Output::type).toArray(DataType[]::new));
    row = new GenericInternalRow(outputs.size());
    page = new HostValues[outputs.size()];
    pageRows = Math.max(1, Math.min(MOST_PAGE_ROWS, PAGE_BYTES / bytesInARow()));
    turnPage();
  }

  @Override
  public boolean hasNext() {
    return given < result.rows();
  }

  @Override
  public InternalRow next() {
    if (!hasNext()) {
      throw new NoSuchElementException();
    }
    int inPage = (int) (given % pageRows);
    if (inPage == 0 && given > 0) {
      task.context().killTaskIfInterrupted();
      turnPage();
    }
    for (int index = 0; index < page.length; index++) {
      row.update(index, outputs.get(index).convert().apply(page[index].get(inPage)));
    }
    given++;
    task.metrics().outputRows().add(1);
    return toUnsafe.apply(row);
  }

  private long bytesInARow() {
    long bytes = 0;
    for (Output output : outputs) {
      Column column = result.column(output.column());
      bytes += column.values().orElseThrow().length();
    }
    return 1 + bytes / Math.max(1, result.rows());
  }

  private void turnPage() {
    int rows = (int) Math.min(pageRows, result.rows() - given);
    Map<String, HostValues> columns = new HashMap<>();
    for (int index = 0; rows > 0 && index < page.length; index++) {
      String name = outputs.get(index).column();
      page[index] = columns.computeIfAbsent(name, key -> new HostValues(task, result.column(name), given, rows));
    }
    if (given + rows == result.rows()) {
      task.close();
    }
  }
}
