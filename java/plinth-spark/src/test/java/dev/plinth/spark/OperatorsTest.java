package dev.plinth.spark;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.plinth.spark.base.Settings;
import dev.plinth.spark.plan.PlinthExec;
import dev.plinth.spark.plan.PlinthFilterExec;
import dev.plinth.spark.plan.PlinthLimitExec;
import dev.plinth.spark.plan.PlinthProjectExec;
import dev.plinth.spark.plan.PlinthUnionExec;
import java.util.List;
import org.apache.spark.sql.execution.FilterExec;
import org.apache.spark.sql.execution.ProjectExec;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Operators one by one, and the rows that pass between Spark's and Plinth's. */
class OperatorsTest extends ScanDifferential {
  @BeforeAll
  static void write() {
    mixed();
    values("divisors", "n, d", "(1, 1), (2, 2), (3, 0), (4, 4)");
  }

  private static Outcome assertTakes(String query, Class<? extends PlinthExec> kind) {
    Outcome outcome = compare(query);
    assertTrue(outcome.metric(kind, "tasks") > 0, outcome::reasons);
    assertEquals(0, outcome.fallbacks());
    return outcome;
  }

  @Test
  @Tag("sample")
  void filtersAndProjectionsStayOnTheDevice() {
    Outcome outcome =
        assertTakes("select id + 1, text, text, d7 * 2 from mixed where i32 % 3 = k", PlinthProjectExec.class);
    assertEquals(List.of(), outcome.operators(FilterExec.class));
    assertEquals(outcome.rows().size(), outcome.metric(PlinthFilterExec.class, "numOutputRows"));
  }

  @Test
  void aLastProjectionThatNeedsSparkIsSparks() {
    Outcome outcome = assertTakes("select soundex(text) from mixed where i8 > 0", PlinthFilterExec.class);
    assertEquals(1, outcome.operators(ProjectExec.class).size());
    assertTrue(outcome.reasons().contains("stays with Spark: soundex(text"), outcome::reasons);
  }

  @Test
  void limitsAndOffsets() {
    set(ADAPTIVE, false);
    assertTakes("select count(*) from (select id from mixed limit 700)", PlinthLimitExec.class);
    set(Settings.ROWS, true);
    assertTakes("select sum(n) from (select n from divisors limit 2 offset 1)", PlinthLimitExec.class);
    assertTakes("select sum(n) from (select n from divisors offset 3)", PlinthLimitExec.class);
  }

  @Test
  @Tag("sample")
  void rowsPastALimitRaiseNoError() {
    assertEquals(2, assertTakes("select 10 / d from divisors limit 2", PlinthProjectExec.class).rows().size());
    assertEquals("failed", assertSameOutcome("select 10 / d from divisors limit 3").get(0));
  }

  @Test
  void aValueThatSparkNeverNeedsRaisesNoError() {
    String query =
        "select /*+ broadcast(r) */ q from (select n, 10 / d as q from divisors) join range(1, 3) r on n = id";
    assertEquals(2, assertScans(query).rows().size());
  }

  @Tag("sample")
  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aUnionTakesPlinthsBatchesAndSparksRows(boolean isAdaptive) {
    set(ADAPTIVE, isAdaptive);
    set(Settings.AGGREGATES, true);
    String branches = "select k, i32 from mixed where flag union all select d, n from divisors union all select 7, "
                      + "int(id) from range(9)";
    assertTakes("select k, sum(i32) from (" + branches + ") group by k", PlinthUnionExec.class);
    // Newer Sparks keep the partitioning that these share, and group the union with no shuffle.
    assertWhole("select k, sum(n) from (select k, count(*) n from mixed group by k union all select k, max(id) from "
                + "mixed group by k) group by k");
    assertWhole("select sum(n) from (select count(*) n from mixed union all select max(id) from mixed)");
    assertFails(
        "select sum(q) from (select 10 / d as q from divisors union all select f64 from mixed)", "DIVIDE_BY_ZERO");
  }

  @Tag("sample")
  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void everyTypeGoesToTheDeviceAndBack(boolean isColumnar) {
    set(Settings.ROWS, true);
    spark.sql(
            """
            select *, if(id % 7 = 0, null, array(named_struct('a', i32, 'b', array(text, null)), null)) as list,
              if(id % 5 = 0, null, map(string(id), struct(d38, flag), 'none', null)) as pairs
            from mixed""")
        .createOrReplaceTempView("everything");
    String folder = append(newFolder(), "select * from everything");
    // Numbering the rows leaves the scan to Spark, which gives batches unless it generates no code.
    set(WHOLE_STAGE, isColumnar);
    String rows =
        "select * from (select *, _metadata.row_index as n from parquet.`" + folder + "`) where n % 9 <> 0";
    assertTakes(rows, PlinthFilterExec.class);
    assertTakes("select * from (select * from everything order by id limit 900) where k <> 2", PlinthFilterExec.class);
  }

  @Test
  void aCachedTableFeedsPlinth() {
    set(Settings.ROWS, true);
    onPlainSpark(() -> spark.sql("select id, text, d15 from mixed").cache()).createOrReplaceTempView("cached");
    try {
      assertTakes("select d15 * 2, text from cached where id % 2 = 0", PlinthProjectExec.class);
    } finally {
      spark.catalog().clearCache();
    }
  }
}
