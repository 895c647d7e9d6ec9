package dev.plinth.spark;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.MetadataBuilder;
import org.apache.spark.sql.types.StructType;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Which columns and rows come from which files. */
class FilesTest extends Differential {
  private static void view(String name, String schema, String folder) {
    spark.read().schema(schema).parquet(folder).createOrReplaceTempView(name);
  }

  @Test
  @Tag("sample")
  void partitionValuesAndMetadataAreColumns() {
    String folder = table(
        "parts",
        """
        select id, elt(cast(id % 3 + 1 as int), 'a b/c=%', 'é', null) as city,
          date_add(date '2020-01-01', cast(id % 2 as int)) as day from range(0, 60, 1, 2)""",
        "city",
        "day");
    assertRuns("select city, day, sum(id), max(city), count(city) from parts group by all");
    assertCallsOut("select soundex(city), count(*) from parts where day > '2020-01-01' group by all", "soundex(city");
    assertRuns("select sum(id * dayofmonth(day)) from parts where id > 40 or city = 'é'");
    assertAggregates(
        """
        select _metadata.file_path, _metadata.file_name, _metadata.file_size, _metadata.file_block_start,
          _metadata.file_modification_time, sum(id) from parquet.`%s`
        where _metadata.file_block_length > id group by all"""
            .formatted(folder));
    assertStays("select max(_metadata.row_index) from parquet.`" + folder + "`", "row_index is not");
    assertStays("select count(*) from parts group by input_file_name()", "not deterministic");
  }

  @Test
  void aRowGroupBelongsToOneSplit() {
    String files = "parquet.`" + mixed() + "`";
    set("spark.sql.files.maxPartitionBytes", 9000);
    Outcome outcome = assertAggregates("select _metadata.file_block_start, sum(id) from " + files + " group by all");
    assertTrue(outcome.rows().size() > 2, outcome.rows()::toString);
  }

  @Test
  void statisticsSkipRowGroups() {
    mixed();
    assertTrue(assertRuns("select sum(i32) from mixed where id between 10 and 20").scanMetric("rowGroupsSkipped") > 0);
    set("spark.sql.parquet.filterPushdown", false);
    assertEquals(1200, assertRuns("select sum(i32) from mixed where id between 10 and 20").scanMetric("scannedRows"));
  }

  @Test
  @Tag("sample")
  void schemasEvolve() {
    needSpark4("widening");
    String folder = newFolder();
    append(folder, "select 1Y as N, 1.5F as x, 1.25 as d, date '2001-02-03' as t, 7 as i, 8 as j, x'41' as s");
    append(
        folder,
        """
        select 'new' as added, 5000000000 as n, 2.5D as X, cast(2.125 as decimal(20, 3)) as d,
          timestamp_ntz '2002-01-01 01:02:03' as t, 0.5D as i, cast(0.5 as decimal(12, 2)) as j, 'b' as s""");
    set("spark.sql.files.minPartitionNum", 1);
    String widened = "n long, x double, d decimal(20, 3), t timestamp_ntz, i double, j decimal(12, 2), s string";
    view("evolved", widened + ", added string", folder);
    assertRuns("select *, count(*) from evolved group by all");
    assertRuns("select count(*), max(n) from evolved where added is null");
    set("spark.sql.caseSensitive", true);
    assertRuns("select n, x, count(*) from evolved group by all");
  }

  @Test
  void whatSparkWillNotConvertIsItsError() {
    view("narrowed", "x int", append(newFolder(), "select 1L as x"));
    assertFails("select sum(x) from narrowed", "FAILED_READ_FILE.PARQUET_COLUMN_DATA_TYPE_MISMATCH");
    set("spark.sql.caseSensitive", true);
    view("twice", "a int", append(newFolder(), "select 1 as a, 2 as A"));
    assertRuns("select sum(a) from twice");
    set("spark.sql.caseSensitive", false);
    assertFails("select sum(a) from twice", "FAILED_READ_FILE");
  }

  @Test
  void columnsMatchByFieldId() {
    String folder = newFolder();
    Dataset<Row> rows = spark.sql("select 1 as a, 2 as b, 3 as c");
    spark.createDataFrame(rows.collectAsList(), withIds("a:1 b:2 c:3")).write().mode("append").parquet(folder);
    spark.read().schema(withIds("a:2 renamed:1 b:9 C")).parquet(folder).createOrReplaceTempView("ids");
    assertRuns("select *, count(*) from ids group by all");
    set("spark.sql.parquet.fieldId.read.enabled", true);
    String row = assertRuns("select *, count(*) as n from ids group by all").rows().get(0);
    assertEquals("{\"a\":2,\"renamed\":1,\"b\":null,\"C\":3,\"n\":1}", row);
    spark.read().schema(withIds("a:1")).parquet(append(newFolder(), "select 1 as a")).createOrReplaceTempView("bare");
    assertFails("select sum(a) from bare", "FAILED_READ_FILE");
  }

  private static StructType withIds(String fields) {
    StructType schema = new StructType();
    for (String field : fields.split(" ")) {
      String[] parts = field.split(":");
      MetadataBuilder metadata = new MetadataBuilder();
      Arrays.stream(parts).skip(1).forEach(id -> metadata.putLong("parquet.field.id", Long.parseLong(id)));
      schema = schema.add(parts[0], DataTypes.IntegerType, true, metadata.build());
    }
    return schema;
  }

  @Test
  void aMissingColumnCanHaveADefault() {
    spark.sql("create table defaults using parquet as select 1 as a");
    spark.sql("alter table defaults add column b int default 42");
    assertFallsBack("select sum(a), sum(b) from defaults");
  }

  @Test
  @Tag("sample")
  void corruptAndMissingFilesGoAsSparksSettingsSay() throws IOException {
    Path folder = Path.of(append(newFolder(), "select id from range(0, 3000, 1, 3)"));
    view("damaged", "id long", folder.toString());
    Path[] files = parquetFiles(folder);
    byte[] bytes = Files.readAllBytes(files[0]);
    Arrays.fill(bytes, 4, 200, (byte) 0xff);
    Files.write(files[0], bytes);
    Files.delete(folder.resolve("." + files[0].getFileName() + ".crc"));
    assertFails("select sum(id) from damaged", "FAILED_READ_FILE");
    set("spark.sql.files.ignoreCorruptFiles", true);
    assertFallsBack("select sum(id) from damaged");
    Files.delete(files[1]);
    assertFails("select sum(id) from damaged", "FAILED_READ_FILE.FILE_NOT_EXIST");
    set("spark.sql.files.ignoreMissingFiles", true);
    assertFallsBack("select sum(id) from damaged");
  }

  static Path[] parquetFiles(Path folder) throws IOException {
    try (Stream<Path> all = Files.list(folder)) {
      return all.filter(file -> file.toString().endsWith(".parquet")).sorted().toArray(Path[]::new);
    }
  }
}
