package dev.plinth.spark;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.plinth.BatchReader;
import dev.plinth.Device;
import dev.plinth.DeviceInfo;
import dev.plinth.MemoryUse;
import dev.plinth.spark.base.Declined;
import dev.plinth.spark.base.Settings;
import dev.plinth.spark.exec.Devices;
import dev.plinth.spark.plan.Gpus;
import dev.plinth.spark.plan.PlinthAggregateExec;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;

/** How tasks share an executor's device and file systems. */
@Timeout(300)
class ExecutorTest extends Differential {
  private static final String QUERY = "select k, sum(d15), max(text), min(day) from remote group by k";

  @BeforeAll
  static void write() {
    spark.read().parquet("hdfs:" + mixed()).createOrReplaceTempView("remote");
  }

  @AfterEach
  void unhook() {
    RemoteFileSystem.hook = () -> {};
  }

  private static Device device(String choice) throws Declined {
    return Devices.get().named(choice);
  }

  private static void await(BooleanSupplier condition) throws InterruptedException {
    while (!condition.getAsBoolean()) {
      Thread.sleep(10);
    }
  }

  @Test
  @EnabledIfEnvironmentVariable(named = SIMULATOR, matches = ".+")
  void theKernelsGiveSparksAnswers() throws Declined {
    restart(Map.of(Settings.DEVICE, "cuda"));
    assertRuns("select k, " + AggregateTest.EXTREMES + " from remote group by k");
    assertRuns("select text, " + AggregateTest.SUMS + " from remote where day > '1990-01-01' group by text");
    String files = "parquet.`" + mixed() + "`";
    assertAggregates("select _metadata.file_name, sum(d15 * (1 - d7)), max(d38 * d7) from " + files + " group by all");
    assertFails("select max(i32 * i32) from remote", "ARITHMETIC_OVERFLOW");
    assertTrue(device("cuda").memoryUse().peakBytes() > 0);
  }

  @Test
  @EnabledIfEnvironmentVariable(named = SIMULATOR, matches = ".+")
  void theAssignedGpuIsUsed() throws Declined {
    String last = Device.list().get(Device.list().size() - 2).choice();
    restart(Map.of(Settings.DEVICE, "auto"), last.substring("cuda:".length()));
    assertRuns(QUERY);
    assertTrue(device(last).memoryUse().peakBytes() > 0);
    assertEquals(0, device("auto").memoryUse().peakBytes());
  }

  @Test
  @EnabledIfEnvironmentVariable(named = SIMULATOR, matches = ".+")
  void anAddressMayBeAUuid() throws Declined {
    DeviceInfo last = Device.list().get(Device.list().size() - 2);
    String address = "GPU-" + last.uuid().orElseThrow().replaceFirst("(.{8})(.{4})(.{4})(.{4})", "$1-$2-$3-$4-");
    restart(Map.of(Settings.DEVICE, "auto"), address);
    assertRuns(QUERY);
    assertEquals(last.choice(), device("cuda:" + address).choice());
    assertTrue(device("cuda:" + address).memoryUse().peakBytes() > 0);
  }

  @Test
  @EnabledIfEnvironmentVariable(named = SIMULATOR, matches = ".+")
  void pinnedMemoryFitsTheOverhead() throws Declined {
    table("wide", "select id, xxhash64(id) as a, xxhash64(-id) as b from range(0, 800000, 1, 2)");
    restart(Map.of(Settings.DEVICE, "cuda", "spark.executor.memoryOverhead", "24", "spark.executor.cores", "2"));
    set(Settings.AGGREGATES, false);
    assertEquals(0, compare("select max(a), min(b) from wide").fallbacks());
    long pinned = device("cuda").memoryUse().pinnedBytes();
    assertTrue(pinned > 0 && pinned <= 12 << 20, () -> pinned + " bytes");
  }

  @Test
  @EnabledIfEnvironmentVariable(named = SIMULATOR, matches = ".+")
  void executorsThatShareACardShareItsMemory() throws Exception {
    sharers = (int) (Device.list().get(0).memoryBytes().orElseThrow() >> 18);
    restart(Map.of(Settings.DEVICE, "cuda"));
    table("keys", "select xxhash64(id) as k from range(0, 40000, 1, 2)");
    assertRuns("select count(*) from (select distinct k from keys)");
    assertTrue(device("cuda").memoryUse().totalSpilledBytes() > 0);
    assertEquals(List.of(1, 2, 2, 1),
        Stream.of("ax", "ay", "ax", "bx")
            .map(it -> Gpus.report(it.substring(0, 1), it.substring(1), Long.MAX_VALUE))
            .toList());
  }

  @Test
  @Tag("sample")
  void theWrongJarSaysWhichIsNeeded() {
    boolean isOlder = !IS_SPARK_4;
    String message = assertThrows(IllegalStateException.class,
        () -> Line.check(isOlder ? "4.0.0" : "3.5.1", isOlder ? "2.13.16" : "2.12.18")).getMessage();
    assertTrue(message.endsWith("needs the jar " + (isOlder ? "plinth-spark" : "plinth-spark3")), message);
    assertTrue(assertThrows(IllegalStateException.class, () -> Line.check("3.4.4", "2.12.17")).getMessage()
        .contains("has no jar"));
  }

  @Test
  void withNoUsableGpuThePlanIsSparks() {
    restart(Map.of(Settings.DEVICE, "auto"), "99");
    assertStays(QUERY, "there is no usable GPU");
  }

