package dev.plinth.spark;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.plinth.Device;
import dev.plinth.spark.base.Settings;
import dev.plinth.spark.base.Shims;
import dev.plinth.spark.exec.Devices;
import dev.plinth.spark.plan.PlinthAggregateExec;
import dev.plinth.spark.plan.PlinthExec;
import dev.plinth.spark.plan.PlinthScanExec;
import dev.plinth.spark.plan.Reasons;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.MathContext;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkThrowable;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.util.Utils;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Assumptions;

/** Runs a query with Plinth and with plain Spark, and compares. All tests share one session, on the CPU back end. */
abstract class Differential {
  static final String SIMULATOR = "PLINTH_TEST_CUDA";
  static final String FULL = "PLINTH_TEST_FULL";
  static final String ANSI = "spark.sql.ansi.enabled";
  static final String ADAPTIVE = "spark.sql.adaptive.enabled";
  static final String BROADCAST_BYTES = "spark.sql.autoBroadcastJoinThreshold";
  static final String PARTITIONS = "spark.sql.shuffle.partitions";
  static final String WHOLE_STAGE = "spark.sql.codegen.wholeStage";

  private static final String CALLS_OUT = "Spark computes a part";

  private static final Map<String, String> SETTINGS = Map.ofEntries(
      Map.entry("spark.plugins", PlinthPlugin.class.getName()),
      Map.entry(Settings.DEVICE, "cpu"),
      Map.entry("spark.ui.enabled", "false"),
      Map.entry(PARTITIONS, "2"),
      // These are the defaults of Spark 4.
      Map.entry(ANSI, "true"),
      Map.entry("spark.sql.parquet.datetimeRebaseModeInRead", "CORRECTED"),
      Map.entry("spark.sql.parquet.datetimeRebaseModeInWrite", "CORRECTED"),
      Map.entry("spark.sql.parquet.int96RebaseModeInRead", "CORRECTED"),
      Map.entry("spark.sql.parquet.int96RebaseModeInWrite", "CORRECTED"),
      Map.entry("spark.sql.session.timeZone", "UTC"),
      Map.entry("spark.sql.datetime.java8API.enabled", "true"),
      Map.entry("spark.hadoop.fs.hdfs.impl", RemoteFileSystem.class.getName()),
      Map.entry("spark.hadoop.fs.store.impl", RemoteFileSystem.Store.class.getName()));

  /** Spark deletes it when the JVM ends. */
  static final Path FOLDER = Utils.createTempDir(System.getProperty("java.io.tmpdir"), "plinth").toPath();

  static final SparkSession spark = SparkSession.builder()
      .master("local[2]")
      .config(new HashMap<String, Object>(SETTINGS))
      .config("spark.sql.warehouse.dir", FOLDER.resolve("warehouse").toString())
      .getOrCreate();

  static final boolean IS_SPARK_4 = !Shims.IS_SPARK_3;

  private final Set<String> changedKeys = new HashSet<>();
  private boolean hasRestarted;
  /** How many executors the driver says use a card, from the next restart on. */
  volatile int sharers = 1;

  /** A query's rows as text, and the plan that gave them. */
  record Outcome(List<String> rowsAsGiven, SparkPlan plan) {
    static Outcome of(Dataset<Row> query) {
      return new Outcome(query.collectAsList().stream().map(Outcome::textOf).toList(),
          query.queryExecution().executedPlan());
    }

    /** Spark 3.5 has no JSON for a timestamp without a zone. */
    private static String textOf(Row row) {
      boolean lacksJson = !IS_SPARK_4 && row.schema().existsRecursively(DataTypes.TimestampNTZType::equals);
      return lacksJson ? Answer.textOf(row, MathContext.UNLIMITED) : row.json();
    }

    /** In order of their text. */
    List<String> rows() {
      return rowsAsGiven.stream().sorted().toList();
    }

    List<SparkPlan> operators(Class<?> kind) {
      return Shims.operators(plan).stream().filter(kind::isInstance).toList();
    }

    long metric(Class<? extends SparkPlan> kind, String name) {
      return operators(kind).stream().mapToLong(operator -> operator.longMetric(name).value()).sum();
    }

    long scanMetric(String name) {
      return metric(PlinthScanExec.class, name);
    }

    /** The tasks of aggregates that Plinth ran on the chosen device. */
    long tasks() {
      return metric(PlinthAggregateExec.class, "tasks");
    }

    long fallbacks() {
      return metric(PlinthExec.class, "fallbacks");
    }

    String reasons() {
      return Reasons.explain(plan);
    }
  }

  /** Changes a setting of the session for the rest of the test. */
  void set(String key, Object value) {
    changedKeys.add(key);
    spark.conf().set(key, value.toString());
  }

