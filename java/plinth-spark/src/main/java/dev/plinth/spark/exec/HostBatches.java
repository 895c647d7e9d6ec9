package dev.plinth.spark.exec;

import dev.plinth.Batch;
import dev.plinth.Input;
import dev.plinth.PlinthException;
import dev.plinth.spark.base.Scala;
import java.util.Iterator;
import java.util.List;
import java.util.NoSuchElementException;
import org.apache.spark.TaskContext;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.vectorized.ColumnarBatch;

/**
 * A feed's rows as Spark's columnar batches. Each batch is copied whole to pinned memory and closed, and Spark gets
 * windows on that copy, of the size that it expects.
 *
 * <p>If the device is lost or too small before any row has been given, the feed starts again on the CPU back end.
 */
public final class HostBatches implements Iterator<ColumnarBatch> {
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

  /** Batches on the host. An operator of Plinth's takes the same rows where they are. */
  public static final class Rdd extends PartitionRdd<Feed, ColumnarBatch> {
    private static final long serialVersionUID = 1;

    /** Null where nothing but Spark reads it. */
    public final transient RDD<Feed> onDevice;

    private final transient List<DataType> types;

    /** @param leaving the feeds of a fragment whose batches suit {@link Downloads} */
    public Rdd(RDD<Feed> leaving, List<DataType> types, int windowRows, RDD<Feed> onDevice) {
      super(leaving, ColumnarBatch.class, true, (parent, split, context) ->
          new HostBatches(context, parent.iterator(split, context).next(), types, windowRows));
      this.onDevice = onDevice;
      this.types = types;
    }

    /** Each is valid until the next is asked for. */
    public RDD<InternalRow> rows() {
      DataType[] columns = types.toArray(DataType[]::new);
      return new PartitionRdd<>(this, InternalRow.class, true, (parent, split, context) -> {
        UnsafeProjection copy = UnsafeProjection.create(columns);
        var rows = Scala.iterator(SparkRows.rowsOf(parent.iterator(split, context)));
        return Scala.javaIterator(rows.<InternalRow>map(copy::apply));
      });
    }
  }

  @Override
  public boolean hasNext() {
    while (ahead == null && !hasEnded) {
      try {
        advance();
      } catch (PlinthException failure) {
        task = task.after(failure, !hasGivenRows);
        batches = null;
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
        downloads = Downloads.open(task, types);
        batches = feed.batches(task);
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
}
