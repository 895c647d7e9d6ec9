package dev.plinth.spark;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.plinth.spark.base.Settings;
import java.util.List;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import org.apache.spark.sql.streaming.StreamingQuery;
import org.apache.spark.sql.streaming.StreamingQueryException;
import org.apache.spark.sql.streaming.StreamingQueryProgress;
import org.apache.spark.sql.streaming.Trigger;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A term that may fail or is not deterministic sees just the rows that it sees in plain Spark. */
class FilterOrderTest extends ScanDifferential {
  @BeforeAll
  static void write() {
    mixed();
    values("zeros", "a, b, c", "(1, 1, 1), (0, 2, null), (1, 9, 1)");
  }

  private static void assertStillFails(String query) {
    assertEquals("failed", assertSameOutcome(query).get(0), query);
  }

  @Test
  @Tag("sample")
  void aSeededRandDrawsForTheSameRows() {
    assertScans("select id from mixed where rand(42) < 0.5 and coalesce(i32, 0) > 0");
    // Spark skips row groups by this one, so they draw no numbers.
    Outcome later = compare("select id from mixed where rand(42) < 0.5 and id > 450");
    assertTrue(later.reasons().contains("not deterministic"), later::reasons);
    Outcome earlier = assertScans("select id from mixed where id > 450 and rand(42) < 0.5");
    assertEquals(749, earlier.scanMetric("numOutputRows"));
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aLaterTermHidesNoError(boolean isGenerated) {
    set(WHOLE_STAGE, isGenerated);
    for (String condition : List.of("assert_true(a > 0) is null and coalesce(b, 0) > 5", "1 / a > 0 and b > 5")) {
      assertStillFails("select * from zeros where " + condition);
    }
    String file = spark.table("zeros").inputFiles()[0];
    assertStillFails("select _metadata from parquet.`" + file + "` where 1 / a > 0 and b > 5");
    // These fail or not by when Spark tests c for null.
    assertSameOutcome("select * from zeros where 1 / a > 0 and c = 1");
    assertSameOutcome("select * from zeros where c is not null and 1 / a > 0");
  }

  @Test
  void rowsThatSparkSkipsRaiseNoError() {
    assertEquals(List.of(), assertScanFallsBack("select * from zeros where 1 / a > 0 and b > 100").rows());
    assertEquals(1, assertScans("select * from zeros where 1 / (a + 1) > 0 and b > 5").rows().size());
  }

  @Test
  void termsBeforeOneThatMayFailRunOnTheDevice() {
    assertEquals(1, assertScans("select * from zeros where b > 5 and 1 / a > 0").scanMetric("numOutputRows"));
  }

  @Test
  void anAggregateHidesNoErrorEither() {
    set(Settings.AGGREGATES, true);
    assertFails("select count(*) from zeros where coalesce(1 / a, b) is not null and b > 5", "DIVIDE_BY_ZERO");
    assertFails(
        "select count(*) from zeros where (select max(id) from range(3)) / a > 0 and b + 1 > 100", "DIVIDE_BY_ZERO");
  }

  private static long inputRows(String condition) {
    try {
      var rows = spark.readStream().schema(spark.table("mixed").schema()).parquet(mixed()).where(condition);
      var writer = rows.writeStream().format("noop").option("checkpointLocation", newFolder());
      StreamingQuery query = writer.trigger(Trigger.AvailableNow()).start();
      query.awaitTermination();
      return Stream.of(query.recentProgress()).mapToLong(StreamingQueryProgress::numInputRows).sum();
    } catch (TimeoutException | StreamingQueryException failure) {
      throw new AssertionError(failure);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"coalesce(k, 0) = 1", "id < 10"})
  void aStreamCountsItsRowsBeforeTheFilter(String condition) {
    long plain = onPlainSpark(() -> inputRows(condition));
    assertTrue(plain > 10);
    assertEquals(plain, inputRows(condition));
  }
}
