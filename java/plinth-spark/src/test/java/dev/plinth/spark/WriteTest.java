package dev.plinth.spark;

import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.plinth.spark.base.Settings;
import dev.plinth.spark.base.Shims;
import dev.plinth.spark.exec.Devices;
import dev.plinth.spark.plan.PlinthWriteExec;
import dev.plinth.spark.plan.Reasons;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.hadoop.metadata.BlockMetaData;
import org.apache.parquet.hadoop.metadata.ColumnChunkMetaData;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.apache.parquet.hadoop.metadata.ParquetMetadata;
import org.apache.parquet.schema.MessageType;
import org.apache.spark.sql.AnalysisException;
import org.apache.spark.sql.DataFrameWriter;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.execution.QueryExecution;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.command.DataWritingCommandExec;
import org.apache.spark.sql.types.MetadataBuilder;
import org.apache.spark.sql.util.QueryExecutionListener;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Files that Plinth writes for Spark, beside those that Spark writes of the same rows. */
class WriteTest extends Differential {
  private static final String REBASE = "spark.sql.parquet.datetimeRebaseModeInWrite";
  private static final String INT96_REBASE = "spark.sql.parquet.int96RebaseModeInWrite";

  @BeforeAll
  static void write() {
    mixed();
  }

  /** The plans of the commands that some work runs. */
  private static List<SparkPlan> plansOf(Runnable work) {
    List<SparkPlan> plans = new CopyOnWriteArrayList<>();
    QueryExecutionListener listener = new QueryExecutionListener() {
      @Override
      public void onSuccess(String action, QueryExecution query, long nanoseconds) {
        plans.addAll(Shims.operators(query.executedPlan()));
      }

      @Override
      public void onFailure(String action, QueryExecution query, Exception failure) {}
    };
    awaitListeners();
    spark.listenerManager().register(listener);
    try {
      work.run();
      awaitListeners();
      return plans;
    } finally {
      spark.listenerManager().unregister(listener);
    }
  }

  private static void awaitListeners() {
    assertDoesNotThrow(() -> spark.sparkContext().listenerBus().waitUntilEmpty());
  }

  private static long metric(List<SparkPlan> plans, Class<?> kind, String name) {
    return plans.stream().filter(kind::isInstance).distinct().mapToLong(it -> it.longMetric(name).value()).sum();
  }

  private static List<SparkPlan> assertPlinthWrites(Runnable work) {
    List<SparkPlan> plans = plansOf(work);
    assertTrue(metric(plans, PlinthWriteExec.class, "tasks") > 0, () -> Reasons.explain(plans.get(0)));
    return plans;
  }

