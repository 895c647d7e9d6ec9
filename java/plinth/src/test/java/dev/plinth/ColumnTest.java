package dev.plinth;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.plinth.DataType.Kind;
import dev.plinth.DataType.Unit;
import java.nio.ByteBuffer;
import java.nio.IntBuffer;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class ColumnTest {
  @Test
  void plainKindsAreTheNativeOnes() {
    EnumSet<Kind> plain = EnumSet.range(Kind.NULL, Kind.FLOAT64);
    plain.addAll(List.of(Kind.DATE, Kind.BINARY, Kind.STRING));
    for (Kind kind : plain) {
      assertEquals(kind.name().toLowerCase(Locale.ROOT), DataType.of(kind).toString());
    }
  }

  @Test
  void typesKeepTheirParameters() {
    DataType decimal = DataType.decimal(20, -2);
    assertEquals(List.of(20, -2, 16), List.of(decimal.precision(), decimal.scale(), (int) decimal.byteWidth()));
    assertEquals("time(ms)", DataType.time(Unit.MILLISECOND).toString());
    assertEquals("timestamp(ns, UTC)", DataType.timestamp(Unit.NANOSECOND, true).toString());
    assertEquals("binary(5)", DataType.fixedBinary(5).toString());
    assertEquals(DataType.decimal(20, -2).hashCode(), decimal.hashCode());
    assertNotEquals(DataType.decimal(20, 2), decimal);
  }

  @Test
  void impossibleTypesAreRefused() {
    Expect.invalid("decimal(77, 0)", () -> DataType.decimal(77, 0));
    Expect.invalid("decimal(9, 256)", () -> DataType.decimal(9, 256));
    Expect.invalid("width cannot be -1", () -> DataType.fixedBinary(-1));
    Expect.invalid("more than its kind", () -> DataType.of(Kind.TIMESTAMP));
    Expect.invalid("no unit", DataType.of(Kind.DATE)::unit);
  }

  @OnEachDevice
  void aColumnSharesTheCallersBuffers(Rig rig) {
    DeviceBuffer values = rig.upload(OffHeap.ints(5, 99, 7));
    DeviceBuffer validity = rig.upload(OffHeap.bytes(0b101));
    Column column = rig.keep(Column.of(DataType.of(Kind.INT32), 3, values, validity));

    assertEquals(values.address(), column.values().get().address());
    assertEquals(validity.address(), column.validity().get().address());
    assertEquals(Optional.empty(), column.offsets());
    assertEquals(12, rig.reduce(column, Reduction.sum()).asLong());
    Expect.invalid("16 are needed", () -> Column.of(column.type(), 4, values));
    Expect.invalid("no child 0", () -> column.child(0));
  }

  @OnEachDevice
  void aSlicesValuesAreCopiedInOneCall(Rig rig) {
    Column slice = rig.keep(rig.column(Kind.INT16, OffHeap.shorts(1, 2, 3, 4)).slice(1, 2));
    assertEquals(List.of(1L, 2L), List.of(slice.offset(), slice.length()));

    ByteBuffer out = OffHeap.shorts(9, 9, 9, 9).position(2);
    rig.stream.copyValues(slice, out);
    assertEquals(6, out.position());
    Expect.invalid("room for 2", () -> rig.stream.copyValues(slice, out));
    assertEquals(OffHeap.shorts(9, 2, 3, 9), out.rewind());

    HostBuffer host = rig.keep(rig.device.allocateHost(100));
    assertEquals(4, rig.stream.copyValues(slice, host));
    assertEquals(OffHeap.shorts(2, 3), host.asByteBuffer().limit(4));
  }

  @OnEachDevice
  void stringsAndValidityAreCopiedByTheirBuffers(Rig rig) {
    Column city = rig.keep(rig.firstBatch(rig.open("orders")).column("city").slice(5, 2));
    int row = (int) city.offset();
    assertEquals(Integer.BYTES, city.offsetWidth());

    IntBuffer offsets = rig.download(city.offsets().get()).asIntBuffer();
    ByteBuffer text = rig.download(city.values().get()).limit(offsets.get(row + 1)).position(offsets.get(row));
    assertEquals("Zürich", UTF_8.decode(text).toString());
    assertEquals(0b01, rig.download(city.validity().get()).get(0) >> row & 0b11);
    Expect.invalid("no fixed width", () -> rig.stream.copyValues(city, OffHeap.allocate(100)));
  }

  @OnEachDevice
  void nestedColumnsHaveChildren(Rig rig) {
    Batch batch = rig.firstBatch(rig.open("nested"));
    Column scores = batch.column("scores");
    assertEquals(OffHeap.ints(0, 2, 2, 3), rig.download(scores.offsets().get()));
    assertEquals(OffHeap.ints(1, 2, 3), rig.valuesOf(scores.child(0)));
    assertEquals(OffHeap.ints(7, 8, 9), rig.valuesOf(batch.column("place").child(0)));
    assertTrue(Reduction.count().appliesTo(batch.column("tags").type()));
  }
}
