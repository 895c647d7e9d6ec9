package dev.plinth.spark;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.plinth.spark.base.Settings;
import dev.plinth.spark.plan.PlinthAggregateExec;
import dev.plinth.spark.plan.PlinthFilterExec;
import dev.plinth.spark.plan.PlinthScanExec;
import dev.plinth.spark.plan.PlinthShuffleExec;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeoutException;
import org.apache.commons.lang3.SerializationUtils;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.exchange.Exchange;
import org.apache.spark.sql.functions;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The operator among Spark's other rules. */
class PlanTest extends Differential {
  @BeforeAll
  static void write() {
    mixed();
    table("facts", "select id, id % 4 as part from range(0, 40, 1, 1)", "part");
    values("names", "part, name", "(1L, 'one'), (2L, 'two')");
  }

  @Tag("sample")
  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void subqueriesPruningAndReuseStillWork(boolean isAdaptive) {
    set(ADAPTIVE, isAdaptive);
    String above = "select k, count_if(d15 > (select avg(d15) from mixed)) from mixed group by k";
    assertEquals(4, assertRuns(above).operators(PlinthAggregateExec.class).size());
    Outcome pruned = assertRuns(
        """
        select name, total from (select part, sum(id) as total from facts group by part) join names using (part)
        where name like 'o%'""");
    // Without adaptive execution, the pruning reads the one name for itself.
    assertEquals(10 + (isAdaptive ? 1 : 2), pruned.scanMetric("scannedRows"));
    String totals = "(select k, sum(i32) as total from mixed group by k)";
    set(BROADCAST_BYTES, -1);
    Outcome reused = assertRuns("select * from " + totals + " a join " + totals + " b using (k)");
    assertTrue(reused.plan().toString().contains("ReusedExchange"), reused.plan()::toString);
  }

  @Test
  void bucketsNeedNoShuffle() {
    spark.table("mixed").select("k", "i32", "text").write().bucketBy(3, "k").saveAsTable("buckets");
    String combine = "spark.sql.execution.combineAdjacentAggregation";
    if (spark.conf().isModifiable(combine)) {
      set(combine, true);
      assertRuns("select k, sum(i32), avg(i32) from buckets group by k");
      set(combine, false);
    }
    assertRuns("select k, sum(i32) from buckets group by k");
    assertRuns("select k, min(text) from buckets group by k");
    set(BROADCAST_BYTES, -1);
    Outcome joined = assertWhole("select k, count(*) from buckets a join buckets b using (k) group by k");
    assertEquals(List.of(), joined.operators(Exchange.class));
  }

  @Test
  void sparksOwnSettingsChangeNothing() {
    set(WHOLE_STAGE, false);
    set("spark.sql.parquet.enableVectorizedReader", false);
    assertRuns("select k, sum(d7 * 2), max(text) from mixed where flag group by k");
  }

  @Test
  @Tag("sample")
  void explainShowsWhatRunsWhere() {
    for (String mode : new String[] {"", "formatted", "extended", "codegen"}) {
      set(ADAPTIVE, !mode.equals("codegen"));
      String explained = spark.sql("explain " + mode + " select sum(id) from mixed").head().getString(0);
      String wanted = mode.equals("codegen") ? "PlinthAggregate (keys=[], functions=[partial_sum" : "PlinthScan";
      assertTrue(explained.contains(wanted), explained);
    }
    assertStays("select count(*) from range(9)", "its rows come from Spark's");
    String json = newFolder();
    spark.range(3).write().mode("append").json(json);
    assertStays("select count(*) from json.`" + json + "`", "not plain Parquet");
    set(Settings.AGGREGATES, false);
    assertStays("select count(*) from mixed", Settings.AGGREGATES);
  }

  /** Each step names its input twice. */
  private static void chain(int steps) {
    Dataset<Row> rows = spark.table("mixed").select("k");
    for (int step = 0; step < steps; step++) {
      rows = rows.withColumn("k", functions.expr("case when k = %1$d then 1000 + %1$d else k end".formatted(step)));
    }
    rows.createOrReplaceTempView("chained");
  }

