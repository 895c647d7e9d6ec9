package dev.plinth.spark.plan;

import dev.plinth.spark.base.Declined;
import dev.plinth.spark.base.Scala;
import dev.plinth.spark.expr.Failures;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.execution.CodegenSupport;
import org.apache.spark.sql.execution.LimitExec;
import org.apache.spark.sql.execution.ProjectExec;
import org.apache.spark.sql.execution.SortExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.UnionExec;
import org.apache.spark.sql.execution.aggregate.BaseAggregateExec;

/** A projection. */
public final class PlinthProjectExec extends PlinthExec {
  private static final long serialVersionUID = 1;

  PlinthProjectExec(SparkPlan operator) {
    super(operator);
  }

  /**
   * Spark's generated code puts off a projection's values until its consumer needs them, which it may never do. Neither
   * operator can be Plinth's if that could spare a row from an error.
   */
  static void checkIsEager(SparkPlan operator, SparkPlan consumer) throws Declined {
    boolean takesEveryValue = !(consumer instanceof CodegenSupport)
        || consumer instanceof BaseAggregateExec
        || consumer instanceof SortExec
        || consumer instanceof LimitExec
        || consumer instanceof UnionExec;
    if (!(operator instanceof ProjectExec) || takesEveryValue) {
      return;
    }
    for (NamedExpression value : Scala.list(((ProjectExec) operator).projectList())) {
      // A consumer names some that it wants beforehand, such as a join's keys.
      boolean isEager = ((CodegenSupport) consumer).usedInputs().contains(value);
      if (!isEager && Failures.mayFail((Expression) value)) {
        throw new Declined(value + " may fail, and Spark computes it only where " + consumer.nodeName() + " needs it");
      }
    }
  }

  @Override
  PlinthExec running(SparkPlan other) {
    return new PlinthProjectExec(other);
  }

  @Override
  void translate(Fragment to) throws Declined {
    to.take(children().head());
    List<Expression> values = new ArrayList<>();
    Scala.list(((ProjectExec) operator()).projectList()).forEach(value -> values.add((Expression) value));
    to.project(Scala.list(output()), values);
  }
}
