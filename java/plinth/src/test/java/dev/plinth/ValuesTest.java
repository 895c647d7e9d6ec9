package dev.plinth;

import static java.util.Arrays.asList;
import static java.util.stream.Collectors.toList;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.plinth.DataType.Kind;
import dev.plinth.DataType.Unit;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** Columns to and from Java's objects. */
class ValuesTest {
  private static final DataType NESTED = DataType.struct(List.of(
      Field.of("tags", DataType.list(Field.of("tag", DataType.of(Kind.STRING), false).withId(3)), true).withId(2),
      Field.of("counts", DataType.map(Field.of("key", DataType.of(Kind.INT32), false),
          Field.of("value", DataType.of(Kind.NULL), true)), true)));

  private static final Map<DataType, List<?>> SAMPLES = Map.ofEntries(
      Map.entry(DataType.of(Kind.NULL), asList(null, null)),
      Map.entry(DataType.of(Kind.BOOLEAN), asList(true, null, false, true)),
      Map.entry(DataType.of(Kind.INT8), asList((byte) -128, null, (byte) 127)),
      Map.entry(DataType.of(Kind.INT16), asList((short) -2, (short) 300)),
      Map.entry(DataType.of(Kind.UINT8), asList(null, (short) 255)),
      Map.entry(DataType.of(Kind.UINT16), asList(0, 65535)),
      Map.entry(DataType.of(Kind.UINT32), asList(1L, 4294967295L)),
      Map.entry(DataType.of(Kind.UINT64), asList(null, BigInteger.TWO.pow(64).subtract(BigInteger.ONE))),
      Map.entry(DataType.of(Kind.FLOAT16), asList(-0f, 1.5f, 65504f, 0x1p-24f, Float.NaN, Float.NEGATIVE_INFINITY)),
      Map.entry(DataType.of(Kind.FLOAT32), asList(0.1f, null)),
      Map.entry(DataType.decimal(9, 2), asList(new BigDecimal("-9999999.99"), null, new BigDecimal("0.00"))),
      Map.entry(DataType.decimal(60, 1), asList(null, new BigDecimal("-1e58").setScale(1))),
      Map.entry(DataType.of(Kind.DATE), asList(LocalDate.of(-40, 3, 1), null)),
      Map.entry(DataType.time(Unit.MILLISECOND), asList(LocalTime.NOON, LocalTime.of(23, 59, 59, 999_000_000))),
      Map.entry(DataType.timestamp(Unit.MICROSECOND, true), asList(null, Instant.ofEpochSecond(-5, 7000))),
      Map.entry(DataType.timestamp(Unit.NANOSECOND, false), asList(null, LocalDateTime.of(1960, 1, 1, 0, 0, 0, 1))),
      Map.entry(NESTED,
          asList(asList(List.of("é"), null), null, asList(List.of("", "b"), Collections.singletonMap(7, null)))));

  @OnEachDevice
  void everyTypeComesBackWholeOrSliced(Rig rig) {
    SAMPLES.forEach((type, values) -> {
      Column column = rig.keep(rig.stream.columnOf(type, values));
      assertEquals(type, column.type());
      assertEquals(values, rig.stream.toList(column));
      assertEquals(values.subList(1, values.size()), rig.stream.toList(rig.keep(column.slice(1, values.size() - 1))));
      assertEquals(List.of(), rig.stream.toList(rig.keep(rig.stream.columnOf(type, List.of()))));
    });
    for (DataType type : List.of(DataType.of(Kind.BINARY), DataType.fixedBinary(2))) {
      Column bytes = rig.keep(rig.stream.columnOf(type, asList(null, new byte[] {-1, 0})));
      assertArrayEquals(new Object[] {null, new byte[] {-1, 0}}, rig.stream.toList(bytes).toArray());
    }
  }

  @OnEachDevice
  void theUsualTypesNeedNoName(Rig rig) {
    DeviceStream stream = rig.stream;
    assertEquals(asList("😀", null, ""), stream.toList(rig.keep(stream.columnOf("😀", null, ""))));
    assertEquals(asList(1, null), stream.toList(rig.keep(stream.columnOf(1, null))));
    assertEquals(asList(null, Long.MIN_VALUE), stream.toList(rig.keep(stream.columnOf(null, Long.MIN_VALUE))));
    assertEquals(asList(0.5, null), stream.toList(rig.keep(stream.columnOf(0.5, null))));
    assertEquals(asList(false, true), stream.toList(rig.keep(stream.columnOf(false, true))));
    assertArrayEquals(new int[] {2, 3},
        stream.toIntArray(rig.keep(rig.keep(stream.columnOf(new int[] {1, 2, 3})).slice(1, 2))));
    assertArrayEquals(new long[] {-1}, stream.toLongArray(rig.keep(stream.columnOf(new long[] {-1}))));
    assertArrayEquals(new double[0], stream.toDoubleArray(rig.keep(stream.columnOf(new double[0]))));
  }

