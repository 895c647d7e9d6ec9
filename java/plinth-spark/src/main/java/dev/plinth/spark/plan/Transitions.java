package dev.plinth.spark.plan;

import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.execution.ColumnarToRowExec;
import org.apache.spark.sql.execution.RowToColumnarExec;
import org.apache.spark.sql.execution.SparkPlan;

/** Takes out the transitions that Spark puts under Plinth's operators, which take rows and batches alike. */
public final class Transitions extends Rule<SparkPlan> {
  @Override
  public SparkPlan apply(SparkPlan plan) {
    boolean isPlinths = PlinthRule.isPlinths(plan);
    return plan.mapChildren(child -> apply(isPlinths && isNeedless(child) ? child.children().head() : child));
  }

  private static boolean isNeedless(SparkPlan plan) {
    return plan instanceof RowToColumnarExec
        || plan instanceof ColumnarToRowExec && PlinthRule.isPlinths(plan.children().head());
  }
}
