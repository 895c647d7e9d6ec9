package dev.plinth.spark;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.plinth.spark.base.Settings;
import dev.plinth.spark.plan.Gpus;
import dev.plinth.spark.plan.PlinthBroadcastExec;
import dev.plinth.spark.plan.PlinthJoinExec;
import dev.plinth.spark.plan.PlinthShuffleExec;
import java.util.List;
import org.apache.spark.sql.catalyst.optimizer.EliminateOuterJoin;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.adaptive.AQEShuffleReadExec;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Each of Spark's ways to join, and what adaptive execution and pruning do to them. */
class JoinTest extends Differential {
  private static final List<String> KINDS = List.of("inner", "left", "right", "full", "left semi", "left anti");

  @BeforeAll
  static void write() {
    mixed();
    values("few", "k, x, s", "(1, 0D, 'a'), (1, -0D, 'é'), (3, double('nan'), null), (null, 2D, 'a'), (9, null, 'z')");
    table("some",
        "select id, nullif(int(id % 5), 4) as k, array(0D, -0D, 2D, double('nan'))[int(id % 4)] as x from range(0, 12, "
        + "1, 2)");
  }

  @ParameterizedTest
  @ValueSource(strings = {"broadcast(a)", "broadcast(b)", "shuffle_hash(a)", "merge(a)", "shuffle_replicate_nl(a)"})
  void everyKindByEveryStrategy(String hint) {
    set(ADAPTIVE, false);
    set(BROADCAST_BYTES, -1);
    List<String> conditions = List.of("a.k = b.k", "a.x = b.x and id > b.k", "a.k <=> b.k", "a.k < b.k");
    for (int each = 0; each < KINDS.size() * conditions.size(); each++) {
      if (System.getenv(FULL) != null
          || each % conditions.size() == (each / conditions.size() + hint.length()) % conditions.size()) {
        String kind = KINDS.get(each / conditions.size());
        assertWhole("select /*+ %s */ * from some a %s join few b on %s".formatted(
            hint, kind, conditions.get(each % conditions.size())));
      }
    }
  }

  @Tag("sample")
  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void subqueriesBecomeJoins(boolean isAdaptive) {
    set(ADAPTIVE, isAdaptive);
    assertWhole("select * from some where k not in (select k from few)");
    assertWhole("select * from some where k not in (select k from few where k > 1)");
    assertWhole("select * from some where (k, x) not in (select k, x from few)");
    assertWhole("select * from some a where id < 2 or exists (select * from few b where a.k = b.k and b.x < id)");
    assertWhole("select id, (select max(x) from few b where a.k = b.k) + 0 from some a");
    assertWhole("select k from some intersect select k from few");
  }

  @Test
  void eitherSideMayBeSparks() {
    assertEquals(1,
        compare("select /*+ broadcast(b) */ * from some a join range(4) b on a.k = b.id")
            .operators(PlinthJoinExec.class)
            .size());
    assertEquals(1,
        compare("select /*+ merge(b) */ * from some a full join range(4) b on a.k = b.id")
            .operators(PlinthJoinExec.class)
            .size());
    assertEquals(1,
        compare("select /*+ broadcast(b) */ * from range(9) a join few b on a.id = b.k")
            .operators(PlinthBroadcastExec.class)
            .size());
    compare("select * from some where k not in (select nullif(id, 2) from range(4))");
  }

  @Test
  void whatReliesOnTheOrderOfASortMergeJoinHasIt() {
    compare("select /*+ merge(a) */ k, id, s, count(*) over (partition by k) from mixed a join few using (k)");
    compare("select /*+ merge(a) */ k, median(id) from mixed a join few using (k) group by k");
  }

  @Test
  void aConditionThatSparkComputesOrThatFails() {
    compare("select * from some a join few b on a.k = b.k and soundex(concat(s, id)) > '1'");
    compare("select * from some a left join few b on a.k = b.k and soundex(concat(s, id)) > '1'");
    assertEquals(
        "failed", assertSameOutcome("select * from some a join few b on a.k = b.k and id / (a.k - b.k) > 0").get(0));
    assertWhole("select * from some a join few b on a.k = b.k and id / (b.k + 1) >= 2");
  }

  @Test
  void skewedPartitionsAreSplit() {
    table("skewed", "select xxhash64(id) as id, if(id % 10 = 0, int(id % 7), 1) as k from range(0, 4000, 1, 4)");
    set(BROADCAST_BYTES, -1);
    set(PARTITIONS, 5);
    set("spark.sql.files.minPartitionNum", 4);
    set("spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes", 1000);
    set("spark.sql.adaptive.advisoryPartitionSizeInBytes", 1000);
    for (boolean isResident : List.of(true, false)) {
      set(Settings.RESIDENT, isResident);
      Outcome outcome = assertWhole("select * from skewed left join few using (k)");
      assertTrue(outcome.operators(AQEShuffleReadExec.class)
                     .stream()
                     .anyMatch(read -> ((AQEShuffleReadExec) read).hasSkewedPartition()),
          outcome.plan()::toString);
    }
  }

