package dev.plinth.spark;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.plinth.spark.base.Declined;
import dev.plinth.spark.base.Settings;
import dev.plinth.spark.base.Shims;
import dev.plinth.spark.exec.Devices;
import java.util.Map;
import org.apache.spark.sql.execution.exchange.ReusedExchangeExec;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.MetadataBuilder;
import org.apache.spark.sql.types.StructType;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;

/** The columnar scan, where Plinth reads every row. */
class ScanTest extends ScanDifferential {
  @BeforeAll
  static void write() {
    mixed();
    table(
        "nested",
        """
        select id,
          if(id % 7 = 0, null, slice(array(i32, null, k), 1, k)) as numbers,
          if(id % 5 = 1, null, struct(flag, d38, if(k = 2, null, struct(text, array(day) as days)) as inner)) as record,
          if(id % 9 = 2, null, map('a', struct(i8, bytes), string(id), null)) as records,
          array(array(text, null), null, array()) as lists
        from mixed where id < 300""");
  }

  @Test
  @Tag("sample")
  void everyTypeComesInWindowsOfSeveralBatches() {
    restart(Map.of(Settings.BATCH_BYTES, "20k"));
    set(BATCH_ROWS, 37);
    assertEquals(1200, assertScans("select * from mixed").scanMetric("numOutputRows"));
    assertScans("select * from nested");
  }

  @Test
  void anOperatorThatTakesRowsGetsThem() {
    set(WHOLE_STAGE, false);
    set(BATCH_ROWS, 37);
    assertScans("select * from nested");
  }

  @Test
  @EnabledIfEnvironmentVariable(named = SIMULATOR, matches = ".+")
  void theKernelsGiveSparksRows() throws Declined {
    restart(Map.of(Settings.DEVICE, "cuda"));
    set(BATCH_ROWS, 100);
    assertScans("select * from mixed where k <> 3");
    assertScans("select * from nested");
    assertScans("select text from mixed where id = 7 limit 1");
    var memory = Devices.get().named("cuda").memoryUse();
    assertTrue(memory.peakBytes() > 0 && memory.liveBytes() == 0, memory::toString);
  }

  @Test
  void fieldsAndSubqueriesSkipRowGroups() {
    table("rising", "select id, if(id % 9 = 0, null, struct(struct(id as n) as inner)) as r from range(0, 400, 1, 4)");
    assertEquals(3, assertScans("select * from rising where r.inner.n = 205").scanMetric("rowGroupsSkipped"));
    assertEquals(3,
        assertScans("select r from rising where id = (select max(id) from range(9))").scanMetric("rowGroupsSkipped"));
    assertScans("select r.inner.n + 1, record.inner.text from rising join nested using (id) where r.inner is not null");
    table(
        "dotted", "select struct(id as b, -id as `c.d`, struct(2 * id as d) as c) as a, 3 * id as `a.b` from range(9)");
    compare("select a.`c.d`, a.c.d from dotted where a.c.d > 4");
    table("shadowed", "select struct(id as b) as a, 3 * id as `a.b` from range(9)");
    compare("select * from shadowed where a.b < 4");
  }

  @Test
  void onlyWantedColumnsAndFieldsAreRead() {
    long all = assertScans("select record from nested").scanMetric("peakDeviceMemory");
    assertTrue(assertScans("select record.inner.text from nested").scanMetric("peakDeviceMemory") < all);
    assertScans("select count(*) from nested");
  }

  @Test
  @Tag("sample")
  void filtersRunOnTheDevice() {
    Outcome outcome = assertScans("select text, d7 from mixed where id between 10 and 29 and id * 2 > 30");
    assertEquals(20, outcome.scanMetric("numOutputRows"));
    assertTrue(outcome.scanMetric("rowGroupsSkipped") > 0);
    assertScans("select * from mixed where id < 0");
    assertScans("select id from nested where record.flag and id > (select max(k) from mixed)");
  }

  @Test
  void partitionValuesAndMetadataAreColumns() {
    String rows = "select id, elt(int(id % 3 + 1), 'a b/c=%', 'é', null) as town from range(0, 30, 1, 1)";
    String files = "parquet.`" + table("towns", rows, "town") + "`";
    assertScans(
        "select *, _metadata.file_name, _metadata.file_size, input_file_name() from " + files + " where id > 3");
    assertScans("select town from towns where town is not null");
  }

  @Test
  void withoutTheVectorizedReaderOnlySparkConvertsTypes() {
    needSpark4("widening");
    set("spark.sql.parquet.enableVectorizedReader", false);
    assertScans("select id, instant from mixed");
    define("widened", "k long", mixed());
    assertScanFallsBack("select * from widened");
  }

  @Test
  void schemasEvolveByNameAndById() {
    String folder = append(newFolder(), "select %s as N, array(struct(%s as x)) as points"
        .formatted(IS_SPARK_4 ? "1" : "1L", IS_SPARK_4 ? "1.5F" : "1.5D"));
    append(folder, "select array(struct(2.5D as X, 'b' as y)) as points, 5000000000 as n, map(1, 2) as added");
    define("grown", "n long, points array<struct<x double, y string>>, added map<int, int>", folder);
    assertScans("select * from grown");

    set("spark.sql.parquet.fieldId.read.enabled", true);
    String withIds = newFolder();
    spark.createDataFrame(spark.sql("select 5").collectAsList(), numbered("old"))
        .write()
        .mode("append")
        .parquet(withIds);
    spark.read().schema(numbered("new")).parquet(withIds).createOrReplaceTempView("renamed");
    assertEquals("{\"new\":5}", assertScans("select * from renamed").rows().get(0));
  }

  private static StructType numbered(String name) {
    return new StructType().add(
        name, DataTypes.IntegerType, true, new MetadataBuilder().putLong("parquet.field.id", 1).build());
  }

  @Test
  void aSelfJoinStillReusesItsExchange() {
    set("spark.sql.autoBroadcastJoinThreshold", -1);
    for (boolean isAdaptive : new boolean[] {true, false}) {
      set(ADAPTIVE, isAdaptive);
      Outcome outcome = assertScans("select a.text, b.text from mixed a join mixed b using (id)");
      assertTrue(Shims.operators(outcome.plan()).stream().anyMatch(ReusedExchangeExec.class::isInstance));
    }
  }

  @Test
  void explainSaysWhyAScanStaysWithSpark() {
    expectStays("select _metadata.row_index from parquet.`" + mixed() + "`", "row_index");
    needSpark4("collations");
    table("odd", "select 'a' collate utf8_lcase as word, interval 1 day as span, interval 3 months as months");
    expectStays("select word from odd", "UTF8_LCASE is not supported");
    assertScans("select string(span), string(months) from odd");
    set(Settings.SCANS, false);
    expectStays("select id from mixed", Settings.SCANS + " is false");
  }

  private static void expectStays(String query, String reason) {
    Outcome outcome = compare(query);
    assertFalse(outcome.plan().toString().contains("PlinthScan"));
    assertTrue(outcome.reasons().contains(reason), outcome::reasons);
  }
}
