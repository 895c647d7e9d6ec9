package dev.plinth.spark;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import org.junit.jupiter.api.BeforeEach;

/** Comparisons with plain Spark in which Plinth has the scans. */
abstract class ScanDifferential extends Differential {
  static final String BATCH_ROWS = "spark.sql.parquet.columnarReaderBatchSize";
  static final String WHOLE_STAGE = "spark.sql.codegen.wholeStage";

  @BeforeEach
  void turnScansOn() {
    set(Settings.SCANS, true);
    set(Settings.AGGREGATES, false);
  }

  static long scanMetric(Outcome outcome, String name) {
    var scans = Shims.operators(outcome.plan()).stream().filter(PlinthScanExec.class::isInstance);
    return scans.mapToLong(scan -> scan.longMetric(name).value()).sum();
  }

  /** Plinth reads every split, and the query gives Spark's answer. */
  static Outcome assertScans(String query) {
    Outcome outcome = compare(query);
    assertTrue(scanMetric(outcome, "tasks") > 0, () -> "Plinth ran no task of " + query + "\n" + outcome.reasons());
    assertEquals(0, scanMetric(outcome, "fallbacks"), query);
    return outcome;
  }

  /** Plinth has the scan, and leaves at least a part of a split to Spark. */
  static Outcome assertScanFallsBack(String query) {
    Outcome outcome = compare(query);
    assertTrue(scanMetric(outcome, "fallbacks") > 0, () -> "no task fell back in " + query + "\n" + outcome.reasons());
    return outcome;
  }

  static void define(String name, String schema, String folder) {
    spark.read().schema(schema).parquet(folder).createOrReplaceTempView(name);
  }
}
