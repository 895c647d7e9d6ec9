package dev.plinth.spark.exec;

import dev.plinth.Batch;
import dev.plinth.DeviceLostException;
import dev.plinth.Input;
import dev.plinth.OutOfMemoryException;
import dev.plinth.PlinthException;
import dev.plinth.spark.base.Scala;
import java.util.Iterator;
import java.util.List;
import java.util.NoSuchElementException;
import org.apache.spark.SparkException;
import org.apache.spark.TaskContext;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A feed's rows as Spark's columnar batches. Each batch is copied whole to pinned memory and closed, and Spark gets
 * windows on that copy, of the size that it expects.
 *
 * <p>If the device is lost or too small before any row has been given, the feed starts again on the CPU back end.
 */
public final class HostBatches implements Iterator<ColumnarBatch> {
  private static final Logger LOG = LoggerFactory.getLogger(HostBatches.class);

  private final TaskContext context;
  private final Feed feed;
  private final List<DataType> types;
  private final int windowRows;
  private DeviceTask task;
  private Input.Rows batches;
  private Downloads downloads;
  private ColumnarBatch ahead;
  private boolean hasGivenRows;
  private boolean hasEnded;

  private HostBatches(TaskContext context, Feed feed, List<DataType> types, int windowRows) {
    this.context = context;
    this.feed = feed;
    this.types = types;
    this.windowRows = windowRows;
    task = DeviceTask.start(context);
  }

  /** The feeds' batches must suit {@link Downloads}. */
  public static RDD<ColumnarBatch> of(RDD<Feed> feeds, List<DataType> types, int windowRows) {
    return new PartitionRdd<>(feeds, ColumnarBatch.class, true, (parent, split, context) ->
        new HostBatches(context, parent.iterator(split, context).next(), types, windowRows));
  }

  @Override
  public boolean hasNext() {
    while (ahead == null && !hasEnded) {
      try {
        advance();
      } catch (PlinthException failure) {
        recover(failure);
      }
    }
    return ahead != null;
  }

  @Override
  public ColumnarBatch next() {
    if (!hasNext()) {
      throw new NoSuchElementException();
    }
    ColumnarBatch window = ahead;
    ahead = null;
    hasGivenRows = true;
    return window;
  }

  private void advance() {
    synchronized (task) {
      task.checkOpen();
      if (batches == null) {
        downloads = new Downloads(task, types);
        task.onClose(downloads::close);
        batches = feed.open(task);
      }
      ahead = downloads.nextWindow(windowRows);
      hasEnded = ahead == null && !load();
    }
    if (hasEnded) {
      task.close();
    }
  }

  private boolean load() {
    try (Batch batch = batches.next(Downloads.BATCH_BYTES)) {
      if (batch != null) {
        downloads.load(batch);
      }
      return batch != null;
    }
  }

  private void recover(PlinthException failure) {
    task.close();
    boolean isLost = failure instanceof DeviceLostException;
    if (isLost) {
      task.devices().lose(task.device(), (DeviceLostException) failure);
    }
    context.killTaskIfInterrupted();
    if (hasGivenRows || task.hasFallenBack() || !(isLost || failure instanceof OutOfMemoryException)) {
      throw Scala.unchecked(new SparkException("Plinth failed: " + failure.getMessage(), failure));
    }
    LOG.info("Task {} starts again on the CPU: {}", context.taskAttemptId(), failure.getMessage());
    task = DeviceTask.startOnHost(context);
    batches = null;
  }
}
