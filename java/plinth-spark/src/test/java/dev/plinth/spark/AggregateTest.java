package dev.plinth.spark;

import static java.util.stream.Collectors.joining;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.plinth.spark.base.Scala;
import dev.plinth.spark.base.Settings;
import java.util.Arrays;
import java.util.List;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.execution.aggregate.BaseAggregateExec;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class AggregateTest extends Differential {
  static final String EXTREMES =
      each("min(%1$s), max(%1$s), count(%1$s)", "flag i8 i16 i32 i64 f32 f64 d7 d15 d38 day instant clock text bytes");
  static final String SUMS =
      each("sum(%1$s), avg(%1$s)", "i8 i16 i32 d15 d38") + ", sum(d7), sum(i64), try_sum(i32), count(*)";

  static String each(String format, String columns) {
    return Arrays.stream(columns.split(" ")).map(format::formatted).collect(joining(", "));
  }

  @BeforeAll
  static void write() {
    mixed();
  }

  @Tag("sample")
  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void everyBufferIsSparks(boolean isAdaptive) {
    set(ADAPTIVE, isAdaptive);
    assertRuns("select " + EXTREMES + " from mixed");
    assertRuns("select " + SUMS + " from mixed");
    assertRuns("select k, flag, " + EXTREMES + " from mixed group by k, flag");
    assertRuns("select text, " + SUMS + " from mixed where id > 100 group by text");
    assertRuns("select k, avg(d7) from mixed group by k");
    set(Settings.SHUFFLES, false);
    assertRuns("select k, " + EXTREMES + ", " + SUMS + ", avg(d7) from mixed group by k");
  }

  @Test
  void everyFlatTypeIsAKey() {
    assertRuns("select flag, i8, i16, i32, i64, f32, f64, count(*) from mixed group by all");
    assertRuns("select d7, d15, d38, day, instant, clock, text, bytes, count(*) from mixed group by all");
  }

  @Test
  void noRowsAndOnlyNulls() {
    // Adaptive execution would drop an empty stage from the plan, and its metrics with it.
    set(ADAPTIVE, false);
    assertRuns("select " + SUMS + ", min(text), max(day) from mixed where id * 2 < 0");
    assertRuns("select id, " + SUMS + " from mixed where i32 is null or d15 is null or d7 is null group by id");
    assertEquals(0, assertRuns("select k, count(*) from mixed where id * 2 < 0 group by k").rows().size());
    table("nothing", "select * from mixed where id * 2 < 0");
    assertRuns("select count(*), sum(d15), min(text) from nothing");
  }

  @Test
  void countsNeedNoColumn() {
    assertEquals(1200, assertRuns("select count(*) from mixed").scanMetric("scannedRows"));
  }

  @Test
  void distinctRowsAndValues() {
    assertRuns("select distinct k, text from mixed");
    assertRuns("select k, count(distinct text), sum(i32) from mixed group by k");
  }

  @Test
  void filterClausesAndFunctionsThatSparkRewrites() {
    assertRuns(
        """
        select k, sum(d15) filter (where flag), count(*) filter (where i8 > 0), count(text) filter (where flag),
          avg(i32) filter (where id < 0), count(i8, text), bool_and(flag), bool_or(flag), count_if(i16 > 0)
        from mixed group by k""");
  }

  @Test
  void groupsComeBackInPages() {
    table("many", "select id, id % 3 = 0 as flag, if(id % 7 = 0, null, string(id)) as text from range(0, 70001, 1, 1)");
    set("spark.sql.files.minPartitionNum", 1);
    assertEquals(70001, assertRuns("select id, flag, text, count(*) from many group by all").rows().size());
  }

  @Test
  void nanIsGreatestAndZerosAreOneKey() {
    values("reals", "x", "(0D), (-0D), (double('nan')), (double('inf')), (double('nan')), (null), (double('-inf'))");
    assertRuns("select x, cast(x as float), count(*) from reals group by all");
    assertRuns("select min(x), max(x), count_if(x = double('nan')), count_if(x > 1e308), count_if(x = 0) from reals");
  }

  @Test
  void eitherOfTwoZerosIsTheExtreme() {
    values("zeros", "k, x", "(1, 0D), (1, -0D), (2, -0D), (2, 0D), (3, -0D), (3, 5D)");
    assertRuns("select k, min(x) = 0, max(x) + 0 from zeros group by k");
    assertRuns("select min(x), max(x) from zeros where k = 3");
  }

  @Test
  void aSumOfFloatsIsExactAndTheSameInAnyOrder() {
    values("cancelling", "x", "(1e20), (1D), (-1e20), (1D)");
    values("reordered", "x", "(1D), (1D), (1e20), (-1e20)");
    for (String table : List.of("cancelling", "reordered")) {
      assertEquals(Row.fromSeq(Scala.seq(List.of(2.0, 0.5))), spark.sql("select sum(x), avg(x) from " + table).head());
    }
  }

  @Tag("sample")
  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void everyModeRunsOnSparksRows(boolean isAnsi) {
    set(Settings.ROWS, true);
    set(ANSI, isAnsi);
    for (String query : List.of(
        "select k, " + EXTREMES + " from mixed group by k",
        "select " + SUMS + ", try_avg(d38), try_sum(d38), sum(f64) from mixed",
        "select flag, count(distinct i8), sum(i32), avg(d15), count(*) + 1 from mixed group by flag",
        "select count(distinct i8), sum(distinct i16) from mixed",
        "select id % 3, sum(id) from range(0, 50, 1, 3) group by 1 having sum(id) > 400")) {
      Outcome outcome = assertAggregates(query);
      assertEquals(List.of(), outcome.operators(BaseAggregateExec.class), outcome::reasons);
    }
  }

  @Test
  void stringsCompareAsUnsignedBytes() {
    values("strings", "s", "('z'), ('é'), ('\uffff'), ('😀'), (''), (string(x'ff')), ('a\\0'), ('a')");
    assertAggregates(
        "select hex(min(s)), hex(max(s)), count_if(s > '\uffff'), count_if(s = string(x'ff')) from strings");
    needSpark4("collations");
    assertStays("select min(s collate utf8_lcase) from strings", "UTF8_LCASE");
  }

  @Test
  void floatSumsRunUnlessTurnedOff() {
    String query = "select k, sum(f64), avg(f64), sum(f32), avg(f32), sum(f64 * 0 * -1) from mixed group by k";
    // These floats have so few bits that their sums are exact in any order.
    assertRuns(query);
    set(Settings.FLOAT_SUMS, false);
    assertStays(query, Settings.FLOAT_SUMS);
  }
}
