package dev.plinth.spark;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import dev.plinth.spark.base.Settings;
import dev.plinth.spark.plan.PlinthAggregateExec;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Aggregates whose buffers are more than totals, nested keys, and the operators that multiply rows. */
class StatesTest extends Differential {
  private static final String STATES =
      "min_by(text, id), max_by(array(i8), struct(f32, id)), min(array(i8, k)), max(struct(text, d38)), "
      + "round(stddev(i16), 5), round(var_pop(i8), 7), round(covar_samp(i8, k), 7), round(corr(id, i16), 9), "
        + "try_avg(d7), "
      + "sort_array(collect_list(text)), sort_array(collect_set(i8)), sort_array(collect_set(struct(flag, array(k), d7 "
        + "> 0))), "
      + "sort_array(collect_list(struct(id, d38, d7, bytes, array(text, null), day, i16, f32 > 0))), "
        + "approx_count_distinct(i32), "
      + "approx_count_distinct(text, 0.2), approx_count_distinct(f64) filter (where flag), min_by(id, -id) filter "
        + "(where i8 > 0)";

  @BeforeAll
  static void write() {
    mixed();
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "where id < 0", "group by k", "group by i8",
                   "group by array(k, i8 % 2), struct(flag, text > 'é')"})
  @Tag("sample")
  void inEveryGrouping(String rest) {
    assertWhole("select " + STATES + " from mixed " + rest);
  }

  @Test
  void sparkMergesPlinthsBuffersAndPlinthSparks() {
    set(Settings.SHUFFLES, false);
    Outcome first = assertRuns("select k, " + STATES + " from mixed group by k");
    assertEquals(1, first.operators(PlinthAggregateExec.class).size());
    needSpark4("collations");
    // Only Spark can hold the first half's strings.
    set(Settings.ROWS, true);
    Outcome second = assertRuns("select k, " + STATES + ", count(text collate utf8_lcase) from mixed group by k");
    assertFalse(second.operators(PlinthAggregateExec.class).isEmpty());
  }

  @Test
  void theFirstAndTheLastOfOneFile() {
    table("ordered", "select /*+ coalesce(1) */ * from mixed");
    assertWhole("select k, first(i8), last(text), first(flag, true), last(array(i8), true), any_value(k), "
                + "collect_list(i8) from ordered group by k");
    assertWhole("select count(*) from (" + "select first(id) from ordered group by text, flag)");
    assertEquals(5, spark.table("ordered").dropDuplicates("k").collectAsList().size());
  }

  @Test
  void equalValuesHaveNoVarianceAndDistantOnesKeepTheirs() {
    table("distant", "select 0.1D as same, 1e12 + id % 3 as x from range(0, 3000, 1, 3)");
    assertWhole("select stddev(same), round(var_pop(x), 4) from distant");
  }

  @Test
  void estimatesAreSparksAtEverySize() {
    table("sizes",
        "select size, id from range(40000), values (3), (400), (1300), (2000), (3000), (40000) as all(size) where id < "
        + "size");
    assertWhole("select size, approx_count_distinct(id), approx_count_distinct(id, 0.02) from sizes group by size");
  }

  @Test
  void statesSpill() {
    table("many", "select id, id % 40000 as k from range(0, 120000, 1, 2)");
    restart(Map.of(Settings.MEMORY_LIMIT, "4m"));
    assertWhole("select sum(hash(*)) from (select array(k), sort_array(collect_list(id)), max_by(id, -id), var_pop(id) "
                + "from many group by 1)");
  }

  @Test
  @Tag("sample")
  void groupingSetsAndSeveralDistincts() {
    assertWhole("select k, text, flag, grouping_id(), grouping(k), sum(i64) from mixed group by cube(k, text), flag");
    assertWhole("select k, count(distinct i8), count(distinct text, flag), sum(distinct i16), avg(d7), max(text) from "
                + "mixed group by k");
  }

  @Test
  @Tag("sample")
  void explosions() {
    table("lists",
        "select id, text, if(k = 0, null, slice(array(i8, 1, 2), 1, k - 1)) as numbers, map(k, text) as entries, "
            + "array(struct(k, text), null) as records from mixed");
    for (String generator : List.of("explode(numbers)", "posexplode_outer(numbers)", "explode_outer(entries)",
             "posexplode(entries)", "inline(records)", "explode(split(text, '-'))", "explode(array(1, 2))")) {
      assertWhole("select id, numbers, " + generator + " from lists");
    }
  }

  @Test
  void anExplosionLargerThanTheLimitComesInParts() {
    table("wide", "select repeat('x', 2000) as payload, sequence(1, 20000) as numbers from range(2)");
    restart(Map.of(Settings.MEMORY_LIMIT, "8m"));
    assertWhole("select sum(hash(payload, n)) from wide lateral view explode(numbers) as n");
  }

  @Test
  void arraysAreKeysOfJoinsAndSorts() {
    table("keyed",
        "select id, if(k = 0, null, slice(array(text, null, ''), 1, k - 1)) as key, array(array(i8 % 3), null) as deep "
        + "from mixed where id < 200");
    assertWhole("select id from keyed order by key desc nulls first, deep, id");
    for (String bytes : List.of("10m", "-1")) {
      set(BROADCAST_BYTES, bytes);
      assertWhole("select a.id, b.id, b.deep from keyed a left join keyed b on a.key = b.key and a.deep = b.deep");
    }
  }
}