  /** Starts Plinth anew for the rest of the test, as an executor with these settings and GPUs would. */
  void restart(Map<String, String> settings, String... gpus) {
    SparkConf conf = spark.sparkContext().getConf();
    settings.forEach(conf::set);
    Devices.start(new Settings.Executor(conf), List.of(gpus), (card, bytes) -> sharers);
    hasRestarted = true;
  }

  @AfterEach
  void restore() {
    changedKeys.forEach(spark.conf()::unset);
    changedKeys.stream().filter(SETTINGS::containsKey).forEach(key -> spark.conf().set(key, SETTINGS.get(key)));
    if (hasRestarted) {
      sharers = 1;
      restart(Map.of());
    }
  }

  /** The back ends that there are. */
  static List<String> devices() {
    return System.getenv(SIMULATOR) == null ? List.of("cpu") : List.of("cuda", "cpu");
  }

  static String newFolder() {
    try {
      return Files.createTempDirectory(FOLDER, "table").toString();
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }

  /** Adds a query's rows to a folder, as a file for each of its partitions. */
  static String append(String folder, String query, String... partitionColumns) {
    spark.sql(query).write().mode("append").partitionBy(partitionColumns).parquet(folder);
    return folder;
  }

  /** Writes a query's rows as Parquet, names them, and returns their folder. */
  static String table(String name, String query, String... partitionColumns) {
    String folder = append(newFolder(), query, partitionColumns);
    spark.read().parquet(folder).createOrReplaceTempView(name);
    return folder;
  }

  /** A table of one file, whose rows are in this order. */
  static String values(String name, String columns, String rows) {
    return table(name, "select /*+ coalesce(1) */ * from values " + rows + " as rows(" + columns + ")");
  }

  static <T> T onPlainSpark(Supplier<T> work) {
    spark.conf().set(Settings.ENABLED, false);
    try {
      return work.get();
    } finally {
      spark.conf().unset(Settings.ENABLED);
    }
  }

  /** Asserts only that the answers are equal, and their order too if the query ends by choosing one. */
  static Outcome compare(String query) {
    Outcome plain = onPlainSpark(() -> Outcome.of(spark.sql(query)));
    assertEquals(List.of(), plain.operators(PlinthExec.class));
    Outcome outcome = Outcome.of(spark.sql(query));
    boolean isOrdered = query.matches("(?s).*order by [^()]*");
    assertEquals(
        isOrdered ? plain.rowsAsGiven() : plain.rows(), isOrdered ? outcome.rowsAsGiven() : outcome.rows(),
        () -> query + "\n" + outcome.plan());
    return outcome;
  }

  /** The same, where any fallback is an error. */
  static Outcome assertWhole(String query) {
    spark.conf().set(Settings.STRICT, true);
    try {
      return compare(query);
    } finally {
      spark.conf().unset(Settings.STRICT);
    }
  }

  /** Waits until Spark has dropped the shuffles that nothing can reach, and then a device holds nothing. */
  static void awaitFreed(Device device) throws InterruptedException {
    for (int tries = 0; tries < 100 && device.memoryUse().liveBytes() + device.memoryUse().spilledBytes() > 0;
        tries++) {
      System.gc();
      Thread.sleep(200);
    }
    assertEquals(0, device.memoryUse().liveBytes() + device.memoryUse().spilledBytes(), device.memoryUse()::toString);
  }

  /** Plinth runs every task of the aggregate and all of its expressions, and gives Spark's answer. */
  static Outcome assertRuns(String query) {
    Outcome outcome = assertAggregates(query);
    assertFalse(outcome.reasons().contains(CALLS_OUT), outcome::reasons);
    return outcome;
  }

  /** The same, except that Spark computes an expression, for this reason. */
  static Outcome assertCallsOut(String query, String reason) {
    Outcome outcome = assertAggregates(query);
    assertTrue(
        outcome.reasons().lines().anyMatch(it -> it.contains(CALLS_OUT) && it.contains(reason)), outcome::reasons);
    return outcome;
  }

  /** The same, whoever computes the expressions. */
  static Outcome assertAggregates(String query) {
    Outcome outcome = compare(query);
    assertTrue(outcome.tasks() > 0, () -> "Plinth ran no task of " + query + "\n" + outcome.reasons());
    assertEquals(0, outcome.fallbacks(), query);
    return outcome;
  }

  /** Plinth has the aggregate, and at least one task needs Spark's reader or the CPU back end. */
  static Outcome assertFallsBack(String query) {
    Outcome outcome = compare(query);
    assertTrue(outcome.fallbacks() > 0, () -> "no task fell back in " + query + "\n" + outcome.reasons());
    return outcome;
  }

  /** Spark 3.5 does not add the reasons itself. */
  static String explain(String query) {
    String bySpark = spark.sql("explain extended " + query).head().getString(0);
    return IS_SPARK_4 ? bySpark : bySpark + Reasons.explain(spark.sql(query).queryExecution().executedPlan());
  }

  /** The plan has no aggregate of Plinth's, and EXPLAIN gives the reason. */
  static void assertStays(String query, String reason) {
    String explained = explain(query);
    assertTrue(!explained.contains("PlinthAggregate") && explained.contains(reason), explained);
  }

  /** Plinth has the aggregate, and the query fails with plain Spark's error: the same class and the same message. */
  static void assertFails(String query, String condition) {
    Exception plain = onPlainSpark(() -> assertThrows(Exception.class, spark.sql(query)::collect));
    Dataset<Row> withPlinth = spark.sql(query);
    assertTrue(withPlinth.queryExecution().executedPlan().toString().contains("PlinthAggregate"), query);
    Exception own = assertThrows(Exception.class, withPlinth::collect);
    assertEquals(errors(plain), errors(own));
    if (IS_SPARK_4 || !condition.startsWith("FAILED_READ_FILE")) {
      assertTrue(errors(plain).stream().anyMatch(each -> each.startsWith(condition)), plain::toString);
    } else {
      assertEquals(causeOf(plain), causeOf(own));
    }
  }

  /** Later lines may print the wanted schema, which has a column more in Plinth's scan. */
  private static String causeOf(Exception failure) {
    return ExceptionUtils.getRootCauseMessage(failure).lines().findFirst().orElseThrow();
  }

  /** Ends a test of what plain Spark 3.5 cannot do itself. */
  static void needSpark4(String feature) {
    Assumptions.assumeTrue(IS_SPARK_4, "Spark 3.5 lacks " + feature);
  }

  /** The query gives plain Spark's rows, or else its error. Returns those rows, or "failed" and the error's causes. */
  static List<String> assertSameOutcome(String query) {
    Supplier<List<String>> outcome = () -> {
      Dataset<Row> rows = spark.sql(query);
      try {
        return Outcome.of(rows).rows();
      } catch (Exception failure) {
        return Stream.concat(Stream.of("failed"), errors(failure).stream()).toList();
      }
    };
    List<String> plain = onPlainSpark(outcome);
    assertEquals(plain, outcome.get(), query);
    return plain;
  }

  static List<String> errors(Throwable failure) {
    List<String> found = new ArrayList<>();
    for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
      if (cause instanceof SparkThrowable named && conditionOf(named) != null) {
        found.add(conditionOf(named) + " " + cause);
      }
    }
    return found;
  }