  @Test
  void anExecutorThatLacksItsGpuRunsThePlanOnTheCpu() {
    set(ADAPTIVE, false);
    Dataset<Row> planned = spark.sql(QUERY);
    planned.queryExecution().executedPlan();
    List<String> wanted = assertRuns(QUERY).rows();
    restart(Map.of(Settings.DEVICE, "auto"), "99");
    Outcome outcome = Outcome.of(planned);
    assertEquals(wanted, outcome.rows());
    assertEquals(List.of(0L, 4L), List.of(outcome.tasks(), outcome.metric(PlinthAggregateExec.class, "fallbacks")));
  }

  @Test
  void groupsOfFourTimesTheLimitSpill() throws Exception {
    table("long", "select id, concat(repeat('k', 90), id % 90000) as k from range(0, 180000, 1, 1)");
    String query =
        "select sum(hash(k, n, total)) from (select k, count(*) as n, sum(id) as total from long group by k)";
    restart(Map.of(Settings.MEMORY_LIMIT, "2m"));
    assertRuns(query);
    MemoryUse use = device("cpu").memoryUse();
    assertTrue(use.peakBytes() <= 2 << 20 && use.totalSpilledBytes() > 0, use::toString);
    awaitFreed(device("cpu"));
  }

  @Test
  void aTaskThatCannotFitAtAllStartsAgainOnTheCpu() throws Exception {
    restart(Map.of(Settings.MEMORY_LIMIT, "16"));
    assertFallsBack(QUERY);
    awaitFreed(device("cpu"));
    awaitFreed(Devices.get().host());
  }

  @Test
  @Tag("sample")
  void aKilledQueryReleasesEverything() throws Exception {
    String choice = System.getenv(SIMULATOR) == null ? "cpu" : "cuda";
    restart(Map.of(Settings.DEVICE, choice, Settings.BATCH_BYTES, "2k"));
    Device device = device(choice);
    int streams = RemoteFileSystem.OPEN_STREAMS.get();
    CompletableFuture<Void> holdsMemory = new CompletableFuture<>();
    RemoteFileSystem.hook = () -> {
      boolean isReading = StackWalker.getInstance()
          .walk(frames -> frames.anyMatch(frame -> frame.getClassName().equals(BatchReader.class.getName())));
      while (isReading && device.memoryUse().liveBytes() > 0 && !TaskContext.get().isInterrupted()) {
        holdsMemory.complete(null);
        LockSupport.parkNanos(1_000_000);
      }
    };
    var query = CompletableFuture.runAsync(() -> spark.sql(QUERY).collect());
    CompletableFuture.anyOf(holdsMemory, query).join();
    spark.sparkContext().cancelAllJobs();
    assertTrue(assertThrows(CompletionException.class, query::join).getMessage().contains("cancelled"));
    await(() -> spark.sparkContext().statusTracker().getExecutorInfos()[0].numRunningTasks() == 0);
    await(() -> RemoteFileSystem.OPEN_STREAMS.get() == streams && device.memoryUse().liveBytes() == 0);
    assertRuns("select count(*) from remote");
  }

  @Test
  void failedQueriesAndManySmallOnesLeaveNothing() throws Exception {
    String choice = System.getenv(SIMULATOR) == null ? "cpu" : "cuda";
    String join = "select sum(a.id %s b.k) from mixed a join (select distinct k from mixed) b using (k) where id < 9";
    for (String threshold : List.of("10m", "-1")) {
      restart(Map.of(Settings.DEVICE, choice));
      set(BROADCAST_BYTES, threshold);
      assertWhole(join.formatted("+"));
      assertEquals("failed", assertSameOutcome(join.formatted("/")).get(0));
      awaitFreed(device(choice));
      assertTrue(device(choice).memoryUse().pinnedBytes() < 2 << 20, "it keeps only a little for the next copies");
    }
    restart(Map.of());
    set(ADAPTIVE, false);
    for (int query = 0; query < (System.getenv(FULL) == null ? 20 : 1000); query++) {
      assertEquals(5, spark.sql("select distinct k from mixed").collectAsList().size());
    }
    awaitFreed(device("cpu"));
  }

  @Test
  void aFailedReadDropsNoRow() {
    set("spark.sql.files.ignoreCorruptFiles", true);
    List<String> whole = assertRuns(QUERY).rows();
    AtomicBoolean hasFailed = new AtomicBoolean();
    RemoteFileSystem.hook = () -> {
      if (!hasFailed.getAndSet(true)) {
        throw new IOException("the connection was reset");
      }
    };
    Outcome outcome = Outcome.of(spark.sql(QUERY));
    assertEquals(whole, outcome.rows());
    assertEquals(1, outcome.fallbacks());
  }

  @Test
  @Tag("sample")
  void aLoneTaskReadsOnSeveralThreadsAsItself() throws IOException {
    String columns = AggregateTest.each("xxhash64(id, %1$s) as c%1$s", "1 2 3 4");
    String folder = append(newFolder(), "select " + columns + " from range(0, 150000, 1, 1)");
    spark.read().parquet("hdfs:" + folder).createOrReplaceTempView("heavy");
    set("spark.sql.files.minPartitionNum", 1);
    String query = "select min(c1), min(c2), min(c3), min(c4) from heavy";
    assertRuns(query);
    Set<String> threads = ConcurrentHashMap.newKeySet();
    Set<String> identities = ConcurrentHashMap.newKeySet();
    RemoteFileSystem.hook = () -> {
      threads.add(Thread.currentThread().getName());
      identities.add(UserGroupInformation.getCurrentUser() + " in " + TaskContext.get().taskAttemptId());
    };
    assertEquals(1, Outcome.of(spark.sql(query)).scanMetric("tasks"));
    assertTrue(threads.contains("plinth-read"), threads::toString);
    assertEquals(1, identities.size(), identities::toString);
  }
}
