package dev.plinth.spark;

import static java.util.stream.Collectors.joining;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.plinth.spark.base.Settings;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Overflows in each of Spark's modes: its errors, by class and message, and its wrapped values and nulls. */
class OverflowTest extends Differential {
  private static final String NINES = "9".repeat(38) + "BD";
  private static final List<String> NUMBERS = List.of("i8", "i16", "i32", "i64", "f32", "f64", "d9", "d38");

  /** Each type's least value, -1, 0, a middling one, its greatest and null, in every pair. */
  @BeforeAll
  static void write() {
    values(
        "edges",
        "n, i8, i16, i32, i64, f32, f64, d9, d38",
        """
        (0, -128Y, -32768S, -2147483648, -9223372036854775808L, float('-inf'), -1e308, -9999999.99, -%1$s),
        (1, -1Y, -1S, -1, -1L, -1F, -0D, -1.00, -1BD), (2, 0Y, 0S, 0, 0L, 0F, 0D, 0.00, 0BD),
        (3, 100Y, 300S, 70000, 5000000000L, 3e9F, 200.7D, 300.75, 30000000000000000000BD),
        (4, 127Y, 32767S, 2147483647, 9223372036854775807L, 3e38F, double('nan'), 9999999.99, %1$s),
        (5, null, null, null, null, null, null, null, null)"""
            .formatted(NINES));
    String columns = AggregateTest.each("a.%1$s as %1$s, b.%1$s as other_%1$s", String.join(" ", NUMBERS));
    table("pairs", "select /*+ coalesce(1) */ a.n * 6 + b.n as n, " + columns + " from edges a, edges b");
  }

  private static Stream<String> arithmetic(String... formats) {
    return NUMBERS.stream().flatMap(
        column -> Stream.of(formats).map(each -> each.formatted(column, "other_" + column)));
  }

  private static Stream<String> casts(String function) {
    var types = List.of("tinyint", "smallint", "int", "bigint", "float", "decimal(4, 1)");
    return NUMBERS.stream()
        .flatMap(column -> types.stream().map(type -> "%s(%s as %s)".formatted(function, column, type)))
        .filter(cast -> !cast.matches(".*\\(f.* as decimal.*"));
  }

  private static void assertValues(Stream<String> expressions) {
    assertRuns("select n, " + expressions.collect(joining(", ")) + ", count(*) from pairs group by all");
  }

  @Test
  @Tag("sample")
  void withAnsiOffIntegersWrapAndTheRestIsNull() {
    set(ANSI, false);
    assertValues(arithmetic("%s + %s", "%s - %s", "%s * %s", "%s / %s", "%s %% %s"));
    assertValues(arithmetic("-%s", "abs(%s)").filter(each -> !each.contains("d38")));
    assertValues(casts("cast"));
    assertValues(Stream.of("datediff(date_add(date '2000-01-01', i32), date '1900-01-01')"));
  }

  @Test
  void theTryFormsGiveNull() {
    assertValues(arithmetic("try_add(%s, %s)", "try_subtract(%s, %s)", "try_multiply(%s, %s)", "try_divide(%s, %s)"));
    assertValues(casts("try_cast"));
  }

  @Test
  void inAnsiModeTheErrorIsThatOfTheFirstRowToFail() {
    var all = Stream.concat(arithmetic("%s + %s", "%s * %s", "%s / %s", "%s %% %s", "-%s", "abs(%s)"), casts("cast"))
                  .toList();
    int stride = System.getenv(FULL) == null ? 7 : 1;
    long failures = IntStream.iterate(0, index -> index < all.size(), index -> index + stride)
        .mapToObj(index -> assertSameOutcome("select count(" + all.get(index) + ") from pairs"))
        .filter(outcome -> outcome.get(0).equals("failed"))
        .count();
    assertTrue(failures > all.size() / stride / 3, failures + " failed");
  }

  @Test
  @Tag("sample")
  void aSumOfLongsDoesAsItsModeSays() {
    values("longs", "k, x", "(1, 9223372036854775807), (1, 1), (2, -5), (3, null)");
    for (boolean isFinalPlinths : new boolean[] {false, true}) {
      set(Settings.ROWS, isFinalPlinths);
      set(ANSI, true);
      assertFails("select max(k), sum(x) from longs where k = 1", "ARITHMETIC_OVERFLOW");
      assertRuns("select k, sum(x) from longs where k > 1 group by k");
      assertRuns("select k, try_sum(x) from longs group by k");
      set(ANSI, false);
      assertRuns("select k, sum(x), sum(x + 1) from longs group by k");
    }
  }

  @Test
  void aSumThatFitsIsGivenWhateverItPassesOnTheWay() {
    values("returning", "x, d", "(9223372036854775807, %1$s), (1, %1$s), (-5, -%1$s)".formatted(NINES));
    String wanted = "{\"x\":9223372036854775803,\"d\":" + "9".repeat(38) + "}";
    assertEquals(List.of(wanted), Outcome.of(spark.sql("select sum(x) as x, sum(d) as d from returning")).rows());
  }

  @Test
  void aSumOrMeanOfDecimalsFailsInItsResult() {
    values("wide", "k, x", "(1, %1$s), (1, %1$s), (2, %1$s), (3, 7), (4, null)".formatted(NINES));
    for (boolean isFinalPlinths : new boolean[] {false, true}) {
      set(Settings.ROWS, isFinalPlinths);
      set(ANSI, true);
      assertFails("select k, sum(x) from wide group by k", "ARITHMETIC_OVERFLOW");
      assertFails("select k, avg(x) from wide where k = 1 group by k", "ARITHMETIC_OVERFLOW");
      assertFails("select k, avg(x) from wide where k = 2 group by k", "NUMERIC_VALUE_OUT_OF_RANGE");
      assertRuns("select k, try_sum(x), try_avg(x) from wide group by k");
      set(ANSI, false);
      assertRuns("select k, sum(x), avg(x) from wide group by k");
    }
  }

  @Test
  void withoutFloatSumsAnAverageInADoubleIsSparks() {
    set(Settings.FLOAT_SUMS, false);
    assertStays("select avg(i64) from edges", Settings.FLOAT_SUMS);
    assertRuns("select avg(cast(d9 as decimal(20, 2))) from edges");
  }

  @Test
  void anExpressionOverflowsJustWhereSparksDoes() {
    values("ints", "x, y, z", "(2147483647, cast(null as int), 1e30), (3, 1, double('nan')), (-2147483648, 2, 1D)");
    assertFails("select max(x * x) from ints", "ARITHMETIC_OVERFLOW");
    assertFails("select max(abs(x)) from ints", "ARITHMETIC_OVERFLOW");
    assertFails("select max(cast(z as int)) from ints where y = 1", "CAST_OVERFLOW");
    assertFails("select max(cast(x as decimal(5, 0))) from ints", "NUMERIC_VALUE_OUT_OF_RANGE");
    assertFails("select count(*) from ints where y is not null and x + 1 > 0", "ARITHMETIC_OVERFLOW");
    assertRuns("select max(x * x) from ints where y = 1");
    assertRuns("select count(*) from ints where coalesce(y, null) + 0 = 1 and x * x > 0");
    assertRuns("select max(if(y = 1, x * x, 0)), max(x * x) filter (where y = 1) from ints");
  }
}
