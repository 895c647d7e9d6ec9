package org.apache.spark.sql.execution.datasources;

import org.apache.spark.sql.catalyst.catalog.BucketSpec;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.execution.SparkPlan;
import scala.Option;
import scala.collection.immutable.IndexedSeq;
import scala.collection.immutable.Map;
import scala.collection.immutable.Seq;

/** What javac is shown of Spark's class, and is never compiled, for the same reason as {@code Exchange}. */
@SuppressWarnings("serial")
public class WriteFilesExec extends SparkPlan {
  public WriteFilesExec(SparkPlan child, FileFormat format, Seq<Attribute> partitionColumns, Option<BucketSpec> buckets,
      Map<String, String> options, Map<String, String> staticPartitions) {}

  public native SparkPlan child();

  public native FileFormat fileFormat();

  public native Seq<Attribute> partitionColumns();

  public native Option<BucketSpec> bucketSpec();

  public native Map<String, String> options();

  public native Map<String, String> staticPartitions();

  public native WriteFilesExec withNewChildInternal(SparkPlan child);

  @Override
  public final native SparkPlan withNewChildrenInternal(IndexedSeq<SparkPlan> children);

  @Override
  public final native Seq<SparkPlan> children();

  @Override
  public native Seq<Attribute> output();

  @Override
  public native org.apache.spark.rdd.RDD<org.apache.spark.sql.catalyst.InternalRow> doExecute();

  @Override
  public native int productArity();

  @Override
  public native Object productElement(int index);

  @Override
  public native boolean canEqual(Object other);
}
