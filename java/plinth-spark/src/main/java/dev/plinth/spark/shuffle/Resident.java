package dev.plinth.spark.shuffle;

import dev.plinth.Stash;
import java.nio.ByteBuffer;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.apache.spark.SparkEnv;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.storage.BlockManagerId;
import org.apache.spark.storage.ShuffleBlockBatchId;
import scala.Product2;
import scala.Tuple2;

/**
 * The map output that this executor keeps on its devices. Another executor fetches one round of some partitions at a
 * time, through Spark's own transport, as a block whose partitions are numbered on from those of the rounds before.
 */
final class Resident {
  /** By shuffle, and then by the id of the map task's attempt. */
  private static final Map<Integer, Map<Long, MapOutput>> OUTPUTS = new ConcurrentHashMap<>();

  private Resident() {}

  /**
   * Where Spark is told that the output is. It takes a fetch failure for the loss of that executor, and in local mode
   * the JVM would later exit for want of it. So there the output has an owner of another name.
   */
  static BlockManagerId owner() {
    BlockManagerId own = SparkEnv.get().blockManager().shuffleServerId();
    return own.isDriver() ? BlockManagerId.apply("plinth", own.host(), own.port(), own.topologyInfo()) : own;
  }

  /** Frees some stale shuffles, and then gives one record, whose value is the output and not a row. */
  @SuppressWarnings("unchecked") // Only the writer of resident shuffles reads it.
  static Iterator<Product2<Object, InternalRow>> recordOf(int[] stale, Supplier<MapOutput> output) {
    IntStream.of(stale).forEach(Resident::drop);
    return List.of((Product2<Object, InternalRow>) (Product2<?, ?>) new Tuple2<>(0, output.get())).iterator();
  }

  static void add(int shuffle, long attempt, MapOutput output) {
    MapOutput earlier = OUTPUTS.computeIfAbsent(shuffle, absent -> new ConcurrentHashMap<>()).put(attempt, output);
    if (earlier != null) {
      earlier.close();
    }
  }

  static Optional<MapOutput> find(int shuffle, long attempt) {
    return Optional.ofNullable(OUTPUTS.getOrDefault(shuffle, Map.of()).get(attempt));
  }

  static void drop(int shuffle) {
    Optional.ofNullable(OUTPUTS.remove(shuffle)).ifPresent(outputs -> outputs.values().forEach(MapOutput::close));
  }

  static void dropAll() {
    OUTPUTS.keySet().forEach(Resident::drop);
  }

  /** The block of a round of the partitions that another block names. */
  static ShuffleBlockBatchId roundOf(ShuffleBlockBatchId whole, int round, int partitions) {
    int skipped = Math.multiplyExact(round, partitions);
    return new ShuffleBlockBatchId(
        whole.shuffleId(), whole.mapId(), skipped + whole.startReduceId(), skipped + whole.endReduceId());
  }

  /** Such a block, if it is here: how many rounds there are, and then its packed bytes. */
  static Optional<ByteBuffer> serve(ShuffleBlockBatchId block) {
    return find(block.shuffleId(), block.mapId()).map(output -> {
      int round = block.startReduceId() / output.partitions;
      int skipped = round * output.partitions;
      List<Stash.Round> rounds = output.stash.rounds(block.startReduceId() - skipped, block.endReduceId() - skipped);
      List<Stash.Piece> pieces = rounds.get(round).pack();
      int length = pieces.stream().mapToInt(piece -> piece.bytes().remaining()).sum();
      ByteBuffer reply = ByteBuffer.allocate(Integer.BYTES + length).putInt(rounds.size());
      pieces.forEach(piece -> reply.put(piece.bytes()));
      return reply.flip();
    });
  }
}
