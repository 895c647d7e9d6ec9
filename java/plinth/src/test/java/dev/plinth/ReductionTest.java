package dev.plinth;

import static dev.plinth.Reduction.all;
import static dev.plinth.Reduction.any;
import static dev.plinth.Reduction.count;
import static dev.plinth.Reduction.max;
import static dev.plinth.Reduction.min;
import static dev.plinth.Reduction.sum;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.plinth.DataType.Kind;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Arrays;
import java.util.List;

class ReductionTest {
  @OnEachDevice
  void resultsComeInTheOrderAskedFor(Rig rig) {
    Column column = rig.column(Kind.INT32, OffHeap.ints(5, 0, -2, 9));
    List<Scalar> results = rig.stream.reduce(column, all(), any(), sum(), max(), min(), count());
    assertEquals("[false, true, 12, 9, -2, 4]", results.toString());
  }

  @OnEachDevice
  void narrowReductionsFollowEachOther(Rig rig) {
    Rig checking = rig.keep(new Rig(rig.settings().checking(true)));
    Column whole = checking.column(Kind.INT16, OffHeap.shorts(9, -4, 7));
    for (Column column : List.of(whole, checking.keep(whole.slice(1, 2)))) {
      assertEquals(-4, checking.reduce(column, min()).asLong());
      assertTrue(checking.reduce(column, any()).asBoolean());
    }
  }

  @OnEachDevice
  void integersAreExactPastALong(Rig rig) {
    Scalar sum = rig.reduce(rig.column(Kind.INT64, OffHeap.longs(Long.MIN_VALUE, -1)), sum());
    assertEquals(new BigDecimal("-9223372036854775809"), sum.asBigDecimal());
    assertThrows(ArithmeticException.class, sum::asLong);
    assertEquals("18446744073709551615", rig.reduce(rig.column(Kind.UINT64, OffHeap.longs(-1)), max()).toString());
  }

  @OnEachDevice
  void decimalsKeepTheirScale(Rig rig) {
    Scalar sum = rig.reduce(rig.column(DataType.decimal(9, 8), OffHeap.ints(-15, 5)), sum());
    assertEquals(BigDecimal.valueOf(-10, 8), sum.asBigDecimal());
    assertEquals("-0.00000010", sum.toString());
    assertThrows(ArithmeticException.class, sum::asLong);
  }

  @OnEachDevice
  void aSumPastEveryDecimalOverflows(Rig rig) {
    BigInteger largest = BigInteger.TEN.pow(76).subtract(BigInteger.ONE);
    long[] words = new long[8];
    Arrays.setAll(words, index -> largest.shiftRight(index % 4 * Long.SIZE).longValue());
    List<Scalar> results = rig.stream.reduce(rig.column(DataType.decimal(76, 0), OffHeap.longs(words)), max(), sum());
    assertEquals(new BigDecimal(largest), results.get(0).asBigDecimal());
    assertEquals(Scalar.Kind.OVERFLOW, results.get(1).kind());
    assertThrows(ArithmeticException.class, results.get(1)::asBigDecimal);
  }

  @OnEachDevice
  void scalarsAreEqualByValue(Rig rig) {
    Column floats = rig.column(Kind.FLOAT64, OffHeap.doubles(Double.NaN, 8.25, -3.5));
    Column pairs = rig.column(DataType.fixedBinary(2), OffHeap.bytes('h', 'i', 'y', 'o'));
    for (Column column : List.of(floats, pairs)) {
      assertEquals(rig.reduce(column, max()), rig.reduce(column, max()));
      assertEquals(rig.reduce(column, max()).hashCode(), rig.reduce(column, max()).hashCode());
      assertNotEquals(rig.reduce(column, min()), rig.reduce(column, max()));
    }
    assertEquals(-3.5, rig.reduce(floats, min()).asDouble());
    assertEquals(Double.NaN, rig.reduce(floats, max()).asDouble());
    assertEquals("yo", rig.reduce(pairs, max()).asString());
  }

  @OnEachDevice
  void aNullHasNoValue(Rig rig) {
    Scalar min = rig.reduce(rig.column(Kind.INT32, OffHeap.ints()), min());
    assertTrue(min.isNull());
    Expect.invalid("is NULL", min::asLong);
  }

