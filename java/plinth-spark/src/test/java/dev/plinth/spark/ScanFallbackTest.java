package dev.plinth.spark;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.plinth.Batch;
import dev.plinth.BatchReader;
import dev.plinth.Codec;
import dev.plinth.DataType;
import dev.plinth.DeviceStream;
import dev.plinth.ParquetFile;
import dev.plinth.ParquetWriter;
import dev.plinth.Scan;
import dev.plinth.Sink;
import dev.plinth.Source;
import dev.plinth.Split;
import dev.plinth.WriteOptions;
import dev.plinth.spark.base.Declined;
import dev.plinth.spark.base.Settings;
import dev.plinth.spark.exec.Devices;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.SparkException;
import org.apache.spark.TaskContext;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The columnar scan, where one reader must take over from another without losing or repeating a row. */
class ScanFallbackTest extends ScanDifferential {
  private static final String IGNORE_CORRUPT = "spark.sql.files.ignoreCorruptFiles";

  @AfterEach
  void unhook() {
    RemoteFileSystem.hook = () -> {};
  }

  /** Fails one read, of a task that has given some rows. */
  private static void failInMidSplit() {
    AtomicBoolean hasFailed = new AtomicBoolean();
    RemoteFileSystem.hook = () -> {
      if (TaskContext.get().taskMetrics().inputMetrics().recordsRead() > 0 && !hasFailed.getAndSet(true)) {
        throw new IOException("the connection was reset");
      }
    };
  }

  @Test
  @Tag("sample")
  void sparkGoesOnFromTheRowWherePlinthStopped() {
    spark.read().parquet("hdfs:" + mixed()).createOrReplaceTempView("flaky");
    restart(Map.of(Settings.BATCH_BYTES, "3k"));
    set(IGNORE_CORRUPT, true);
    String query = "select id, text, d38 from flaky where k <> 2 and id >= (select max(id) from range(11))";
    List<String> whole = assertScans(query).rows();
    for (boolean isColumnar : new boolean[] {true, false}) {
      set(WHOLE_STAGE, isColumnar);
      failInMidSplit();
      Outcome outcome = Outcome.of(spark.sql(query));
      assertEquals(whole, outcome.rows());
      assertEquals(1, outcome.scanMetric("fallbacks"));
    }
  }

  @Test
  void aDateBeforeTheCommonEraInMidSplitIsSparksToShift() {
    set("spark.sql.parquet.datetimeRebaseModeInWrite", "LEGACY");
    table("old",
        "select id, array(if(id < 900, date '2000-01-01', date '-1000-01-01')) as days from range(0, 999, 1, 1)");
    restart(Map.of(Settings.BATCH_BYTES, "3k"));
    assertTrue(assertScanFallsBack("select * from old where id % 2 = 0 and id > 5").scanMetric("numOutputRows") > 0);
  }

  @Test
  void aBadFileAmongManyIsTheOnlyOneThatSparkReads() throws IOException {
    Path folder = Path.of(append(newFolder(), "select id from range(0, 500, 1, 5)"));
    Path file = FilesTest.parquetFiles(folder)[2];
    Files.delete(folder.resolve("." + file.getFileName() + ".crc"));
    damage(file);
    define("several", "id long", folder.toString());
    set("spark.sql.files.minPartitionNum", 1);
    set(IGNORE_CORRUPT, true);
    assertEquals(400, assertScanFallsBack("select * from several").scanMetric("scannedRows"));
  }

  @Test
  void aCorruptFileGoesAsSparksSettingsSay() throws IOException {
    Path folder = Path.of(append(newFolder(), "select id from range(0, 300, 1, 2)"));
    define("broken", "id long", folder.toString());
    Path file = FilesTest.parquetFiles(folder)[0];
    Files.delete(folder.resolve("." + file.getFileName() + ".crc"));
    damage(file);
    var failure = assertThrows(SparkException.class, spark.sql("select * from broken")::collect);
    assertTrue(failure.getMessage().contains(IS_SPARK_4 ? "FAILED_READ_FILE" : "while reading file"),
        failure::toString);
    set(IGNORE_CORRUPT, true);
    assertEquals(150, assertScanFallsBack("select * from broken").rows().size());
  }

  private static void damage(Path file) throws IOException {
    byte[] bytes = Files.readAllBytes(file);
    Arrays.fill(bytes, 4, 40, (byte) 0xff);
    Files.write(file, bytes);
  }

  @Test
  @Tag("sample")
  void aCascadedColumnKeepsItsRowsOrFailsTheQuery() throws Exception {
    String plain = table("uncoded", "select id, string(id) as text from range(0, 500, 1, 1)");
    Path folder = Path.of(newFolder());
    writeCascaded(FilesTest.parquetFiles(Path.of(plain))[0], folder.resolve("cascaded.parquet"));
    define("coded", "id long, text string", folder.toString());
    List<String> whole = Outcome.of(spark.sql("select * from uncoded")).rows();
    set(IGNORE_CORRUPT, true);
    assertEquals(List.of(), onPlainSpark(() -> Outcome.of(spark.sql("select * from coded"))).rows());

    assertEquals(whole, Outcome.of(spark.sql("select * from coded")).rows());
    restart(Map.of(Settings.DEVICE, "auto"), "99");
    assertEquals(whole, Outcome.of(spark.sql("select * from coded")).rows());
    set(Settings.SCANS, false);
    assertEquals(whole, Outcome.of(spark.sql("select * from coded")).rows());
    set(Settings.AGGREGATES, true);
    assertEquals(124_750, spark.sql("select sum(id) from coded").head().getLong(0));

    var numbered = spark.read().parquet(folder.toString()).where("id = _metadata.row_index");
    assertEquals(500, numbered.count());
    spark.sql("create table coded_default (id long, absent int default 7) using parquet location '" + folder + "'");
    var failure = assertThrows(SparkException.class, spark.table("coded_default")::collect);
    assertTrue(ExceptionUtils.getStackTrace(failure).contains("has a Cascaded or LZO column"), failure::toString);
    restart(Map.of());
    set(Settings.SCANS, true);
    damage(folder.resolve("cascaded.parquet"));
    assertEquals(0, spark.sql("select * from coded").collectAsList().size());
  }

  private static void writeCascaded(Path from, Path to) throws Declined {
    WriteOptions options = WriteOptions.builder().codec("id", Codec.cascaded(DataType.Kind.INT64)).build();
    try (DeviceStream stream = Devices.get().named("cpu").newStream();
        ParquetFile file = ParquetFile.open(Source.of(from));
        BatchReader reader = stream.read(Scan.builder().add(file, Split.all()).build());
        Batch batch = reader.next();
        ParquetWriter writer = stream.write(Sink.of(to), reader.schema(), options)) {
      writer.write(batch);
      writer.commit();
    }
  }
}
