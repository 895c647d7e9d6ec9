package dev.plinth.spark;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.plinth.spark.base.Settings;
import org.junit.jupiter.api.BeforeEach;

/** Comparisons with plain Spark in which Plinth has the scans. */
abstract class ScanDifferential extends Differential {
  static final String BATCH_ROWS = "spark.sql.parquet.columnarReaderBatchSize";

  @BeforeEach
  void turnScansOn() {
    set(Settings.AGGREGATES, false);
  }

  /** Plinth reads every split, and the query gives Spark's answer. */
  static Outcome assertScans(String query) {
    Outcome outcome = compare(query);
    assertTrue(outcome.scanMetric("tasks") > 0, () -> "Plinth ran no task of " + query + "\n" + outcome.reasons());
    assertEquals(0, outcome.scanMetric("fallbacks"), query);
    return outcome;
  }

  /** Plinth has the scan, and leaves at least a part of a split to Spark. */
  static Outcome assertScanFallsBack(String query) {
    Outcome outcome = compare(query);
    assertTrue(outcome.scanMetric("fallbacks") > 0, () -> "no task fell back in " + query + "\n" + outcome.reasons());
    return outcome;
  }

  static void define(String name, String schema, String folder) {
    spark.read().schema(schema).parquet(folder).createOrReplaceTempView(name);
  }
}
