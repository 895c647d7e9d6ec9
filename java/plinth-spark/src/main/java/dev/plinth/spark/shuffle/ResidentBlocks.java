package dev.plinth.spark.shuffle;

import dev.plinth.Block;
import dev.plinth.Input;
import dev.plinth.spark.base.Scala;
import dev.plinth.spark.exec.DeviceTask;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import org.apache.spark.SparkEnv;
import org.apache.spark.executor.TempShuffleReadMetrics;
import org.apache.spark.shuffle.FetchFailedException;
import org.apache.spark.sql.execution.CoalescedMapperPartitionSpec;
import org.apache.spark.sql.execution.CoalescedPartitionSpec;
import org.apache.spark.sql.execution.PartialMapperPartitionSpec;
import org.apache.spark.sql.execution.PartialReducerPartitionSpec;
import org.apache.spark.sql.execution.ShufflePartitionSpec;
import org.apache.spark.storage.BlockManager;
import org.apache.spark.storage.BlockManagerId;
import org.apache.spark.storage.ShuffleBlockBatchId;
import org.apache.spark.storage.ShuffleBlockId;

/** A task's share of a resident shuffle. What is on its own device is not copied, and the rest comes packed. */
final class ResidentBlocks implements Input.Blocks {
  private final DeviceTask task;
  private final int partitions;
  private final TempShuffleReadMetrics metrics;
  /** By the index of the map task. */
  private final TreeMap<Integer, Share> left = new TreeMap<>();

  /** What it wants of one map task. */
  private static final class Share {
    final BlockManagerId owner;
    final ShuffleBlockBatchId block;
    long bytes;
    int nextRound;

    Share(BlockManagerId owner, ShuffleBlockBatchId block) {
      this.owner = owner;
      this.block = block;
    }
  }

  ResidentBlocks(DeviceTask task, int shuffle, int partitions, ShufflePartitionSpec spec) {
    this.task = task;
    this.partitions = partitions;
    metrics = task.context().taskMetrics().createTempShuffleReadMetrics();
    task.onClose(task.context().taskMetrics()::mergeShuffleReadMetrics);
    if (spec instanceof CoalescedPartitionSpec) {
      var own = (CoalescedPartitionSpec) spec;
      list(shuffle, 0, Integer.MAX_VALUE, own.startReducerIndex(), own.endReducerIndex());
    } else if (spec instanceof PartialReducerPartitionSpec) {
      var own = (PartialReducerPartitionSpec) spec;
      list(shuffle, own.startMapIndex(), own.endMapIndex(), own.reducerIndex(), own.reducerIndex() + 1);
    } else if (spec instanceof PartialMapperPartitionSpec) {
      var own = (PartialMapperPartitionSpec) spec;
      list(shuffle, own.mapIndex(), own.mapIndex() + 1, own.startReducerIndex(), own.endReducerIndex());
    } else {
      var own = (CoalescedMapperPartitionSpec) spec;
      list(shuffle, own.startMapIndex(), own.endMapIndex(), 0, own.numReducers());
    }
  }

  /** Spark names only the blocks that have rows. */
  private void list(int shuffle, int firstMap, int endMap, int first, int end) {
    var owners = SparkEnv.get().mapOutputTracker().getMapSizesByExecutorId(shuffle, firstMap, endMap, first, end);
    Scala.javaIterator(owners).forEachRemaining(owner -> {
      for (var block : Scala.list(owner._2())) {
        var whole = new ShuffleBlockBatchId(shuffle, ((ShuffleBlockId) block._1()).mapId(), first, end);
        left.computeIfAbsent((Integer) block._3(), absent -> new Share(owner._1(), whole)).bytes += (Long) block._2();
      }
    });
  }

  @Override
  public Block next() {
    task.checkOpen();
    Map.Entry<Integer, Share> next = left.firstEntry();
    if (next == null) {
      return null;
    }
    ShuffleBlockBatchId block = next.getValue().block;
    try {
      return take(next.getValue());
    } catch (Exception lost) {
      task.checkOpen();
      String message = "Plinth could not fetch " + block + ": " + lost.getMessage();
      throw Scala.unchecked(new FetchFailedException(next.getValue().owner, block.shuffleId(), block.mapId(),
          next.getKey(), block.startReduceId(), message, lost));
    }
  }

  private Block take(Share share) throws IOException {
    ShuffleBlockBatchId block = share.block;
    Optional<MapOutput> here = Resident.find(block.shuffleId(), block.mapId());
    if (here.isPresent() && here.get().device == task.device()) {
      left.pollFirstEntry();
      metrics.incLocalBlocksFetched(1);
      metrics.incLocalBytesRead(share.bytes);
      return here.get().stash.partitions(block.startReduceId(), block.endReduceId());
    }
    ByteBuffer reply = fetch(share.owner, Resident.roundOf(block, share.nextRound++, partitions));
    if (reply.getInt() == share.nextRound) {
      left.pollFirstEntry();
    }
    byte[] packed = new byte[reply.remaining()];
    reply.get(packed);
    return Block.packed(packed);
  }

  private ByteBuffer fetch(BlockManagerId owner, ShuffleBlockBatchId round) throws IOException {
    if (owner.executorId().equals(Resident.owner().executorId())) {
      return Resident.serve(round).orElseThrow(() -> new IOException("it has been freed"));
    }
    BlockManager blocks = SparkEnv.get().blockManager();
    long start = System.nanoTime();
    var reply = blocks.blockTransferService().fetchBlockSync(
        owner.host(), owner.port(), owner.executorId(), round.name(), null);
    metrics.incFetchWaitTime(TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - start));
    metrics.incRemoteBlocksFetched(1);
    metrics.incRemoteBytesRead(reply.size());
    return reply.nioByteBuffer();
  }
}
