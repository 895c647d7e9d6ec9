package dev.plinth.spark;

import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.SortOrder;
import org.apache.spark.sql.execution.FileSourceScanExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.metric.SQLMetric;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import scala.collection.immutable.IndexedSeq;
import scala.collection.immutable.Map;
import scala.collection.immutable.Seq;

/** Marks its child as a scan that Plinth reads, and shows the metrics of that, for which a scan has no room. */
public final class PlinthScanExec extends WrapperExec {
  private static final long serialVersionUID = 1;

  public PlinthScanExec(SparkPlan child) {
    super(child);
  }

  /** A scan's relation stays on the driver, and another rule may have replaced the scan. */
  @Override
  public Map<String, SQLMetric> metrics() {
    if (child() instanceof FileSourceScanExec scan
        && scan.relation() != null
        && scan.relation().fileFormat() instanceof PlinthParquetFormat format) {
      return Shims.scalaMap(format.metrics().asMap());
    }
    return super.metrics();
  }

  @Override
  public RDD<InternalRow> doExecute() {
    return child().execute();
  }

  @Override
  public RDD<ColumnarBatch> doExecuteColumnar() {
    return child().executeColumnar();
  }

  @Override
  public boolean supportsColumnar() {
    return child().supportsColumnar();
  }

  @Override
  public Seq<SortOrder> outputOrdering() {
    return child().outputOrdering();
  }

  @Override
  public SparkPlan withNewChildrenInternal(IndexedSeq<SparkPlan> children) {
    return new PlinthScanExec(children.head());
  }
}
