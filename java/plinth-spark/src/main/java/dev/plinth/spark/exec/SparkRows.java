package dev.plinth.spark.exec;

import dev.plinth.Batch;
import dev.plinth.Input;
import dev.plinth.spark.base.Scala;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.vectorized.ColumnarBatch;

/** Spark's rows, as the batches of a plan's input. */
public final class SparkRows implements Input.Rows {
  /** These are on the heap until they are full, so they are smaller than would suit a GPU. */
  private static final long MOST_BYTES = 16 << 20;

  private static final int MOST_ROWS = 1 << 22;

  private final DeviceTask task;
  private final List<DataType> types;
  private final Iterator<InternalRow> rows;
  /** It waits until the rows before it have been taken, since a limit may want no more. */
  private Exception failure;

  public SparkRows(DeviceTask task, List<DataType> types, Iterator<InternalRow> rows) {
    this.task = task;
    this.types = types;
    this.rows = rows;
  }

  /** The rows of some items, each of which is a row or a columnar batch. */
  public static Iterator<InternalRow> rowsOf(scala.collection.Iterator<?> items) {
    return new Iterator<>() {
      private Iterator<InternalRow> ofItem = Collections.emptyIterator();

      @Override
      public boolean hasNext() {
        while (!ofItem.hasNext() && items.hasNext()) {
          Object item = items.next();
          ofItem = item instanceof ColumnarBatch ? ((ColumnarBatch) item).rowIterator()
                                                 : List.of((InternalRow) item).iterator();
        }
        return ofItem.hasNext();
      }

      @Override
      public InternalRow next() {
        hasNext();
        return ofItem.next();
      }
    };
  }

  @Override
  public Batch next(long bytes) {
    RowWriter writer = new RowWriter(types);
    long most = Math.min(bytes, MOST_BYTES);
    while (writer.rows() < MOST_ROWS && (writer.rows() == 0 || writer.bytes() < most)) {
      InternalRow row = nextRow();
      if (row == null) {
        break;
      }
      writer.append(row);
    }
    task.checkOpen();
    if (writer.rows() == 0 && failure != null) {
      throw Scala.unchecked(failure);
    }
    return writer.rows() == 0 ? null : writer.finish(task);
  }

  private InternalRow nextRow() {
    try {
      return failure == null && rows.hasNext() ? rows.next() : null;
    } catch (Exception thrown) {
      failure = thrown;
      return null;
    }
  }
}
