package dev.plinth.spark;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.math.BigDecimal;
import java.time.LocalDate;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.parquet.GenericParquetWriter;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.parquet.Parquet;
import org.apache.iceberg.spark.Spark3Util;
import org.apache.iceberg.spark.SparkCatalog;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Iceberg's tables, written and changed by Iceberg. */
@EnabledIfSystemProperty(named = "spark.sql.extensions", matches = ".*Iceberg.*")
class IcebergTest extends TableDifferential {
  @BeforeAll
  static void addCatalog() {
    spark.conf().set("spark.sql.catalog.ice", SparkCatalog.class.getName());
    spark.conf().set("spark.sql.catalog.ice.type", "hadoop");
    spark.conf().set("spark.sql.catalog.ice.cache-enabled", false);
    spark.conf().set("spark.sql.catalog.ice.warehouse", newFolder());
  }

  private void create(String partitions, int version, String mode) {
    create("ice.db", """
        using iceberg %s tblproperties ('format-version' = '%d', 'write.parquet.row-group-size-bytes' = '8192',
        'read.split.target-size' = '20000', 'read.split.open-file-cost' = '0', 'write.delete.mode' = '%3$s',
        'write.update.mode' = '%3$s', 'write.merge.mode' = '%3$s')""".formatted(partitions, version, mode));
  }

  private Table loaded() throws Exception {
    return Spark3Util.loadIcebergTable(spark, table);
  }

  @ParameterizedTest
  @CsvSource({"2, copy-on-write", "2, merge-on-read", "3, merge-on-read"})
  void deletesEvolutionAndEarlierSnapshots(int version, String mode) throws Exception {
    create("partitioned by (part)", version, mode);
    change();
    assertReads(table);
    long before = loaded().currentSnapshot().snapshotId();
    loaded().updateSchema().renameColumn("name", "spare").renameColumn("nest.x", "y").deleteColumn("instant")
        .updateColumn("small", Types.LongType.get()).updateColumn("price", Types.DecimalType.of(20, 3)).commit();
    loaded().updateSchema().renameColumn("small", "name").addColumn("instant", Types.StringType.get()).commit();
    loaded().updateSpec().removeField("part").addField(Expressions.bucket("id", 2)).commit();
    run("insert into %s select id + 5000, part, spare, name, price, day, nest, 'new' from %s where id < 300",
        "delete from %s where id % 17 = 0");
    assertReads(table);
    assertScans("select id from " + table + " where nest.y = 3 and name > 100");
    assertScans("select * from " + table + " version as of " + before);
  }

  @ParameterizedTest
  @CsvSource({"file", "partition"})
  void aFileOfPositionsDeletesOnlyFromTheFilesThatItNames(String granularity) {
    create("", 2, "merge-on-read");
    run("alter table %s set tblproperties ('write.delete.granularity' = '" + granularity + "')",
        "insert into %s select * from %s where id > 100", "delete from %s where id % 7 = 2");
    assertReads(table);
    run("delete from %s where id % 5 = 1");
    assertReads(table);
  }

  /** Spark writes no such deletes. Flink does. */
  private void deleteWhereEqual(List<String> columns, Object[]... keys) throws Exception {
    Table loaded = loaded();
    Schema schema = loaded.schema().select(columns);
    int[] ids = schema.columns().stream().mapToInt(NestedField::fieldId).toArray();
    var writer = Parquet.writeDeletes(loaded.io().newOutputFile(newFolder() + "/deletes.parquet"))
        .createWriterFunc(stored -> GenericParquetWriter.create(schema, stored))
        .rowSchema(schema)
        .withSpec(loaded.spec())
        .equalityFieldIds(ids)
        .<GenericRecord>buildEqualityWriter();
    try (writer) {
      for (Object[] key : keys) {
        GenericRecord row = GenericRecord.create(schema);
        IntStream.range(0, key.length).forEach(place -> row.set(place, key[place]));
        writer.write(row);
      }
    }
    loaded.newRowDelta().addDeletes(writer.toDeleteFile()).commit();
  }

  @Test
  void equalityDeletesHoldForEarlierRowsAlone() throws Exception {
    create("", 2, "merge-on-read");
    deleteWhereEqual(List.of("id"),
        LongStream.range(0, 900).mapToObj(it -> new Object[] {3 * it + 1}).toArray(Object[][]::new));
    deleteWhereEqual(List.of("part", "name"), new Object[] {1, "n5"}, new Object[] {2, null});
    deleteWhereEqual(List.of("price", "day"), new Object[] {new BigDecimal("0.000"), LocalDate.of(1500, 1, 1)});
    run("delete from %s where id % 10 = 2",
        "insert into %s select id + 1, 2, null, small, price, day, instant, nest from %s where id = 3");
    assertEquals(List.of("{\"id\":3}", "{\"id\":4}"), assertScans("select id from " + table + " where id < 5").rows());
    assertReads(table);
    assertScans("select small from " + table);
  }

  @Test
  void icebergReadsTheFilesThatPlinthCannot() {
    create("", 2, "merge-on-read");
    run("alter table %s set tblproperties ('write.format.default' = 'avro')",
        "insert into %s select * from %s where id < 90",
        "delete from %s where id % 4 = 1");
    assertScanFallsBack("select * from " + table);
  }

  @Test
  void importedFilesHaveNoIdsAndNoPartitionValues() {
    table = "ice.db.imported";
    String folder = append(newFolder(), "select id, int(id % 3) as part from range(50)", "part");
    run("create table %s (id bigint, part int) using iceberg partitioned by (part)",
        "call ice.system.add_files('%s', '`parquet`.`" + folder + "`')", "insert into %s values (99, 1)");
    assertEquals(51, assertScanFallsBack("select * from " + table).rows().size());
  }

  @Test
  void aJoinPrunesPartitionsAndWhatPlinthLacksStaysWithSpark() {
    create("partitioned by (part)", 2, "merge-on-read");
    values("chosen", "part, label", "(1, 'yes'), (2, 'no')");
    Outcome joined = compare("select id from " + table + " join chosen using (part) where label = 'yes'");
    assertEquals(750 + 1, joined.scanMetric("scannedRows"));
    assertLeftToSpark("select id, _pos from " + table, "_pos is not supported");
    assertLeftToSpark("select record_count from " + table + ".files", "Iceberg's metadata");
  }
}
