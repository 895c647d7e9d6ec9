package dev.plinth.spark;

import static dev.plinth.spark.Footers.firstChunk;
import static org.apache.spark.sql.types.DataTypes.IntegerType;
import static org.apache.spark.sql.types.DataTypes.LongType;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.plinth.spark.base.Settings;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.parquet.format.ConvertedType;
import org.apache.spark.SparkException;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.MetadataBuilder;
import org.apache.spark.sql.types.StructType;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Files whose metadata or values are wrong, and the settings with which Spark's users read them. */
class FaultyFilesTest extends ScanDifferential {
  private static final String EVENS = "select id * 2 as x from range(1000, 1100)";
  private static final List<String> SWITCHES = List.of("stats", "bloom", "dictionary", "columnindex");

  private static byte[] plain(long value) {
    return ByteBuffer.allocate(Long.BYTES).order(ByteOrder.LITTLE_ENDIAN).putLong(value).array();
  }

  private static void view(Path file, Map<String, String> options) {
    spark.read().options(options).parquet(file.toString()).createOrReplaceTempView("faulty");
  }

  /** Both of Plinth's operators run, and find one row. */
  private void assertFinds(String condition) {
    set(Settings.AGGREGATES, true);
    assertEquals(List.of("{\"n\":1}"), assertRuns("select count(*) as n from faulty where " + condition).rows());
    assertEquals(1, assertScans("select * from faulty where " + condition).rows().size());
  }

  @Test
  @Tag("sample")
  void falseStatisticsCanBeSwitchedOff() throws IOException {
    Path file = Footers.write(EVENS, Map.of());
    Footers.edit(file, footer -> {
      firstChunk(footer.getRow_groups().get(0)).getStatistics().setMax(plain(2010)).setMax_value(plain(2010));
    });
    view(file, Map.of());
    assertEquals(List.of(), assertScans("select * from faulty where x = 2100").rows());
    view(file, Map.of("parquet.filter.stats.enabled", "false"));
    assertFinds("x = 2100");
    view(file, Map.of());
    set("parquet.filter.stats.enabled", false);
    assertFinds("x = 2100");
  }

  @Test
  void aFalseBloomFilterCanBeSwitchedOff() throws IOException {
    Path file = Footers.write(EVENS, Map.of("parquet.bloom.filter.enabled", "true"));
    Footers.replace(file, plain(2100), plain(2101));
    view(file, Map.of());
    assertEquals(List.of(), assertScans("select * from faulty where x = 2101").rows());
    view(file, Map.of("parquet.filter.bloom.enabled", "false"));
    assertFinds("x = 2101");
  }

  @Test
  void eachSwitchStopsItsOwnKindOfSkipping() throws IOException {
    String rows = "select id, id % 10 * 2 as few, id * 2 as even from range(3000)";
    Path file = Footers.write(rows, Map.of(
        "parquet.enable.dictionary", "true",
        "parquet.bloom.filter.enabled#even", "true",
        "parquet.page.row.count.limit", "100"));
    List<String> conditions = List.of("id < 0", "even = 1001", "few = 7", "id = 5");
    set(Settings.AGGREGATES, true);
    for (int kind = 0; kind < SWITCHES.size(); kind++) {
      SWITCHES.forEach(each -> set("parquet.filter." + each + ".enabled", false));
      view(file, Map.of());
      String query = "select max(id), max(even) from faulty where " + conditions.get(kind);
      assertEquals(3000, assertRuns(query).scanMetric("scannedRows"), query);
      set("parquet.filter." + SWITCHES.get(kind) + ".enabled", true);
      assertTrue(assertRuns(query).scanMetric("scannedRows") <= 100, query);
    }
  }

  @Test
  void theSwitchForATypeStopsSkippingByIt() throws IOException {
    view(Footers.write("select cast(id as decimal(12, 0)) as x from range(100)", Map.of()), Map.of());
    assertEquals(1, assertScans("select * from faulty where x < 0").scanMetric("rowGroupsSkipped"));
    set("spark.sql.parquet.filterPushdown.decimal", false);
    assertEquals(0, assertScans("select * from faulty where x < 0").scanMetric("rowGroupsSkipped"));
  }

  @Test
  void crcsAreCheckedIfSparkChecksThem() throws IOException {
    Path file = Footers.write(EVENS, Map.of());
    Footers.replace(file, plain(2100), plain(2101));
    view(file, Map.of());
    assertFinds("x = 2101");
    view(file, Map.of("parquet.page.verify-checksum.enabled", "true"));
    assertFails("select sum(x) from faulty", "FAILED_READ_FILE");
    assertThrows(SparkException.class, spark.sql("select * from faulty")::collect);
  }

  @ParameterizedTest
  @EnumSource(names = {"UINT_8", "UINT_16", "INT_8", "INT_16"})
  void aValueOutsideItsTypeIsReadAsSparkReadsIt(ConvertedType declared) throws IOException {
    needSpark4("widening");
    Path file = Footers.write("select * from values (7), (-1), (300), (-30000) as rows(x)", Map.of());
    Footers.edit(
        file, footer -> footer.setKey_value_metadata(List.of()).getSchema().get(1).setConverted_type(declared));
    view(file, Map.of());
    set(Settings.AGGREGATES, true);
    assertScans("select * from faulty");
    assertRuns("select min(x), max(x), sum(x) from faulty");
    define("faulty", "x long", file.toString());
    assertEquals("{\"x\":-1}", assertScans("select * from faulty").rows().get(0));
  }

  private static StructType with(StructType fields, String name, DataType type, long id) {
    return fields.add(name, type, true, new MetadataBuilder().putLong("parquet.field.id", id).build());
  }

  @Test
  void fieldIdsThatConfuseSparkAreLeftToIt() {
    set("spark.sql.parquet.fieldId.read.enabled", true);
    StructType none = new StructType();
    StructType stored = with(with(none, "a", IntegerType, 1), "b", LongType, 2);
    String folder = newFolder();
    var rows = spark.sql("select struct(5, 6L)").collectAsList();
    spark.createDataFrame(rows, with(none, "s", stored, 9)).write().mode("append").parquet(folder);
    for (StructType wanted : List.of(
        with(with(none, "p", IntegerType, 1), "q", IntegerType, 1),
        with(with(none, "a", LongType, 2), "b", IntegerType, 1),
        with(none, "p", IntegerType, 1).add("a", IntegerType))) {
      spark.read().schema(with(none, "s", wanted, 9)).parquet(folder).createOrReplaceTempView("confusing");
      assertSameOutcome("select * from confusing");
    }
  }
}
