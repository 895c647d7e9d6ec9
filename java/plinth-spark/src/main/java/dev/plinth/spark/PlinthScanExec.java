package dev.plinth.spark;

import java.util.List;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.SortOrder;
import org.apache.spark.sql.catalyst.plans.physical.Partitioning;
import org.apache.spark.sql.execution.FileSourceScanExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.metric.SQLMetric;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import scala.collection.immutable.IndexedSeq;
import scala.collection.immutable.Map;
import scala.collection.immutable.Seq;

/** Marks its child as a scan that Plinth reads, and shows the metrics of that, for which a scan has no room. */
public final class PlinthScanExec extends SparkPlan {
  private static final long serialVersionUID = 1;

  private final SparkPlan child;

  /** Spark copies an operator by calling its public constructor with the elements of its product. */
  public PlinthScanExec(SparkPlan child) {
    this.child = child;
  }

  SparkPlan child() {
    return child;
  }

  /** A scan's relation stays on the driver, and another rule may have replaced the scan. */
  @Override
  public Map<String, SQLMetric> metrics() {
    if (child instanceof FileSourceScanExec scan
        && scan.relation() != null
        && scan.relation().fileFormat() instanceof PlinthParquetFormat format) {
      return Shims.scalaMap(format.metrics().asMap());
    }
    return super.metrics();
  }

  @Override
  public RDD<InternalRow> doExecute() {
    return child.execute();
  }

  @Override
  public RDD<ColumnarBatch> doExecuteColumnar() {
    return child.executeColumnar();
  }

  @Override
  public boolean supportsColumnar() {
    return child.supportsColumnar();
  }

  @Override
  public Seq<Attribute> output() {
    return child.output();
  }

  @Override
  public Partitioning outputPartitioning() {
    return child.outputPartitioning();
  }

  @Override
  public Seq<SortOrder> outputOrdering() {
    return child.outputOrdering();
  }

  @Override
  public Seq<SparkPlan> children() {
    return Shims.seq(List.of(child));
  }

  @Override
  public SparkPlan withNewChildrenInternal(IndexedSeq<SparkPlan> children) {
    return new PlinthScanExec(children.head());
  }

  @Override
  public int productArity() {
    return 1;
  }

  @Override
  public Object productElement(int index) {
    return children().apply(index);
  }

  @Override
  public boolean canEqual(Object other) {
    return other instanceof PlinthScanExec;
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof PlinthScanExec that && child.equals(that.child);
  }

  @Override
  public int hashCode() {
    return 31 * child.hashCode() + 2;
  }
}
