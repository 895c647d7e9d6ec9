package dev.plinth.spark.scan;

import dev.plinth.spark.base.Settings;
import dev.plinth.spark.base.Shims;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.execution.FilterExec;
import org.apache.spark.sql.execution.ProjectExec;
import org.apache.spark.sql.execution.RDDScanExec;
import org.apache.spark.sql.execution.SparkPlan;
import scala.Option;

/**
 * Has the queries by which Delta chooses a scan's files run in one wave of tasks. They filter its cached log, which has
 * 50 partitions however small it is, and starting those tasks takes longer than a GPU takes over the files.
 */
public final class DeltaListings extends Rule<SparkPlan> {
  private static final String LOG = "Delta Table State";
  private static final String PARTITIONS = "spark.databricks.delta.snapshotPartitions";

  @Override
  public SparkPlan apply(SparkPlan plan) {
    if (plan instanceof ProjectExec || plan instanceof FilterExec) {
      return plan.mapChildren(this::apply);
    }
    boolean isLog = plan instanceof RDDScanExec && String.valueOf(((RDDScanExec) plan).rdd().name()).startsWith(LOG);
    return isLog && Settings.enabled(conf()) && !conf().contains(PARTITIONS) ? inOneWave((RDDScanExec) plan) : plan;
  }

  private static SparkPlan inOneWave(RDDScanExec scan) {
    int wave = scan.sparkContext().defaultParallelism();
    var joined = scan.rdd().coalesce(wave, false, Option.empty(), null).setName(scan.rdd().name());
    return Shims.replacing(scan, scan.rdd(), joined);
  }
}
