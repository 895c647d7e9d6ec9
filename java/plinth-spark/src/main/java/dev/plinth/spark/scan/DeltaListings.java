package dev.plinth.spark.scan;

import dev.plinth.spark.base.Settings;
import dev.plinth.spark.base.Shims;
import java.util.Set;
import org.apache.spark.SparkEnv;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.execution.DeserializeToObjectExec;
import org.apache.spark.sql.execution.FilterExec;
import org.apache.spark.sql.execution.MapElementsExec;
import org.apache.spark.sql.execution.ProjectExec;
import org.apache.spark.sql.execution.RDDScanExec;
import org.apache.spark.sql.execution.SerializeFromObjectExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.storage.RDDBlockId;
import scala.Option;

/**
 * Has the queries by which Delta chooses a scan's files run in one wave of tasks. They filter its cached log, which has
 * 50 partitions however small it is, and starting those tasks takes longer than a GPU takes over the files.
 */
public final class DeltaListings extends Rule<SparkPlan> {
  private static final String LOG = "Delta Table State";
  private static final String PARTITIONS = "spark.databricks.delta.snapshotPartitions";
  private static final long LEAST_TASK_BYTES = 1 << 20;
  private static final Set<Class<?>> ROW_BY_ROW = Set.of(ProjectExec.class, FilterExec.class,
      DeserializeToObjectExec.class, MapElementsExec.class, SerializeFromObjectExec.class);

  @Override
  public SparkPlan apply(SparkPlan plan) {
    if (ROW_BY_ROW.contains(plan.getClass())) {
      return plan.mapChildren(this::apply);
    }
    boolean isLog = plan instanceof RDDScanExec && String.valueOf(((RDDScanExec) plan).rdd().name()).startsWith(LOG);
    return isLog && Settings.enabled(conf()) && !conf().contains(PARTITIONS) ? inOneWave((RDDScanExec) plan) : plan;
  }

  private static SparkPlan inOneWave(RDDScanExec scan) {
    long tasks = Math.min(1 + cachedBytes(scan.rdd()) / LEAST_TASK_BYTES, scan.sparkContext().defaultParallelism());
    var joined = scan.rdd().coalesce((int) tasks, false, Option.empty(), null).setName(scan.rdd().name());
    return Shims.replacing(scan, scan.rdd(), joined);
  }

  /** The log is dealt by hash, so its first partition stands for all. One that is not cached may have any size. */
  private static long cachedBytes(RDD<?> log) {
    var copies = SparkEnv.get().blockManager().master().getBlockStatus(new RDDBlockId(log.id(), 0), false).values();
    if (copies.isEmpty()) {
      return Long.MAX_VALUE;
    }
    return (copies.head().memSize() + copies.head().diskSize()) * log.getNumPartitions();
  }
}
