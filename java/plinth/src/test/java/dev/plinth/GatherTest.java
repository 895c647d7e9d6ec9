package dev.plinth;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.plinth.DataType.Kind;
import java.nio.ByteBuffer;
import java.util.List;

class GatherTest {
  /** "ant", null, "eagle". */
  private static Column animals(Rig rig) {
    DeviceBuffer offsets = rig.upload(OffHeap.ints(0, 3, 3, 8));
    DeviceBuffer bytes = rig.upload(OffHeap.of("anteagle".getBytes(UTF_8)));
    return rig.keep(Column.strings(DataType.of(Kind.STRING), 3, offsets, 4, bytes, rig.upload(OffHeap.bytes(0b101))));
  }

  private static Column legs(Rig rig) {
    return rig.column(Kind.INT32, OffHeap.ints(6, 4, 2));
  }

  private static Column mask(Rig rig, long length, int bits) {
    return rig.keep(Column.of(DataType.of(Kind.BOOLEAN), length, rig.upload(OffHeap.bytes(bits))));
  }

  private static String joined(Rig rig, Column strings) {
    return UTF_8.decode(rig.download(strings.values().orElseThrow())).toString();
  }

  @OnEachDevice
  void stringsAreGathered(Rig rig) {
    Column taken = rig.keep(rig.stream.gather(animals(rig), rig.column(Kind.INT64, OffHeap.longs(2, 0, 1))));
    assertEquals("eagleant", joined(rig, taken));
    assertEquals(OffHeap.ints(0, 5, 8, 8), rig.download(taken.offsets().orElseThrow()));
    assertEquals(0b011, rig.download(taken.validity().orElseThrow()).get(0));
    Expect.invalid("index 6, at position 0", () -> rig.stream.gather(taken, legs(rig)));
  }

  @OnEachDevice
  void nestedColumnsAreFiltered(Rig rig) {
    Column maps = rig.keep(Column.maps(2, rig.upload(OffHeap.longs(0, 1, 3)), 8, legs(rig), animals(rig), null));
    Column lists = rig.keep(Column.lists(2, rig.upload(OffHeap.ints(0, 2, 3)), 4, animals(rig), null));
    Column structs = rig.keep(Column.structs(2, List.of("m", "l"), List.of(maps, lists), null));
    Column kept = rig.keep(rig.stream.filter(structs, mask(rig, 2, 0b10)));
    assertEquals("struct<m: map<key: int32, value: string>, l: list<string>>", kept.type().toString());
    assertEquals(OffHeap.ints(4, 2), rig.valuesOf(kept.child(0).child(0).child(0)));
    assertEquals("eagle", joined(rig, kept.child(1).child(0)));
  }

  @OnEachDevice
  void batchesAreFilteredAndGathered(Rig rig) {
    Batch batch = rig.keep(Batch.of(List.of("name", "legs"), List.of(animals(rig), legs(rig))));
    Batch kept = rig.keep(rig.stream.filter(batch, mask(rig, 3, 0b101)));
    Batch taken = rig.keep(rig.stream.gather(kept, rig.column(Kind.INT8, OffHeap.bytes(1, 1, 0))));
    assertEquals("[name: string, legs: int32]", taken.schema().toString());
    assertEquals(OffHeap.ints(2, 2, 6), rig.valuesOf(taken.column("legs")));
    assertEquals("eagleeagleant", joined(rig, taken.column("name")));
  }

  @OnEachDevice
  void partsThatDoNotFitAreRefused(Rig rig) {
    DeviceBuffer offsets = rig.upload(OffHeap.ints(0, 1));
    Expect.invalid("4 or 8 bytes, not 2", () -> Column.lists(1, offsets, 2, legs(rig), null));
    Expect.invalid("the length cannot be -1", () -> Column.lists(-1, offsets, 4, legs(rig), null));
    Expect.invalid("2 names for 1 columns", () -> Batch.of(List.of("a", "b"), List.of(legs(rig))));
    Expect.invalid("not 3 of", () -> Batch.of(List.of("a", "b"), List.of(legs(rig), mask(rig, 2, 0))));
    Expect.invalid("a mask of 2 rows", () -> rig.stream.filter(legs(rig), mask(rig, 2, 0)));
  }

  @OnEachDevice
  void bigEndianOffsetsAreRefused(Rig rig) {
    DeviceBuffer offsets = rig.keep(rig.stream.bufferFrom(ByteBuffer.allocate(8).putInt(0).putInt(3).array()));
    DeviceBuffer bytes = rig.upload(OffHeap.bytes('a', 'n', 't'));
    String cause = "little-endian offset 1 is 50331648, which is past the end";
    Expect.invalid(cause, () -> Column.strings(DataType.of(Kind.STRING), 1, offsets, 4, bytes, null));
    Expect.invalid(cause, () -> Column.lists(1, offsets, 4, legs(rig), null));
    Expect.invalid(cause, () -> Column.maps(1, offsets, 4, legs(rig), animals(rig), null));
  }
}
