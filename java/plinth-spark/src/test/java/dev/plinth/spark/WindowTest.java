package dev.plinth.spark;

import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.plinth.spark.base.Settings;
import dev.plinth.spark.plan.PlinthGroupLimitExec;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.functions;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class WindowTest extends Differential {
  private static final String TOTALS =
      "count(*) W, count(text) W, sum(i64) W, sum(d7) W, sum(d38) W, avg(i16) W, avg(d15) W, min(text) W, max(f32) W";
  private static final String PICKS =
      "first(text) W, last(i8) W, first(i8, true) W, last(array(text), true) W, last(i8, true) W";

  @BeforeAll
  static void write() {
    mixed();
  }

  private static void assertWindows(String functions, String window) {
    assertWhole("select id, " + functions.replace(" W", " over w") + " from mixed window w as (" + window + ")");
  }

  @ParameterizedTest
  @ValueSource(strings = {"partition by k order by i8", "order by text desc, flag nulls last",
                   "partition by array(k, null), flag order by d7"})
  @Tag("sample")
  void ranks(String window) {
    assertWindows("rank() W, dense_rank() W, percent_rank() W, cume_dist() W", window);
    assertWindows("row_number() W, ntile(7) W, ntile(2000) W", window + ", id");
  }

  @Test
  void neighbours() {
    assertWindows("lead(i8) W, lag(text, 2, 'none') W, lead(day, 0) W, lag(i32, -3, k) W, lead(i8, 2) ignore nulls W, "
            + "lag(flag, 2, false) ignore nulls W, lead(i8, 500) W, nth_value(text, 3) W, nth_value(i8, 13) ignore "
              + "nulls W",
        "partition by k order by id");
  }

  @ParameterizedTest
  @ValueSource(strings = {"unbounded preceding and current row", "2 preceding and 100 following",
                   "300 preceding and 1 preceding", "1 following and unbounded following",
                   "current row and current row", "unbounded preceding and unbounded following"})
  void framesOfRows(String frame) {
    assertWindows(TOTALS + ", " + PICKS, "partition by flag order by i8, id rows between " + frame);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"", "partition by k", "order by i8",
          "partition by flag order by i8 desc range between 3 preceding and 5 following",
          "order by d7 nulls last range between 10 following and 500.5 following", "order by f64 range 1e5 preceding",
          "partition by k order by day range between 90 preceding and 1 preceding",
          "order by d38 range between current row and 1e18 following",
          "order by day desc range interval 2 months preceding",
          "order by instant range between interval 40 days preceding and unbounded following"})
  void framesOfValues(String window) {
    assertWindows(TOTALS, window);
  }

  @Test
  void variances() {
    assertWindows(
        "round(var_samp(i8) W, 6), round(stddev_pop(i16) W, 4)", "partition by k order by id rows 5 preceding");
  }

  @Test
  void aSumThatOverflowsIsSparksErrorOrWraps() {
    values("large", "id, n", "(1, 9223372036854775807L), (2, 1L), (3, null)");
    for (boolean isAnsi : List.of(false, true)) {
      set(ANSI, isAnsi);
      assertWhole("select id, try_sum(n) over (order by id) from large");
      set(Settings.STRICT, true);
      String query = "select sum(n) over (order by id) from large";
      if (isAnsi) {
        assertTrue(errors(assertThrows(Exception.class, spark.sql(query)::collect)).get(0)
            .startsWith("ARITHMETIC_OVERFLOW"));
      } else {
        compare(query);
      }
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"rank", "dense_rank", "row_number"})
  void theFirstRanksOfEachPartition(String rank) {
    String query = "select k, i8 from (select *, " + rank
        + "() over (partition by k order by i8 desc) as place from mixed) where place <= 4";
    assertFalse(assertWhole(query).operators(PlinthGroupLimitExec.class).isEmpty());
  }

  /** The rows and their results take several times the limit. */
  @Test
  void aRunningFrameNeedsNoRoomForItsPartition() {
    table("long",
        "select id, id div 7 as peers, id div 150000 as k, if(id % 5000 < 4000, null, hash(id) % 999) as n from "
        + "range(200000)");
    restart(Map.of(Settings.MEMORY_LIMIT, "4m"));
    String functions = "rank() over a, dense_rank() over a, sum(n) over a, count(n) over a, min(string(n)) over a, "
        + "sum(n * 0.5) over a, row_number() over b, last(n, true) over b, first(n, true) over b, max(n) over b";
    assertWhole("select sum(hash(*)) from (select id, " + functions
        + " from long window a as (partition by k order by peers), "
        + "b as (order by id rows unbounded preceding))");
  }
}
