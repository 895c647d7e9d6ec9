package org.apache.spark.sql.execution.exchange;

import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.UnaryExecNode;
import scala.collection.immutable.IndexedSeq;
import scala.collection.immutable.Seq;

/**
 * What javac is shown of Spark's class, and is never compiled. The real one has final methods whose erased types javac
 * takes for an error in every subclass.
 */
@SuppressWarnings("serial")
public abstract class Exchange extends SparkPlan implements UnaryExecNode {
  @Override
  public final native SparkPlan withNewChildrenInternal(IndexedSeq<SparkPlan> children);

  @Override
  public final native Seq<SparkPlan> children();

  @Override
  public native Seq<Attribute> output();
}
