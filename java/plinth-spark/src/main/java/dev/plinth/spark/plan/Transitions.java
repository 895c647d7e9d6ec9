package dev.plinth.spark.plan;

import dev.plinth.spark.base.Scala;
import java.util.List;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.execution.ColumnarToRowExec;
import org.apache.spark.sql.execution.ProjectExec;
import org.apache.spark.sql.execution.RowToColumnarExec;
import org.apache.spark.sql.execution.SparkPlan;

/** Takes out the transitions that Spark puts under Plinth's operators, which take rows and batches alike. */
public final class Transitions extends Rule<SparkPlan> {
  @Override
  public SparkPlan apply(SparkPlan plan) {
    if (plan instanceof ColumnarToRowExec && isPlinthsStage(plan.children().head())) {
      // Before Spark 4.1 this asserts that its child has batches, which the canonical form of a stage does not.
      SparkPlan stage = plan.children().head();
      return new ColumnarToRowExec(
          new PlinthProjectExec(new ProjectExec(Scala.seq(List.copyOf(Scala.list(stage.output()))), stage)));
    }
    boolean isPlinths = Operators.isPlinths(plan);
    return plan.mapChildren(child -> apply(isPlinths && isNeedless(child) ? child.children().head() : child));
  }

  private static boolean isPlinthsStage(SparkPlan plan) {
    return !Operators.isPlinths(plan) && Operators.givesDeviceRows(plan);
  }

  private static boolean isNeedless(SparkPlan plan) {
    return plan instanceof RowToColumnarExec
        || plan instanceof ColumnarToRowExec && Operators.givesDeviceRows(plan.children().head());
  }
}
