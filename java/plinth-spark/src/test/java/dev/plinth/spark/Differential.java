package dev.plinth.spark;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.io.UncheckedIOException;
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
import org.apache.spark.SparkConf;
import org.apache.spark.SparkThrowable;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.util.Utils;
import org.junit.jupiter.api.AfterEach;

/** Runs a query with Plinth and with plain Spark, and compares. All tests share one session, on the CPU back end. */
abstract class Differential {
  static final String SIMULATOR = "PLINTH_TEST_CUDA";
  static final String FULL = "PLINTH_TEST_FULL";

  private static final Map<String, String> SETTINGS = Map.ofEntries(
      Map.entry("spark.plugins", PlinthPlugin.class.getName()),
      Map.entry(Settings.DEVICE, "cpu"),
      Map.entry("spark.ui.enabled", "false"),
      Map.entry("spark.sql.shuffle.partitions", "2"),
      Map.entry("spark.sql.session.timeZone", "UTC"),
      Map.entry("spark.sql.datetime.java8API.enabled", "true"),
      Map.entry("spark.hadoop.fs.remote.impl", RemoteFileSystem.class.getName()));

  /** Spark deletes it when the JVM ends. */
  static final Path FOLDER = Utils.createTempDir(System.getProperty("java.io.tmpdir"), "plinth").toPath();

  static final SparkSession spark = SparkSession.builder()
      .master("local[2]")
      .config(new HashMap<String, Object>(SETTINGS))
      .config("spark.sql.warehouse.dir", FOLDER.resolve("warehouse").toString())
      .getOrCreate();

  private final Set<String> changedKeys = new HashSet<>();
  private boolean hasRestarted;

  /** A query's rows as text, in order of that text, and the plan that gave them. */
  record Outcome(List<String> rows, SparkPlan plan) {
    static Outcome of(Dataset<Row> query) {
      List<String> rows = query.collectAsList().stream().map(Row::json).sorted().toList();
      return new Outcome(rows, query.queryExecution().executedPlan());
    }

    List<PlinthAggregateExec> fused() {
      return Shims.operators(plan).stream()
          .filter(PlinthAggregateExec.class::isInstance)
          .map(PlinthAggregateExec.class::cast)
          .toList();
    }

    long metric(String name) {
      return fused().stream().mapToLong(operator -> operator.longMetric(name).value()).sum();
    }

    String reasons() {
      return new Reasons().generateExtendedInfo(plan);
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
    Devices.start(Settings.Executor.of(conf), List.of(gpus));
    hasRestarted = true;
  }

  @AfterEach
  void restore() {
    changedKeys.forEach(spark.conf()::unset);
    if (hasRestarted) {
      restart(Map.of());
    }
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

  /** Asserts only that the answers are equal. */
  static Outcome compare(String query) {
    Outcome plain = onPlainSpark(() -> Outcome.of(spark.sql(query)));
    assertEquals(List.of(), plain.fused());
    Outcome outcome = Outcome.of(spark.sql(query));
    assertEquals(plain.rows(), outcome.rows(), query);
    return outcome;
  }

  /** Plinth runs every task of the aggregate, and gives Spark's answer. */
  static Outcome assertRuns(String query) {
    Outcome outcome = compare(query);
    assertTrue(outcome.metric("tasks") > 0, () -> "Plinth ran no task of " + query + "\n" + outcome.reasons());
    assertEquals(0, outcome.metric("fallbacks"), query);
    return outcome;
  }

  /** Plinth has the aggregate, and leaves at least one task to Spark. */
  static Outcome assertFallsBack(String query) {
    Outcome outcome = compare(query);
    assertTrue(outcome.metric("fallbacks") > 0, () -> "no task fell back in " + query + "\n" + outcome.reasons());
    return outcome;
  }

  /** The plan has nothing of Plinth's, and EXPLAIN gives the reason. */
  static void assertStays(String query, String reason) {
    String explained = spark.sql("explain extended " + query).head().getString(0);
    assertTrue(!explained.contains("PlinthAggregate") && explained.contains(reason), explained);
  }

  /** Plinth has the aggregate, and the query fails with plain Spark's error. */
  static void assertFails(String query, String condition) {
    List<String> plain = onPlainSpark(() -> conditions(assertThrows(Exception.class, spark.sql(query)::collect)));
    Dataset<Row> withPlinth = spark.sql(query);
    assertTrue(withPlinth.queryExecution().executedPlan().toString().contains("PlinthAggregate"), query);
    assertEquals(plain, conditions(assertThrows(Exception.class, withPlinth::collect)));
    assertTrue(plain.stream().anyMatch(each -> each.startsWith(condition)), plain::toString);
  }

  /** The query gives plain Spark's rows, or else its error. Returns those rows, or the error's classes. */
  static List<String> assertSameOutcome(String query) {
    Supplier<List<String>> outcome = () -> {
      Dataset<Row> rows = spark.sql(query);
      try {
        return Outcome.of(rows).rows();
      } catch (Exception failure) {
        return Stream.concat(Stream.of("failed"), conditions(failure).stream()).toList();
      }
    };
    List<String> plain = onPlainSpark(outcome);
    assertEquals(plain, outcome.get(), query);
    return plain;
  }

  private static List<String> conditions(Throwable failure) {
    List<String> found = new ArrayList<>();
    for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
      if (cause instanceof SparkThrowable named && named.getCondition() != null) {
        found.add(named.getCondition());
      }
    }
    return found;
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