  @OnEachDevice
  void aReductionMustFitItsType(Rig rig) {
    Column days = rig.column(Kind.DATE, OffHeap.ints(1));
    assertTrue(min().appliesTo(days.type()));
    assertFalse(sum().appliesTo(days.type()));
    Expect.invalid("Sum does not apply to a date", () -> rig.reduce(days, sum()));
  }

  @OnEachDevice
  void totalsRunOverColumnsAndSurviveAnError(Rig rig) {
    Totals totals = rig.keep(Totals.of(count(), min(), sum(), all()));
    assertEquals("[0, null, null, null]", totals.results().toString());
    totals.add(rig.stream, rig.column(Kind.INT32, OffHeap.ints(3, 4)));
    totals.add(rig.stream, rig.column(Kind.INT32, OffHeap.ints()));
    Expect.invalid("cannot take one of", () -> totals.add(rig.stream, rig.column(Kind.FLOAT64, OffHeap.doubles(1))));
    totals.add(rig.stream, rig.column(Kind.INT32, OffHeap.ints(0, -1)));
    assertEquals("[4, -1, 6, false]", totals.results().toString());
  }

  @OnEachDevice
  void countPast32Bits(Rig rig) {
    assumeLargeTestsAreWanted(rig);
    long rows = (1L << 32) + 5;
    Column ones = rig.keep(Column.of(DataType.of(Kind.INT8), rows, ones(rig, rows)));
    assertEquals("[4294967301, 4294967301]", rig.stream.reduce(ones, count(), sum()).toString());
    assertEquals(OffHeap.bytes(1, 1), rig.valuesOf(rig.keep(ones.slice(rows - 2, 2))));
  }

  @OnEachDevice
  void positionsScansListsAndGroupsPass32Bits(Rig rig) {
    assumeLargeTestsAreWanted(rig);
    assumeTrue(rig.device.isGpu(), "the CPU would take minutes");
    long rows = (1L << 32) + 5;
    DeviceBuffer values = ones(rig, rows);
    rig.stream.copy(rig.upload(OffHeap.bytes(7)), rig.keep(values.slice(rows - 1, 1)));
    Column column = rig.keep(Column.of(DataType.of(Kind.INT8), rows, values));
    assertEquals(rows - 1, rig.reduce(column, Reduction.maxPosition()).asLong());

    Column running = rig.keep(rig.stream.inclusiveScan(column, max()));
    assertEquals(OffHeap.bytes(1, 7), rig.valuesOf(rig.keep(running.slice(rows - 2, 2))));

    Column lists = rig.keep(Column.lists(2, rig.upload(OffHeap.longs(0, rows - 1, rows)), 8, column, null));
    assertEquals(OffHeap.longs(rows - 1, 7), rig.valuesOf(rig.keep(rig.stream.reduceLists(lists, sum()))));

    Batch batch = rig.keep(Batch.of(List.of("x"), List.of(column)));
    GroupBy query = GroupBy.builder().key("x", Expr.col("x")).countRows("rows").build();
    Groups groups = rig.keep(rig.stream.groupBy(query, batch.schema()));
    groups.add(batch);
    Column counts = rig.keep(groups.result()).column("rows");
    assertEquals("[2, 1, 4294967300]", rig.stream.reduce(counts, count(), min(), max()).toString());
  }

  private static void assumeLargeTestsAreWanted(Rig rig) {
    List<String> wanted = List.of(System.getenv().getOrDefault("PLINTH_TEST_LARGE", "").split(","));
    assumeTrue(wanted.contains(rig.device.isGpu() ? "cuda" : "cpu"), "PLINTH_TEST_LARGE does not name this device");
  }

  private static DeviceBuffer ones(Rig rig, long length) {
    DeviceBuffer buffer = rig.keep(rig.stream.allocate(length));
    rig.stream.copy(rig.upload(OffHeap.bytes(1)), rig.keep(buffer.slice(0, 1)));
    for (long filled = 1; filled < length; filled *= 2) {
      long more = Math.min(filled, length - filled);
      rig.stream.copy(rig.keep(buffer.slice(0, more)), rig.keep(buffer.slice(filled, more)));
    }
    return buffer;
  }
}