  @Test
  void aSmallCardGetsTasksWhoseTablesFit() {
    table("many", "select id as k, -id as v from range(0, 1700000, 1, 2)");
    set(BROADCAST_BYTES, -1);
    set(PARTITIONS, 32);
    String query = "select max(a.v - b.v) from many a join many b using (k)";
    assertEquals(2, tasksOf(query));
    try {
      Gpus.report("card", "executor", 64 << 20);
      assertEquals(4, tasksOf(query));
    } finally {
      Gpus.forget();
    }
  }

  private int tasksOf(String query) {
    return ((AQEShuffleReadExec) assertWhole(query).operators(AQEShuffleReadExec.class).get(0)).partitionSpecs().size();
  }

  @Test
  @Tag("sample")
  void aShuffledJoinMayBecomeABroadcastOne() {
    set(BROADCAST_BYTES, -1);
    set("spark.sql.adaptive.autoBroadcastJoinThreshold", 1000);
    Outcome outcome = assertWhole("select id, text, s from mixed join few using (k)");
    assertEquals(1, outcome.operators(PlinthBroadcastExec.class).size());
    assertTrue(outcome.plan().toString().contains("AQEShuffleRead local"), outcome.plan()::toString);
  }

  @Tag("sample")
  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void runtimeBloomFiltersAreFilledAndProbed(boolean isAdaptive) {
    set(ADAPTIVE, isAdaptive);
    set(BROADCAST_BYTES, -1);
    set("spark.sql.optimizer.runtime.bloomFilter.applicationSideScanSizeThreshold", 1);
    Outcome outcome = assertWhole("select id, text, s from mixed join few using (k) where s = 'é'");
    assertTrue(outcome.plan().toString().contains("might_contain"), outcome.plan()::toString);
    assertTrue(outcome.metric(PlinthShuffleExec.class, "numOutputRows") < 250, "a fifth of the rows have the key");
    compare("select id, s from mixed a join few b on a.k = b.k and a.f64 * 0 = b.x where s < 'b'");
  }

  @Test
  void aBroadcastsKeysPruneTheScanUnlessThatCouldHideAnError() {
    table("rising", "select int(id) as k, id from range(0, 400, 1, 4)");
    String query = "select /*+ broadcast(few) */ id, s from (select * from rising where %s) %s join few using (k)";
    assertEquals(3, assertWhole(query.formatted("id > 0", "")).scanMetric("rowGroupsSkipped"));
    assertEquals(0, assertWhole(query.formatted("id > 0", "left")).scanMetric("rowGroupsSkipped"));
    assertEquals("failed", assertSameOutcome(query.formatted("1 / (id - 300) < 9", "")).get(0));
  }

  @Tag("sample")
  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aFilteredBroadcastsKeysReduceAShuffledJoinUnderIt(boolean isAdaptive) {
    set(ADAPTIVE, isAdaptive);
    set(BROADCAST_BYTES, -1);
    table("pairs", "select id, int(id % 2) as side, int(id % 10) as k from range(0, 100, 1, 2)");
    String query = "select /*+ broadcast(few) */ a.id, b.id from pairs a join pairs b using (side) "
        + "%s join (select * from few where %s) few on a.k = few.k %s";
    assertEquals(500, pairsOfShuffledJoin(query.formatted("", "s = 'é'", "")));
    assertEquals(1000, pairsOfShuffledJoin(query.formatted("", "s < 'zz'", "and a.id > length(s)")));
    assertEquals(5000, pairsOfShuffledJoin(query.formatted("", "true", "")));
    assertEquals(5000, pairsOfShuffledJoin(query.formatted("", "s = 'é'", "and b.id = few.x")));
    assertEquals(5000, pairsOfShuffledJoin(query.formatted("left", "s = 'é'", "")));
  }

  /** It is the lowest join, and so the last. */
  private long pairsOfShuffledJoin(String query) {
    List<SparkPlan> joins = assertWhole(query).operators(PlinthJoinExec.class);
    return joins.get(joins.size() - 1).longMetric("numOutputRows").value();
  }

  @Test
  void aReducedJoinOfAnyKindGivesTheSameRows() {
    set(BROADCAST_BYTES, -1);
    set("spark.sql.optimizer.excludedRules", EliminateOuterJoin.ruleName());
    for (String kind : KINDS) {
      for (String key : kind.startsWith("left ") ? List.of("a.k") : List.of("a.k", "b.k")) {
        for (String equals : List.of("=", "<=>")) {
          assertWhole(("select /*+ broadcast(c) */ a.id, c.x from some a %s join some b on a.id = b.k + 0D "
              + "join (select * from few where s < 'b') c on %s %s c.k").formatted(kind, key, equals));
        }
      }
    }
  }

  @Test
  void aJoinIsNotReducedIfThatCouldHideAnError() {
    set(BROADCAST_BYTES, -1);
    set(ADAPTIVE, false);
    String query = "select /*+ broadcast(c) */ a.id, b.n from some a join (%s) b on a.id = b.id %s "
        + "join (select * from few where s = 'z') c on a.k = c.k";
    String overflowing = "select id, sum(9223372036854775807 - id) as n "
        + "from (select id from some union all select id from some) group by id";
    assertEquals("failed", assertSameOutcome(query.formatted(overflowing, "")).get(0));
    assertEquals("failed",
        assertSameOutcome(query.formatted("select id, k as n from some", "and 1 / (a.id - b.n) > 0")).get(0));
  }
}
