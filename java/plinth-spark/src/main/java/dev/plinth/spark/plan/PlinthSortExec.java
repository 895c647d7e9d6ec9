package dev.plinth.spark.plan;

import dev.plinth.spark.base.Declined;
import dev.plinth.spark.base.Scala;
import java.util.Map;
import org.apache.spark.sql.execution.SortExec;
import org.apache.spark.sql.execution.SparkPlan;

/** A sort of each partition. */
public final class PlinthSortExec extends PlinthExec {
  private static final long serialVersionUID = 1;

  PlinthSortExec(SparkPlan operator) {
    super(operator);
  }

  @Override
  void translate(Fragment to) throws Declined {
    Sorts.add(to, Scala.list(((SortExec) operator()).sortOrder()), to.take(children().head()), Map.of());
  }
}
