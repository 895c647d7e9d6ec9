package dev.plinth;

import static dev.plinth.Expr.col;
import static dev.plinth.SortKey.ascending;
import static dev.plinth.SortKey.descending;
import static java.util.stream.Collectors.toList;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;

import dev.plinth.DataType.Kind;
import java.nio.ByteBuffer;
import java.util.List;

/** Joins, sorts and what a shuffle is made of. The plugin's tests compare hashes and Bloom filters with Spark's. */
class RelationalTest {
  private static Batch longs(Rig rig, String name, long... values) {
    return rig.keep(Batch.of(List.of(name), List.of(rig.column(Kind.INT64, OffHeap.longs(values)))));
  }

  private static void assertHolds(Rig rig, Batch batch, long... values) {
    assertEquals(OffHeap.longs(values), rig.valuesOf(rig.keep(batch).column(0)));
  }

  @OnEachDevice
  void aTableGivesItsPairsAndThenItsUnmatchedRows(Rig rig) {
    Batch built = longs(rig, "l", 3, 1, 4, 1, 5);
    Batch probing = longs(rig, "r", 1, 5, 9, 3);
    Join join = Join.builder(Join.Kind.LEFT_OUTER)
        .onNullSafe(col("l"), col("r"))
        .condition(Expr.parse("l + r < 10"))
        .buildLeft()
        .columns("l")
        .batchBytes(1 << 20)
        .build();
    JoinTable table = rig.keep(rig.stream.joinTable(join, built, probing.schema()));
    Execution pairs = rig.keep(rig.stream.probe(table, probing));
    assertHolds(rig, pairs.next(), 1, 1, 3);
    assertNull(pairs.next());
    assertHolds(rig, rig.keep(rig.stream.finishJoin(table)).next(), 4, 5);
  }

  @OnEachDevice
  void keysOfTwoTypesAreRefusedAndASideMayBeEmpty(Rig rig) {
    Batch left = longs(rig, "l", 7);
    Batch none = rig.keep(rig.stream.emptyBatch(left.schema()));
    Join wrong = Join.builder(Join.Kind.INNER).on(col("l"), Expr.parse("l > 0")).build();
    Expect.invalid(
        "int64 cannot be joined to a right one of boolean", () -> rig.stream.joinTable(wrong, none, left.schema()));
    JoinTable table = rig.keep(rig.stream.joinTable(Join.builder(Join.Kind.ANTI).build(), none, left.schema()));
    assertHolds(rig, rig.keep(rig.stream.probe(table, left)).next(), 7);
  }

  @OnEachDevice
  void rowsSortAndMerge(Rig rig) {
    Batch batch = longs(rig, "x", 3, 1, 4, 2);
    assertHolds(rig, rig.stream.sort(batch, ascending(Expr.parse("nullif(x, 1)")).nullsFirst(false)), 2, 3, 4, 1);
    assertHolds(rig, rig.stream.top(batch, 2, descending(col("x"))), 4, 3);
    assertHolds(
        rig, rig.stream.merge(List.of(longs(rig, "x", 1, 5), longs(rig, "x", 2)), ascending(col("x"))), 1, 2, 5);
    Expect.invalid("cannot be -1", () -> rig.stream.top(batch, -1, ascending(col("x"))));
  }

  private static List<Batch> partitions(Rig rig, Partitioning partitioning) {
    return rig.stream.partition(longs(rig, "id", 0, 1, 2, 3, 4), partitioning)
        .stream()
        .map(rig::keep)
        .collect(toList());
  }

  @OnEachDevice
  void rowsArePartitionedAndJoinedUp(Rig rig) {
    assertHolds(rig, rig.stream.concatBatches(partitions(rig, Partitioning.hash(5, col("id")))), 0, 4, 3, 2, 1);
    assertHolds(rig, rig.stream.concatBatches(partitions(rig, Partitioning.roundRobin(2, 1))), 1, 3, 0, 2, 4);
    List<Batch> ranges = partitions(rig, Partitioning.range(longs(rig, "bound", 3), descending(col("id"))));
    Column joined = rig.keep(rig.stream.concat(ranges.stream().map(batch -> batch.column(0)).collect(toList())));
    assertEquals(OffHeap.longs(3, 4, 0, 1, 2), rig.valuesOf(joined));
  }

  @OnEachDevice
  void packedPartitionsComeBackUnlessTheyAreDamaged(Rig rig) {
    List<Batch> halves = partitions(rig, Partitioning.roundRobin(2, 0));
    Packed packed = rig.keep(rig.stream.pack(halves));
    ByteBuffer bytes = rig.download(packed.bytes());
    HostBuffer second = rig.keep(HostBuffer.wrap(bytes.position((int) packed.ends()[0])));
    assertHolds(rig, rig.stream.unpack(halves.get(0).schema(), second), 1, 3);
    bytes.put(bytes.position(), (byte) ~bytes.get(bytes.position()));
    Expect.fails(CorruptInputException.class, "", () -> rig.stream.unpack(halves.get(0).schema(), second));
  }
}
