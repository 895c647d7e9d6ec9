package dev.plinth.spark.shuffle;

import dev.plinth.Block;
import dev.plinth.Device;
import dev.plinth.Input;
import dev.plinth.PlinthException;
import dev.plinth.Stash;
import dev.plinth.spark.base.Scala;
import dev.plinth.spark.exec.DeviceTask;
import dev.plinth.spark.exec.Feed;
import java.util.Iterator;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.util.TaskCompletionListener;
import scala.Product2;
import scala.Tuple2;

/** One task's rows, dealt into partitions on a device. */
final class MapOutput implements AutoCloseable {
  final Device device;
  final Stash stash;
  final int partitions;
  private final Stash.Sizes sizes;

  private MapOutput(Device device, Stash stash, int partitions) {
    this.device = device;
    this.stash = stash;
    this.partitions = partitions;
    sizes = stash.sizes(partitions);
  }

  /** Runs a fragment that ends with an exchange, again on the CPU back end if the device fails. */
  static MapOutput of(Feed dealer, int partitions, TaskContext context, ExchangeMetrics metrics) {
    DeviceTask task = DeviceTask.start(context);
    while (true) {
      try {
        return fill(task, dealer, partitions, metrics);
      } catch (PlinthException failure) {
        task = task.after(failure, true);
      }
    }
  }

  private static MapOutput fill(DeviceTask task, Feed dealer, int partitions, ExchangeMetrics metrics) {
    Stash stash = task.newOutput(new SplittableRandom(task.context().partitionId()).nextInt(partitions));
    try (task) {
      long spilled = task.device().memoryUse().totalSpilledBytes();
      dealer.batches(task).next(0);
      // Whoever reads it would otherwise meet a fault of this task's.
      task.stream().synchronize();
      MapOutput output = new MapOutput(task.device(), stash, partitions);
      long rows = IntStream.range(0, partitions).mapToLong(output.sizes::rows).sum();
      metrics.add(rows, LongStream.of(output.bytes()).sum(), task.device().memoryUse().totalSpilledBytes() - spilled);
      return output;
    } catch (Throwable failure) {
      stash.close();
      throw failure;
    }
  }

  int parts() {
    return sizes.parts();
  }

  /** The size of each partition. Spark skips one of size 0, so each row counts as at least a byte. */
  long[] bytes() {
    return IntStream.range(0, partitions).mapToLong(each -> Math.max(sizes.rows(each), sizes.bytes(each))).toArray();
  }

  /** A record for each partition that each part has rows of: its number, and a row of its packed bytes. */
  Iterator<Product2<Object, InternalRow>> records() {
    UnsafeProjection toRow = UnsafeProjection.create(new DataType[] {DataTypes.BinaryType});
    var parts = Scala.iterator(IntStream.range(0, parts()).iterator());
    return Scala.javaIterator(parts.flatMap(part -> {
      List<byte[]> packed = stash.pack(part, 0, partitions);
      var filled =
          Scala.iterator(IntStream.range(0, partitions).filter(each -> packed.get(each).length > 0).iterator());
      return filled.<Product2<Object, InternalRow>>map(
          each -> new Tuple2<>(each, toRow.apply(new GenericInternalRow(new Object[] {packed.get(each)}))));
    }));
  }

  /** The same for a fragment, whose rows are freed when the task ends. */
  static Iterator<Product2<Object, InternalRow>> recordsOf(
      Feed dealer, int partitions, TaskContext context, ExchangeMetrics metrics) {
    MapOutput output = of(dealer, partitions, context, metrics);
    context.addTaskCompletionListener((TaskCompletionListener) ended -> output.close());
    return output.records();
  }

  /** The blocks of the rows of such records. */
  static Input.Blocks blocksOf(Iterator<InternalRow> rows) {
    return () -> rows.hasNext() ? Block.packed(rows.next().getBinary(0)) : null;
  }

  @Override
  public void close() {
    stash.close();
  }
}
