package dev.plinth.spark;

import static java.util.stream.Collectors.joining;

import dev.plinth.spark.base.Declined;
import dev.plinth.spark.base.Scala;
import dev.plinth.spark.base.Settings;
import dev.plinth.spark.base.Shims;
import dev.plinth.spark.exec.Devices;
import dev.plinth.spark.plan.PlinthExec;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.SparkPlan;

/**
 * Times queries on TPC-H lineitem with Plinth and with plain Spark, in one session, and checks that the answers agree.
 *
 * <p>Each row has a name, the median milliseconds after a warm-up, 0, and a note. Spark's settings can be given as
 * system properties.
 */
public final class Benchmark {
  private static final String USAGE = "usage: Benchmark LINEITEM.parquet [--alone] [CASE]...";
  private static final List<String> CASES = List.of("q6", "q1", "minmax", "scan", "narrow", "rare", "scan_off", "kill");

  private static final int WARM_UPS = 3;
  private static final int TIMED_RUNS = 7;
  /** A slow query makes fewer runs: each phase ends after this long. */
  private static final double PHASE_MILLISECONDS = 4000;

  private static final String Q1 =
      """
      select l_returnflag, l_linestatus, sum(l_quantity), sum(l_extendedprice),
        sum(l_extendedprice * (1 - l_discount)), sum(l_extendedprice * (1 - l_discount) * (1 + l_tax)),
        avg(l_quantity), avg(l_extendedprice), avg(l_discount), count(*)
      from lineitem where l_shipdate <= date '1998-12-01' - interval 90 days
      group by l_returnflag, l_linestatus order by l_returnflag, l_linestatus""";
  private static final String Q6 =
      """
      select sum(l_extendedprice * l_discount) from lineitem
      where l_shipdate >= date '1994-01-01' and l_shipdate < date '1995-01-01'
        and l_discount between 0.05 and 0.07 and l_quantity < 24""";

  private static final String NARROW = "select l_orderkey, l_extendedprice from lineitem";
  /** Queries that aggregate nothing. The last shows what the plugin costs a scan that stays with Spark. */
  private static final Map<String, String> SCANS = Map.of(
      "scan", "select * from lineitem",
      "narrow", NARROW,
      "rare", "select * from lineitem where l_quantity = 1",
      "scan_off", NARROW);

  private record Run(double milliseconds, Object answer, Map<String, Long> metrics) {}

  private final SparkSession spark;
  private final boolean isAlone;
  private final Map<String, String> queries = new LinkedHashMap<>();

  private Benchmark(SparkSession spark, String path, boolean isAlone) {
    this.spark = spark;
    this.isAlone = isAlone;
    Dataset<Row> lineitem = spark.read().parquet(path);
    lineitem.createOrReplaceTempView("lineitem");
    String extremes = Arrays.stream(lineitem.columns()).map("min(%1$s), max(%1$s)"::formatted).collect(joining(", "));
    queries.putAll(Map.of("q1", Q1, "q6", Q6, "minmax", "select " + extremes + " from lineitem"));
    queries.putAll(SCANS);
  }

  public static void main(String[] arguments) throws Exception {
    List<String> cases = new ArrayList<>(List.of(arguments));
    boolean isAlone = cases.remove("--alone");
    if (cases.isEmpty() || !CASES.containsAll(cases.subList(1, cases.size()))) {
      System.err.println(USAGE + ", of " + CASES);
      System.exit(2);
    }
    String path = cases.remove(0);
    try (SparkSession spark = SparkSession.builder()
        .master(System.getProperty("spark.master", "local[16]"))
        .config("spark.plugins", PlinthPlugin.class.getName())
        .config("spark.ui.enabled", false)
        .getOrCreate()) {
      Benchmark benchmark = new Benchmark(spark, path, isAlone);
      benchmark.start();
      for (String name : cases.isEmpty() ? CASES : cases) {
        if (name.equals("kill")) {
          benchmark.kill();
        } else {
          benchmark.compare(name);
        }
      }
    }
  }

  /** Plain Spark goes first and takes its own cold start, so what Plinth's first run adds to a later one is its own. */
  private void start() {
    double plain = run("q6", false).milliseconds();
    double first = run("q6", true).milliseconds();
    print("first", first, "Q6 again %.0f ms; Spark's own first %.0f ms", run("q6", true).milliseconds(), plain);
  }