  @Test
  @Tag("sample")
  @Timeout(120)
  void planningStaysInProportionToThePlan() {
    String query = "select k, count(*) from chained group by k";
    chain(4);
    assertRuns(query);
    chain(40);
    assertRuns(query);
  }

  @Test
  void metricsCountTheWork() {
    Outcome outcome = assertRuns("select k, max(text) from mixed where id * 2 >= 200 group by k");
    assertEquals(3, outcome.tasks());
    assertEquals(10 + 5, outcome.metric(PlinthAggregateExec.class, "numOutputRows"));
    assertEquals(10, outcome.metric(PlinthShuffleExec.class, "numOutputRows"));
    assertTrue(outcome.metric(PlinthShuffleExec.class, "dataSize") > 0);
    assertTrue(outcome.metric(PlinthShuffleExec.class, "deviceTime") > 0);
    assertEquals(1100, outcome.metric(PlinthFilterExec.class, "numOutputRows"));
    assertTrue(outcome.metric(PlinthAggregateExec.class, "deviceTime") > 0);
    for (String name : new String[] {"bytesRead", "readTime", "deviceTime", "peakDeviceMemory", "numFiles"}) {
      assertTrue(outcome.scanMetric(name) > 0, name);
    }
  }

  @Test
  void theUiSaysWhatStayedWithSpark() throws TimeoutException {
    needSpark4("additions to a plan's description");
    compare("select k from mixed tablesample (50 percent) repeatable (1)");
    spark.sparkContext().listenerBus().waitUntilEmpty();
    String shown = spark.sharedState().statusStore().executionsList().last().physicalPlanDescription();
    assertTrue(shown.contains("stays with Spark: Plinth has no such operator"), shown);
  }

  @Test
  void aPlanCanBeCopiedPrintedAndSent() {
    set(ADAPTIVE, false);
    SparkPlan plan = assertRuns("select k, sum(i32) from mixed where id > 5 group by k").plan();
    assertTrue(plan.clone().sameResult(plan));
    assertTrue(plan.toJSON().contains("PlinthScanExec"));
    assertTrue(SerializationUtils.roundtrip(plan).find(PlinthScanExec.class::isInstance).isDefined());
  }

  @Test
  void strictMakesEachFallbackAnError() {
    set(Settings.STRICT, true);
    Map.of(
            "select k from mixed tablesample (50 percent) repeatable (1)", "Plinth has no such operator",
            "select max(soundex(text)) from mixed", "Spark computes a part",
            "select count(*) from range(9)", "its rows come from Spark's")
        .forEach((query, reason) -> assertStrictlyFails(spark.sql(query), reason));
    set(ADAPTIVE, false);
    Dataset<Row> planned = spark.sql("select max(id) from mixed");
    planned.queryExecution().executedPlan();
    restart(Map.of(Settings.DEVICE, "auto"), "99");
    assertStrictlyFails(planned, "a task would run on the CPU");
    assertStrictlyFails(spark.sql("select max(id) from mixed"), "there is no usable GPU");
  }

  private static void assertStrictlyFails(Dataset<Row> query, String reason) {
    String message = ExceptionUtils.getRootCauseMessage(assertThrows(Exception.class, query::collect, reason));
    assertTrue(message.contains(Settings.STRICT) && message.contains(reason), message);
  }

  @Test
  void aBadSettingIsNamed() {
    Map.of(Settings.DEVICE, "gpu", Settings.MEMORY_LIMIT, "0", Settings.READ_THREADS, "many")
        .forEach((key, value) -> {
          Exception failure = assertThrows(IllegalArgumentException.class, () -> restart(Map.of(key, value)));
          assertTrue(failure.getMessage().contains(key), failure::getMessage);
        });
  }
}
