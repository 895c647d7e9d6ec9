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
 */
@SuppressWarnings("try") // A turn is only ever closed.
final class PlinthItems implements SplitItems {
  private final ScanOutput output;
  private final ScanTask.Lane lane;
  private final InternalRow partitionValues;
  private final SplitReader reader;
  private final Downloads downloads;
  /** Null where Spark takes batches. */
  private final UnsafeProjection toRow;

  private HostVector[] vectors;
  private ColumnarBatch window;
  // These count rows from the start of the split.
  private long batchStart;
  private long batchEnd;
  private long windowStart;
  private long given;

  PlinthItems(ScanTask.Job job, ScanTask.Lane lane, PartitionedFile split, Position start) throws Declined {
    output = job.output();
    this.lane = lane;
    partitionValues = split.partitionValues();
    toRow = output.isColumnar() ? null : UnsafeProjection.create(output.schema());
    given = start.rows();
    try {
      var filter = job.filter().forPlinth();
      reader = SplitReader.openFiltered(lane.device(), job.spec(), split, filter, Downloads.BATCH_BYTES);
    } catch (PlinthException failure) {
      throw lane.device().declined(failure);
    }
    downloads = lane.idle().isEmpty() ? new Downloads(lane.device()) : lane.idle().pop();
  }

  Position position() {
    return new Position(given, reader.isFiltered());
  }

  @Override
  public Object next() throws Declined {
    if ((window == null || given == windowStart + window.numRows()) && !moveWindow()) {
      return null;
    }
    Object item = toRow == null ? window : toRow.apply(window.getRow((int) (given - windowStart)));
    given += toRow == null ? window.numRows() : 1;
    return item;
  }

  /** False after the last row. */
  private boolean moveWindow() throws Declined {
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
    lane.device().metrics().outputRows().add(rows);
    return true;
  }

  /** False after the last batch. */
  private boolean load() throws Declined {
    while (true) {
      boolean isRead = false;
      try (DeviceTask.Turn turn = lane.device().admit();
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
        if (isRead || !(failure instanceof OutOfMemoryException) || !lane.device().shrink()) {
          throw lane.device().declined(failure);
        }
      }
    }
  }

  @Override
  public void close() {
    lane.idle().push(downloads);
    reader.close();
  }
}