  private void compare(String name) {
    Run plinth = median(name, true);
    boolean ranAlone = plinth.metrics().getOrDefault("tasks", 0L) > 0 && plinth.metrics().get("fallbacks") == 0;
    if (!ranAlone && !name.equals("scan_off")) {
      throw new IllegalStateException(name + " did not run on Plinth alone: " + plinth.metrics());
    }
    if (isAlone) {
      print(name, plinth.milliseconds(), "%s", plinth.metrics());
      return;
    }
    Run plain = median(name, false);
    if (!plinth.answer().equals(plain.answer())) {
      throw new IllegalStateException(name + " gave " + plinth.answer() + ", and Spark " + plain.answer());
    }
    double ratio = plain.milliseconds() / plinth.milliseconds();
    print(name, plinth.milliseconds(), "plain Spark %.0f ms, %.2fx, equal answers", plain.milliseconds(), ratio);
  }

  private Run median(String name, boolean withPlinth) {
    phase(name, withPlinth, WARM_UPS);
    List<Run> runs = phase(name, withPlinth, TIMED_RUNS);
    runs.sort((a, b) -> Double.compare(a.milliseconds(), b.milliseconds()));
    return runs.get((runs.size() - 1) / 2);
  }

  private List<Run> phase(String name, boolean withPlinth, int mostRuns) {
    List<Run> runs = new ArrayList<>();
    while (runs.size() < mostRuns && runs.stream().mapToDouble(Run::milliseconds).sum() < PHASE_MILLISECONDS) {
      runs.add(run(name, withPlinth));
    }
    return runs;
  }

  private Run run(String name, boolean withPlinth) {
    spark.conf().set(Settings.ENABLED, withPlinth);
    spark.conf().set(Settings.SCANS, !name.equals("scan_off"));
    long start = System.nanoTime();
    Dataset<Row> query = spark.sql(queries.get(name));
    // Counting the plan's own rows makes every value of every row, and keeps none.
    Object answer = SCANS.containsKey(name) ? (Object) query.queryExecution().toRdd().count() : query.collectAsList();
    return new Run((System.nanoTime() - start) / 1e6, answer, metricsOf(query));
  }

  /** Times are in milliseconds, added up over the tasks and the operators. */
  private static Map<String, Long> metricsOf(Dataset<Row> query) {
    Map<String, Long> values = new TreeMap<>();
    for (SparkPlan operator : Shims.operators(query.queryExecution().executedPlan())) {
      if (operator instanceof PlinthExec) {
        Scala.javaMap(operator.metrics())
            .forEach(
                (key, metric) -> values.merge(key, metric.value() / (key.endsWith("Time") ? 1_000_000 : 1), Long::sum));
      }
    }
    return values;
  }

  /** Kills a query as soon as it holds device memory, and times how long that takes to come back. */
  private void kill() throws Declined, InterruptedException {
    var device = Devices.get().first();
    CompletableFuture<Run> query = CompletableFuture.supplyAsync(() -> run("minmax", true));
    long held = 0;
    while (held < 1 << 20 && !query.isDone()) {
      held = device.memoryUse().liveBytes();
    }
    long start = System.nanoTime();
    spark.sparkContext().cancelAllJobs();
    boolean wasKilled = query.handle((run, failure) -> failure != null).join();
    while (runningTasks() > 0) {
      Thread.sleep(1);
    }
    long left = device.memoryUse().liveBytes();
    if (!wasKilled || left != 0) {
      throw new IllegalStateException(wasKilled ? left + " bytes are still in use" : "the query ended before the kill");
    }
    print("kill", (System.nanoTime() - start) / 1e6, "%d bytes in use at the kill, and %d after it", held, left);
  }

  private int runningTasks() {
    return Arrays.stream(spark.sparkContext().statusTracker().getExecutorInfos())
        .mapToInt(executor -> executor.numRunningTasks())
        .sum();
  }

  private static void print(String name, double milliseconds, String note, Object... values) {
    String filled = String.format(Locale.ROOT, note, values);
    System.out.printf(Locale.ROOT, "%-42s %10.4f %11d  %s%n", "spark/" + name, milliseconds, 0, filled);
  }
}