  @OnEachDevice
  void whatDoesNotFitIsNamed(Rig rig) {
    DeviceStream stream = rig.stream;
    Expect.invalid("value 1, the Integer 128, does not fit int8",
        () -> stream.columnOf(DataType.of(Kind.INT8), List.of(1, 128)));
    Map.of(DataType.of(Kind.UINT8), -1, DataType.of(Kind.INT64), 1.5, DataType.decimal(3, 1), 100,
        DataType.decimal(9, 1), new BigDecimal("1e-999999999"),
           DataType.of(Kind.DATE), "today", DataType.time(Unit.MILLISECOND), LocalTime.MAX, DataType.fixedBinary(2),
               new byte[1], NESTED, List.of(1),
           DataType.of(Kind.NULL), 0)
        .forEach((type, value) -> Expect.invalid("does not fit " + type, () -> stream.columnOf(type, List.of(value))));
    Expect.invalid("has nulls", () -> stream.toIntArray(rig.keep(stream.columnOf(1, null))));
    Expect.invalid("is int32, not int64", () -> stream.toLongArray(rig.keep(stream.columnOf(1, 2))));
  }

  private static Column rebuilt(Rig rig, Column of) {
    DataType type = of.type();
    long rows = of.offset() + of.length();
    DeviceBuffer validity = of.validity().orElse(null);
    List<Column> children =
        IntStream.range(0, type.children().size()).mapToObj(at -> rebuilt(rig, of.child(at))).collect(toList());
    Column whole = type.kind() == Kind.STRUCT ? Column.structs(type, rows, children, validity)
        : of.offsets().isEmpty() ? Column.of(type, rows, of.values().orElse(null), validity)
        : children.isEmpty()
            ? Column.strings(type, rows, of.offsets().get(), of.offsetWidth(), of.values().get(), validity)
        : Column.lists(type, rows, of.offsets().get(), of.offsetWidth(), children.get(0), validity);
    return rig.keep(rig.keep(whole).slice(of.offset(), of.length()));
  }

  @OnEachDevice
  void whatTheReaderGivesIsRebuiltFromItsBuffers(Rig rig) {
    List<Column> columns = new ArrayList<>(List.of(rig.keep(rig.stream.columnOf(NESTED, SAMPLES.get(NESTED)))));
    for (String name : List.of("orders", "nested")) {
      Batch batch = rig.firstBatch(rig.open(name));
      IntStream.range(0, batch.schema().fields().size()).mapToObj(batch::column).forEach(columns::add);
    }
    for (Column column : columns) {
      Column part = rig.keep(column.slice(1, column.length() - 1));
      assertEquals(part.type(), rebuilt(rig, part).type());
      assertEquals(rig.stream.toList(part), rig.stream.toList(rebuilt(rig, part)));
    }
    Expect.invalid("from 0 children without offsets", () -> Column.structs(NESTED, 1, List.of(), null));
    Expect.invalid("field \"tags\" is 3 of struct",
        () -> Column.structs(NESTED, 1, List.of(columns.get(0), columns.get(0)), null));
  }

  @OnEachDevice
  void typesThatLookAlikeAreToldApart(Rig rig) {
    Field wanted = NESTED.children().get(0);
    Column loose =
        rig.keep(rig.stream.columnOf(DataType.list(Field.of("element", DataType.of(Kind.STRING), true)), List.of()));
    Expect.invalid("of list<element: string>, not 0 of list<tag: string not null id 3>",
        () -> Batch.of(Schema.of(wanted), 0, List.of(loose)));
  }

  @OnEachDevice
  void scalarsPrintAsWhatTheyAre(Rig rig) {
    ParquetFile file = rig.open("orders");
    Column days = rig.firstBatch(file).column("day");
    Totals totals = rig.keep(Totals.of(Reduction.min(), Reduction.count()));
    totals.add(rig.stream, days);
    assertEquals("[2024-01-01, 300]", totals.results().toString());
    assertEquals("2024-01-01", file.columnChunk(0, 6).min().toString());
    assertEquals(19723, rig.reduce(days, Reduction.min()).asLong());
    assertEquals("2024-01-02",
        rig.keep(Histogram.of(rig.stream, days.type(), Bins.even(2, 19723, 19725))).edge(1).toString());
    Map.of(DataType.of(Kind.FLOAT32), 0.1f, DataType.time(Unit.MICROSECOND), LocalTime.NOON,
        DataType.timestamp(Unit.MILLISECOND, true), Instant.EPOCH)
        .forEach((type, value) -> assertEquals(value.toString(),
            rig.reduce(rig.keep(rig.stream.columnOf(type, List.of(value))), Reduction.max()).toString()));
    assertEquals("00ff", rig.reduce(rig.keep(
        rig.stream.columnOf(DataType.of(Kind.BINARY), List.of(new byte[] {0, -1}))), Reduction.min()).toString());
  }
}