  private static String conditionOf(SparkThrowable error) {
    return (String) Shims.callFirst(error, "getCondition", "getErrorClass");
  }

  /** Makes the table {@code mixed}: every flat type, with nulls, in two files of several row groups. */
  static String mixed() {
    return Mixed.FOLDER;
  }

  private static final class Mixed {
    static final String FOLDER = newFolder();

    static {
      spark.sql(
              """
              select id, cast(id % 5 as int) as k,
                if(id % 11 = 0, null, h % 3 = 0) as flag,
                if(id % 13 = 0, null, cast(h % 100 as tinyint)) as i8,
                if(id % 17 = 0, null, cast(h % 30000 as smallint)) as i16,
                if(id % 19 = 0, null, h) as i32,
                if(id % 23 = 0, null, h * 1000003L) as i64,
                if(id % 29 = 0, null, cast(h / 4096 as float)) as f32,
                if(id % 31 = 0, null, h / 1024) as f64,
                if(id % 37 = 0, null, cast(h % 1000000 * 0.01 as decimal(7, 2))) as d7,
                if(id % 41 = 0, null, cast(h * 0.001 as decimal(15, 3))) as d15,
                if(id % 43 = 0, null, cast(h * 12345678901.0123456789 as decimal(38, 10))) as d38,
                if(id % 47 = 0, null, date_add(date '2000-01-01', h % 9000)) as day,
                if(id % 53 = 0, null, timestamp_micros(h * 654321L)) as instant,
                if(id % 59 = 0, null, cast(timestamp_micros(h * 123456L) as timestamp_ntz)) as clock,
                if(id % 61 = 0, null, concat(elt(cast(id % 4 + 1 as int), '', 'é', 'z', '😀'), h % 7)) as text,
                if(id % 67 = 0, null, unhex(hex(h % 200))) as bytes
              from (select id, hash(id) as h from range(0, 1200, 1, 2))""")
          .write()
          .mode("append")
          .option("parquet.block.size", 16384)
          .parquet(FOLDER);
      spark.read().parquet(FOLDER).createOrReplaceTempView("mixed");
    }
  }
}
