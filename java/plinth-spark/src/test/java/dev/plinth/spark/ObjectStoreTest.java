package dev.plinth.spark;

import static java.util.stream.Collectors.joining;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.plinth.spark.LoopbackStore.Fault;
import dev.plinth.spark.base.Settings;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.LongFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Scans through Hadoop's real client for S3. */
@Tag("store")
@Timeout(120)
@ParameterizedClass
@ValueSource(strings = {"classic", "analytics"})
class ObjectStoreTest extends ScanDifferential {
  private static final String ALL = "select sum(hash(*)), count(*) from stored";

  private static LoopbackStore store;
  private static String name;

  /** The client's kind of stream, and the bucket that is read with it. */
  @Parameter
  String kind;

  /** One file of 80 MB, in one row group. */
  @BeforeAll
  static void serve() throws IOException {
    String columns = IntStream.range(0, 9).mapToObj(at -> "xxhash64(id, " + at + ") as c" + at).collect(joining(", "));
    String folder = append(newFolder(), "select id, " + columns + " from range(0, 1050000, 1, 1)");
    store = new LoopbackStore(Path.of(folder));
    Map.of("endpoint", store.endpoint(), "endpoint.region", "nowhere-1", "path.style.access", "true",
        "aws.credentials.provider", "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider", "access.key", "made-up",
        "secret.key", "made-up", "retry.limit", "2", "retry.interval", "10ms", "retry.throttle.interval", "10ms",
        "retry.throttle.limit", "2")
        .forEach((key, value) -> spark.sparkContext().hadoopConfiguration().set("fs.s3a." + key, value));
    name = new File(folder).list((parent, file) -> file.endsWith(".parquet"))[0];
  }

  @AfterAll
  static void stop() {
    store.close();
  }

  @BeforeEach
  void mend() {
    set(Settings.AGGREGATES, true);
    spoil(offset -> Fault.NONE);
    spark.sparkContext().hadoopConfiguration().set("fs.s3a.bucket." + kind + ".input.stream.type", kind);
    spark.read().parquet("s3a://" + kind + "/" + name).createOrReplaceTempView("stored");
  }

  private static void spoil(LongFunction<Fault> faults) {
    store.version.incrementAndGet();
    store.faults = faults;
  }

  private static int requestsOf(String query) {
    store.version.incrementAndGet();
    store.requests.set(0);
    spark.sql(query).collect();
    return store.requests.get();
  }

  private static long millisOf(String query) {
    long start = System.nanoTime();
    requestsOf(query);
    return TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - start);
  }

  @ParameterizedTest
  @ValueSource(strings =
      {ALL, "select max(c2), max(c7) from stored", "select sum(hash(*)) from stored where id between 5000 and 6000"})
  void aScanMakesAtMostTwiceSparksRequests(String query) {
    assertRuns(query);
    int sparks = onPlainSpark(() -> requestsOf(query));
    int own = requestsOf(query);
    System.out.printf("%s, %s: %d requests, and Spark %d%n", kind, query, own, sparks);
    assertTrue(own <= 2 * sparks, own + " against " + sparks);
  }

  /** They take turns, and the best run of each counts. */
  @Test
  void aScanIsNoSlower() {
    long sparks = Long.MAX_VALUE;
    long own = Long.MAX_VALUE;
    for (int run = 0; run < 15; run++) {
      sparks = Math.min(sparks, onPlainSpark(() -> millisOf(ALL)));
      own = Math.min(own, millisOf(ALL));
    }
    System.out.printf("%s: %d ms, and Spark %d%n", kind, own, sparks);
    assertTrue(own <= sparks, own + " against " + sparks);
  }

  @Test
  @EnabledIfEnvironmentVariable(named = SIMULATOR, matches = ".+")
  void aGpuMakesAsFewRequests() {
    String query = "select max(c2), max(c3), max(c7) from stored where id < 100000 and c0 > 0";
    int onCpu = requestsOf(query);
    restart(Map.of(Settings.DEVICE, "cuda"));
    assertRuns(query);
    assertEquals(onCpu, requestsOf(query));
  }

  @ParameterizedTest
  @EnumSource(mode = EnumSource.Mode.EXCLUDE, names = "NONE")
  void aSpoiltReplyIsTriedAgainOrFailsTheTask(Fault fault) {
    List<String> wanted = assertRuns(ALL).rows();
    AtomicInteger reads = new AtomicInteger();
    spoil(offset -> reads.incrementAndGet() % 5 == 3 && reads.get() < 10 ? fault : Fault.NONE);
    assertEquals(wanted, Outcome.of(spark.sql(ALL)).rows());
    assertTrue(reads.get() >= 5);

    spoil(offset -> offset > 30_000_000 && offset < 50_000_000 ? fault : Fault.NONE);
    Answer answer = Answer.of(spark, ALL);
    spoil(offset -> Fault.NONE);
    assertTrue(!answer.errors().isEmpty() || answer.equals(Answer.of(spark, ALL)), answer::toString);
  }
}