  private static List<Path> filesIn(String folder) {
    try (Stream<Path> all = Files.walk(Path.of(folder))) {
      return all.filter(file -> file.toString().endsWith(".parquet")).sorted().toList();
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }

  private static ParquetMetadata footerOf(Path file) {
    try (ParquetFileReader reader = ParquetFileReader.open(Footers.inputOf(file))) {
      return reader.getFooter();
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }

  /** What plain Spark reads of each file, by its name without the job's id. */
  private static List<String> contentsOf(String folder) {
    String name = "regexp_replace(substring_index(_metadata.file_path, '/" + Path.of(folder).getFileName()
        + "/', -1), '[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}', '')";
    return onPlainSpark(
        () -> Outcome.of(spark.read().parquet(folder).selectExpr(name + " as file", "string(struct(*))")).rows());
  }

  /** Plinth writes the files that Spark would, with the same rows, keys and counts. Gives its folder. */
  private static String assertWrites(String query, UnaryOperator<DataFrameWriter<Row>> how) {
    String theirs = newFolder();
    String ours = newFolder();
    Function<String, Runnable> write =
        folder -> () -> how.apply(spark.sql(query).write().mode("append")).parquet(folder);
    List<SparkPlan> plain = onPlainSpark(() -> plansOf(write.apply(theirs)));
    List<SparkPlan> plans = assertPlinthWrites(write.apply(ours));
    assertEquals(contentsOf(theirs), contentsOf(ours));
    for (String count : List.of("numFiles", "numOutputRows", "numParts")) {
      assertEquals(metric(plain, DataWritingCommandExec.class, count),
          metric(plans, DataWritingCommandExec.class, count));
    }
    assertEquals(filesIn(ours).stream().mapToLong(file -> file.toFile().length()).sum(),
        metric(plans, DataWritingCommandExec.class, "numOutputBytes"));
    var footer = footerOf(filesIn(ours).get(0)).getFileMetaData();
    var sparks = footerOf(filesIn(theirs).get(0)).getFileMetaData();
    assertEquals(sparks.getKeyValueMetaData(), footer.getKeyValueMetaData());
    assertEquals(withoutWidths(sparks.getSchema()), withoutWidths(footer.getSchema()));
    return ours;
  }

  /** Spark gives a long decimal the fewest bytes, and annotates no plain integer. */
  private static String withoutWidths(MessageType schema) {
    return schema.toString().replaceAll("^message \\w+|(?<=byte_array)\\(\\d+\\)| \\(INTEGER\\((32|64),true\\)\\)", "");
  }

  @Test
  @Tag("sample")
  void everyFlatTypeOnEachDevice() {
    for (String device : devices()) {
      restart(Map.of(Settings.DEVICE, device));
      String folder = assertWrites("select * from mixed where id % 9 > 0", UnaryOperator.identity());
      assertTrue(footerOf(filesIn(folder).get(0)).getFileMetaData().getCreatedBy().startsWith("plinth"));
    }
  }

  @Test
  void nestedTypesKeepTheirNullabilityAndIds() {
    spark.table("mixed")
        .withMetadata("id", new MetadataBuilder().putLong("parquet.field.id", 7).build())
        .createOrReplaceTempView("numbered");
    assertWrites("""
        select id, 1 as one, array(i32, 2) as list, array(1) as full,
        if(flag, named_struct('a', text, 'b', array(day)), null) as s,
          array(interval 3 days) as spans from numbered""", UnaryOperator.identity());
    table("maps", "select map(id, named_struct('t', instant), -1 - id, null) as m from mixed");
    assertWrites("select * from maps", UnaryOperator.identity());
  }

  @Test
  @Tag("sample")
  void partitionsAndFilesAreCutWhereSparkCutsThem() {
    restart(Map.of(Settings.BATCH_BYTES, "4k"));
    String rows = "select id, d38, k, elt(1 + id % 4, '', 'a/b=c', null, 'é') as label from mixed";
    assertWrites(rows, write -> write.partitionBy("label", "k"));
    assertWrites(rows, write -> write.option("maxRecordsPerFile", 170));
    assertWrites("select id, flag from mixed sort by flag, id",
        write -> write.partitionBy("flag").option("maxRecordsPerFile", 170));
  }

  @Test
  void rowsKeepTheirOrderAndNoRowsLeaveASchema() {
    String folder = assertWrites("select id, i64 from mixed sort by i64, id", UnaryOperator.identity());
    List<String> rows = Outcome.of(spark.read().parquet(filesIn(folder).get(0).toString())).rowsAsGiven();
    assertEquals(Outcome.of(spark.read().parquet(filesIn(folder).get(0).toString()).sort("i64", "id")).rowsAsGiven(),
        rows);
    assertWrites("select id, text from mixed where id % 2 = 5", UnaryOperator.identity());
  }

  @ParameterizedTest
  @ValueSource(strings = {"INT96", "TIMESTAMP_MICROS"})
  void ancientDatesAreWrittenOrRefusedAsSparkDoes(String timestamps) {
    set("spark.sql.parquet.outputTimestampType", timestamps);
    values("ancient", "d, t", "(date '1000-03-01', timestamp '1582-10-10 12:00:00.000001'), (null, null)");
    assertWrites("select * from ancient", UnaryOperator.identity());
    set(REBASE, "EXCEPTION");
    set(INT96_REBASE, "EXCEPTION");
    assertWrites("select day, instant from mixed where instant > '1950-01-01'", UnaryOperator.identity());
    for (String column : List.of("d", "t")) {
      Supplier<String> cause = () -> ExceptionUtils.getRootCauseMessage(
          assertThrows(Exception.class, () -> append(newFolder(), "select " + column + " from ancient")));
      assertEquals(onPlainSpark(cause), cause.get());
    }
  }

  @Test
  void parquetsOptionsAreHonouredOrLeaveTheWriteToSpark() {
    String folder = assertWrites("select id, text from mixed", write -> write.option("compression", "zstd")
        .option("parquet.block.size", 4096).option("parquet.enable.dictionary", false)
        .option("parquet.bloom.filter.enabled#id", true));
    List<BlockMetaData> groups = footerOf(filesIn(folder).get(0)).getBlocks();
    ColumnChunkMetaData id = groups.get(0).getColumns().get(0);
    assertTrue(groups.size() > 1 && id.getBloomFilterOffset() > 0 && !id.hasDictionaryPage());
    assertEquals(CompressionCodecName.ZSTD, id.getCodec());
    assertTrue(id.getStatistics().hasNonNullValue());

    List<SparkPlan> plans = plansOf(
        () -> spark.table("mixed").write().mode("append").option("parquet.statistics.truncate.length", 3)
            .parquet(newFolder()));
    assertEquals(0, plans.stream().filter(PlinthWriteExec.class::isInstance).count());
  }

  @Test
  void cascadedIsWrittenOnlyByName() {
    String folder = newFolder();
    assertPlinthWrites(() ->
        spark.sql("select id from mixed").write().mode("append").option("plinth.codec", "cascaded").parquet(folder));
    assertEquals(CompressionCodecName.LZO,
        footerOf(filesIn(folder).get(0)).getBlocks().get(0).getColumns().get(0).getCodec());
    assertEquals(1200 * 1199 / 2, spark.read().parquet(folder).selectExpr("sum(id)").head().getLong(0));
  }

  @Test
  void everyModeOfSavingAndInserting() {
    String folder = newFolder() + "/saved";
    Consumer<String> save = mode -> spark.sql("select id from mixed").write().mode(mode).parquet(folder);
    List<Long> counts = new ArrayList<>();
    for (String mode : List.of("errorifexists", "append", "overwrite")) {
      assertPlinthWrites(() -> save.accept(mode));
      save.accept("ignore");
      counts.add(spark.read().parquet(folder).count());
    }
    assertEquals(List.of(1200L, 2400L, 1200L), counts);
    assertThrows(AnalysisException.class, () -> save.accept("errorifexists"));

    set("spark.sql.sources.partitionOverwriteMode", "dynamic");
    Function<String, Stream<Runnable>> statements = table -> Stream.of(
        "create table %s using parquet partitioned by (k) clustered by (id) into 3 buckets"
            + " as select id, text, k from mixed",
        "insert into %s partition (k = 9) (id, text) select id, text from mixed where id < 100",
        "insert overwrite %s select -id, 'new', k from mixed where k = 2")
            .map(it -> () -> spark.sql(it.formatted(table)));
    statements.apply("theirs").forEach(statement -> onPlainSpark(() -> plansOf(statement)));
    statements.apply("ours").forEach(WriteTest::assertPlinthWrites);
    assertEquals(contentsOf(FOLDER + "/warehouse/theirs"), contentsOf(FOLDER + "/warehouse/ours"));
  }

  @Test
  void aFailedWriteLeavesNothingInTheTableOrOnTheDevice() throws Exception {
    restart(Map.of(Settings.BATCH_BYTES, "2k"));
    set(ANSI, true);
    String folder = newFolder();
    Runnable write = () -> spark.sql("select 1 div (id - 1100) as x from mixed").write().mode("append")
        .option("maxRecordsPerFile", 100).parquet(folder);
    assertTrue(errors(assertThrows(Exception.class, write::run)).toString().contains("DIVIDE_BY_ZERO"));
    awaitFreed(Devices.get().named("cpu"));
    assertEquals(List.of(), filesIn(folder).stream().filter(file -> !file.toString().contains("_temporary")).toList());
  }
}
