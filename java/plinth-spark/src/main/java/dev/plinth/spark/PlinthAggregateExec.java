package dev.plinth.spark;

import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.execution.FileSourceScanExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.aggregate.BaseAggregateExec;
import org.apache.spark.sql.execution.metric.SQLMetric;
import scala.collection.immutable.IndexedSeq;
import scala.collection.immutable.Map;

/**
 * Gives the rows of its child, a partial aggregate over a Parquet scan, but computes them on a device.
 *
 * <p>The child stays in the plan. It lists, prunes and splits the files, runs the subqueries, and computes the
 * partitions that Plinth declines, so its metrics count only those.
 */
public final class PlinthAggregateExec extends WrapperExec {
  private static final long serialVersionUID = 1;

  private Metrics metrics;

  public PlinthAggregateExec(SparkPlan child) {
    super(child);
  }

  @Override
  public RDD<InternalRow> doExecute() {
    // This also waits for the subqueries, whose results travel in the query's expressions.
    RDD<InternalRow> bySpark = child().execute();
    try {
      if (!(Fusion.unwrap(child()) instanceof BaseAggregateExec aggregate)) {
        throw new Declined("another rule has replaced the aggregate");
      }
      Fusion fusion = Fusion.of(aggregate);
      FileSourceScanExec scan = fusion.scan();
      ReadSpec spec = ReadSpec.of(scan.relation().sparkSession(), scan.requiredSchema(), scan.relation().options());
      return new AggregateRdd(bySpark, spec, fusion.query(), ownMetrics());
    } catch (Declined why) {
      Reasons.note(child(), why);
      return bySpark;
    }
  }

  @Override
  public Map<String, SQLMetric> metrics() {
    return Shims.scalaMap(ownMetrics().asMap());
  }

  private synchronized Metrics ownMetrics() {
    if (metrics == null) {
      metrics = Metrics.create(sparkContext());
    }
    return metrics;
  }

  @Override
  public SparkPlan withNewChildrenInternal(IndexedSeq<SparkPlan> children) {
    return new PlinthAggregateExec(children.head());
  }
}
