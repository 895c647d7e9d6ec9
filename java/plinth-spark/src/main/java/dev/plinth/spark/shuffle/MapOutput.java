package dev.plinth.spark.shuffle;

import dev.plinth.Block;
import dev.plinth.Device;
import dev.plinth.Input;
import dev.plinth.PlinthException;
import dev.plinth.Stash;
import dev.plinth.spark.base.Scala;
import dev.plinth.spark.exec.DeviceTask;
import dev.plinth.spark.exec.Feed;
import java.nio.ByteBuffer;
import java.util.Iterator;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.codegen.UnsafeRowWriter;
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

  /** The size of each partition. Spark skips one of size 0, so each row counts as at least a byte. */
  long[] bytes() {
    return IntStream.range(0, partitions).mapToLong(each -> Math.max(sizes.rows(each), sizes.bytes(each))).toArray();
  }

  /** A record for each piece: its partition, and a row of its packed bytes. Only one round is in the heap at a time. */
  Iterator<Product2<Object, InternalRow>> records() {
    UnsafeRowWriter row = new UnsafeRowWriter(1);
    var rounds = Scala.iterator(stash.rounds(0, partitions).iterator());
    var pieces = rounds.<Stash.Piece>flatMap(round -> Scala.iterator(round.pack().iterator()));
    return Scala.javaIterator(pieces.<Product2<Object, InternalRow>>map(piece -> {
      ByteBuffer bytes = piece.bytes();
      row.reset();
      row.write(0, bytes.array(), bytes.arrayOffset(), bytes.remaining());
      return new Tuple2<>(piece.partition(), row.getRow());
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
    return () -> rows.hasNext() ? blockOf(rows.next()) : null;
  }

  /** A row copies its field to give it as binary, but not to give it as a string. */
  private static Block blockOf(InternalRow row) {
    ByteBuffer bytes = row.getUTF8String(0).getByteBuffer();
    return Block.packed(bytes.array(), bytes.arrayOffset() + bytes.position(), bytes.remaining());
  }

  @Override
  public void close() {
    stash.close();
  }
}
