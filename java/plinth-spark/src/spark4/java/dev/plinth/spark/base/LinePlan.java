package dev.plinth.spark.base;

import java.util.List;
import org.apache.spark.sql.execution.SparkPlan;
import scala.collection.immutable.IndexedSeq;

/** An operator, with the methods whose signatures differ among the lines of Spark. These are those of Spark 4. */
public abstract class LinePlan extends SparkPlan {
  private static final long serialVersionUID = 1;

  protected abstract SparkPlan over(List<SparkPlan> children);

  @Override
  public SparkPlan withNewChildrenInternal(IndexedSeq<SparkPlan> children) {
    return over(Scala.list(children));
  }
}
