package dev.plinth.spark;

import org.apache.spark.Partition;
import org.apache.spark.TaskContext;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.execution.datasources.FilePartition;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import scala.collection.Iterator;

/** The partitions of Spark's own partial aggregate, each computed by Plinth if it can be, and otherwise by Spark. */
final class AggregateRdd extends RDD<InternalRow> {
  private static final long serialVersionUID = 1;
  private static final Logger LOG = LoggerFactory.getLogger(AggregateRdd.class);

  private final RDD<InternalRow> bySpark;
  private final ReadSpec spec;
  private final Query query;
  private final Metrics metrics;

  AggregateRdd(RDD<InternalRow> bySpark, ReadSpec spec, Query query, Metrics metrics) {
    super(bySpark, bySpark.elementClassTag());
    this.bySpark = bySpark;
    this.spec = spec;
    this.query = query;
    this.metrics = metrics;
  }

  @Override
  public Partition[] getPartitions() {
    return bySpark.partitions();
  }

  @Override
  public Iterator<InternalRow> compute(Partition partition, TaskContext context) {
    try {
      if (!(partition instanceof FilePartition splits)) {
        throw new Declined("its partition is not a list of splits");
      }
      var rows = AggregateTask.run(DeviceTask.start(context, metrics), spec, query, splits.files());
      metrics.tasks().add(1);
      return Shims.iterator(rows);
    } catch (Declined why) {
      metrics.fallbacks().add(1);
      LOG.info("Task {} falls back to Spark: {}", context.taskAttemptId(), why.getMessage());
      return bySpark.iterator(partition, context);
    }
  }
}
