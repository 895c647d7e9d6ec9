package dev.plinth.spark;

import dev.plinth.Batch;
import dev.plinth.OutOfMemoryException;
import dev.plinth.PlinthException;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.execution.datasources.PartitionedFile;
import org.apache.spark.sql.vectorized.ColumnarBatch;

/**
 * What Plinth reads of a split. Each of its batches is copied whole to pinned memory and closed, so a task holds neither
 * a seat nor a batch on the device while Spark's operators run. They get windows on that copy, of the size they expect.
 *
 * <p>The task's end closes this, perhaps while another thread asks for rows. So a window moves only under the task's lock.
 */
@SuppressWarnings("try") // A turn is only ever closed.
final class PlinthItems implements SplitItems {
  private final ScanOutput output;
  private final DeviceTask task;
  private final InternalRow partitionValues;
  private final SplitReader reader;
  private final Downloads downloads;
  private final Runnable release = this::close;
  /** Null where Spark takes batches. */
  private final UnsafeProjection toRow;

  private HostVector[] vectors;
  private ColumnarBatch window;
  // These count rows from the start of the split.
  private long batchStart;
  private long batchEnd;
  private long windowStart;
  private long given;
  private boolean isClosed;

  PlinthItems(ScanTask.Job job, DeviceTask task, PartitionedFile split, Position start) throws Declined {
    output = job.output();
    this.task = task;
    partitionValues = split.partitionValues();
    toRow = output.isColumnar() ? null : UnsafeProjection.create(output.schema());
    given = start.rows();
    try {
      var filter = job.filter().forPlinth();
      reader = SplitReader.openFiltered(task, job.spec(), split, filter, Downloads.BATCH_BYTES);
    } catch (PlinthException failure) {
      throw task.declined(failure);
    }
    downloads = new Downloads(task);
    task.onClose(release);
  }

  Position position() {
    return new Position(given, reader.isFiltered());
  }

  @Override
  public Object next() throws Declined {
    if (window == null || given == windowStart + window.numRows()) {
      synchronized (task) {
        if (!moveWindow()) {
          return null;
        }
      }
    }
    Object item = toRow == null ? window : toRow.apply(window.getRow((int) (given - windowStart)));
    given += toRow == null ? window.numRows() : 1;
    return item;
  }

  /** False after the last row. */
  private boolean moveWindow() throws Declined {
    if (isClosed) {
      throw new Declined("the task has ended");
    }
    while (given >= batchEnd) {
      if (!load()) {
        return false;
      }
    }
    int rows = (int) Math.min(output.batchRows(), batchEnd - given);
    for (HostVector vector : vectors) {
      vector.show(given - batchStart, rows);
    }
    window = output.batch(vectors, partitionValues, rows);
    windowStart = given;
    task.metrics().outputRows().add(rows);
    return true;
  }

  /** False after the last batch. */
  private boolean load() throws Declined {
    while (true) {
      boolean isRead = false;
      try (DeviceTask.Turn turn = task.admit();
          Batch batch = reader.next()) {
        isRead = true;
        if (batch != null) {
          vectors = downloads.of(batch, output.stored());
          batchStart = batchEnd;
          batchEnd += batch.rows();
        }
        return batch != null;
      } catch (PlinthException failure) {
        // A reader that ran out of memory is where it was, but one whose batch could not be copied has moved on.
        if (isRead || !(failure instanceof OutOfMemoryException) || !task.shrink()) {
          throw task.declined(failure);
        }
      }
    }
  }

  @Override
  public void close() {
    synchronized (task) {
      isClosed = true;
      task.forget(release);
      downloads.close();
      reader.close();
    }
  }
}
