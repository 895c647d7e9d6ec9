package dev.plinth.spark;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.plinth.spark.base.Declined;
import dev.plinth.spark.base.Scala;
import dev.plinth.spark.base.Settings;
import dev.plinth.spark.base.Shims;
import dev.plinth.spark.scan.ScannedTable;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.execution.FileSourceScanExec;
import org.apache.spark.sql.execution.datasources.FileFormat;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import scala.Option;
import scala.Product;

/** Delta's tables, written and changed by Delta. */
@EnabledIfSystemProperty(named = "spark.sql.extensions", matches = ".*Delta.*")
class DeltaTest extends TableDifferential {
  private static final String VECTORS = "'delta.enableDeletionVectors' = 'true'";
  private static final String LOG_PARTITIONS = "spark.databricks.delta.snapshotPartitions";

  @BeforeEach
  void keepTheLogInOneTask() {
    set(LOG_PARTITIONS, 1);
    set("parquet.block.size", 8192);
  }

  @ParameterizedTest
  @ValueSource(strings = {"name", "id"})
  void vectorsRenamesAndEarlierVersions(String mapping) {
    create("default", "using delta partitioned by (part) tblproperties (" + VECTORS + ", 'delta.columnMapping.mode' = '"
        + mapping + "', 'delta.enableRowTracking' = '" + mapping.equals("id") + "')");
    change();
    assertReads(table);
    run("alter table %s rename column name to spare", "alter table %s rename column small to name",
        "alter table %s rename column nest.x to y", "alter table %s drop column instant",
        "alter table %s add column instant string", "update %s set instant = 'set' where id < 10");
    assertReads(table);
    assertScans("select id from " + table + " where nest.y = 3 and name > 100");
    assertScans("select * from " + table + " version as of 1");
  }

  @Test
  void theLogIsNotSearchedAgainOnceThePlanIsMade() {
    create("default", "using delta tblproperties (" + VECTORS + ")");
    run("delete from %s where id % 3 = 1");
    var rows = spark.sql("select name from " + table + " where id > 5");
    rows.queryExecution().executedPlan();
    int before = spark.sparkContext().dagScheduler().numTotalJobs();
    assertEquals(1996, rows.collectAsList().size());
    assertEquals(before + 1, spark.sparkContext().dagScheduler().numTotalJobs());
  }

  @Test
  void aLogOfManyPartitionsIsSearchedByFewTasks() {
    create("default", "using delta tblproperties (" + VECTORS + ")");
    spark.conf().unset(LOG_PARTITIONS);
    run("delete from %s where id % 3 = 1");
    String query = "select name from " + table + " where id > 5";
    assertScans(query);
    long before = nextTask();
    assertEquals(1996, spark.sql(query).collectAsList().size());
    long tasks = nextTask() - before;
    assertTrue(tasks < 20, () -> tasks + " tasks");
  }

  private static long nextTask() {
    return spark.range(0, 1, 1, 1).javaRDD().map(row -> TaskContext.get().taskAttemptId()).first();
  }

  @Test
  void rewrittenFilesNeedNoVectors() {
    create("default", "using delta tblproperties ('delta.enableDeletionVectors' = 'false')");
    change();
    assertReads(table);
  }

  @Test
  void vectorsHoldAcrossSplitsFallbacksAndDeltasOtherWayOfReading() {
    create("default", "using delta tblproperties (" + VECTORS + ")");
    run("delete from %s where id % 3 = 1");
    set("spark.sql.files.maxPartitionBytes", 10_000);
    assertReads(table);
    assertScans("select 1 from " + table);
    assertLeftToSpark("select id, _metadata.row_index from " + table, "row_index");
    set("spark.sql.parquet.int96TimestampConversion", true);
    assertScanFallsBack("select id, instant from " + table);
    set("spark.databricks.delta.deletionVectors.useMetadataRowIndex", false);
    assertScanFallsBack("select id, instant from " + table);
    assertScans("select id, name from " + table + " where id > 5");
  }

  @Test
  void deltasOwnCommandsGiveTheSameTableWithThePluginOn() {
    List<List<String>> tables = new ArrayList<>();
    for (boolean isOn : List.of(false, true)) {
      create("default", "using delta tblproperties (" + VECTORS + ")");
      set(Settings.AGGREGATES, true);
      set(Settings.ENABLED, isOn);
      Stream.of("delete from %s where id % 5 = 0", "update %s set small = 0 where id % 7 = 0", "optimize %s")
          .forEach(statement -> spark.sql(statement.replace("%s", table)));
      tables.add(onPlainSpark(() -> Outcome.of(spark.table(table)).rows()));
    }
    assertEquals(tables.get(0), tables.get(1));
  }

  @Test
  void aFeatureThatPlinthDoesNotKnowStaysWithSpark() {
    create("default", "using delta");
    var scan = (FileSourceScanExec) onPlainSpark(() -> Outcome.of(spark.table(table)))
        .operators(FileSourceScanExec.class).get(0);
    FileFormat format = scan.relation().fileFormat();
    Object later = Shims.call(Shims.call(format, "protocol"), "copy", 3, 7,
        Option.apply(Scala.seq(List.of("timeMachine")).toSet()),
            Option.apply(Scala.seq(List.of("timeMachine")).toSet()));
    Object[] arguments = Scala.list(((Product) format).productIterator().toList()).toArray();
    arguments[0] = later;
    FileFormat unknown = (FileFormat) Shims.call(format, "copy", arguments);
    assertEquals("Plinth does not know Delta's table feature timeMachine",
        assertThrows(Declined.class, () -> ScannedTable.of(Shims.withFormat(scan, unknown))).getMessage());
  }
}
