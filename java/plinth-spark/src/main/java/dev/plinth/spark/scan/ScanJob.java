package dev.plinth.spark.scan;

import dev.plinth.spark.exec.OperatorMetrics;
import java.io.Serializable;

/**
 * What all the tasks of one scan share. Its columns are those in the files, and then some that are constant in a split.
 */
public final class ScanJob implements Serializable {
  private static final long serialVersionUID = 1;

  final ReadSpec spec;
  final ScanConditions conditions;
  final ScanMetrics metrics;
  final OperatorMetrics operatorMetrics;
  /** Whether something above asks which file a row is from, so that no batch may span two. */
  final boolean namesFiles;

  public ScanJob(
      ReadSpec spec, ScanConditions conditions, boolean namesFiles, ScanMetrics metrics,
      OperatorMetrics operatorMetrics) {
    this.spec = spec;
    this.conditions = conditions;
    this.namesFiles = namesFiles;
    this.metrics = metrics;
    this.operatorMetrics = operatorMetrics;
  }
}
