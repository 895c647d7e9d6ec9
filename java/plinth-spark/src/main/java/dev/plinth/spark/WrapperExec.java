package dev.plinth.spark;

import java.util.List;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.plans.physical.Partitioning;
import org.apache.spark.sql.execution.SparkPlan;
import scala.collection.immutable.Seq;

/**
 * An operator that gives the rows of its one child, with the methods that Scala would write for a case class. Spark
 * copies it by reflection, so a subclass is public and has a public constructor that takes the child.
 */
abstract class WrapperExec extends SparkPlan {
  private static final long serialVersionUID = 1;

  private final SparkPlan child;

  WrapperExec(SparkPlan child) {
    this.child = child;
  }

  SparkPlan child() {
    return child;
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
  public Seq<SparkPlan> children() {
    return Shims.seq(List.of(child));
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
    return getClass().isInstance(other);
  }

  @Override
  public boolean equals(Object other) {
    return canEqual(other) && child.equals(((WrapperExec) other).child);
  }

  @Override
  public int hashCode() {
    return 31 * child.hashCode() + nodeName().hashCode();
  }
}
