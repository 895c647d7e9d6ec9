package dev.plinth.spark.plan;

import static java.util.stream.Collectors.toList;

import dev.plinth.spark.base.Declined;
import dev.plinth.spark.base.Scala;
import dev.plinth.spark.expr.Failures;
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

  /** A value that nothing uses is left out, unless it may fail. */
  @Override
  List<Expression> computedFor(Fragment to) {
    return Scala.list(((ProjectExec) operator()).projectList()).stream()
        .filter(value -> to.uses(value.toAttribute()) || Failures.mayFail((Expression) value))
        .map(Expression.class::cast)
        .collect(toList());
  }

  @Override
  void translate(Fragment to) throws Declined {
    List<Expression> values = computedFor(to);
    to.take(children().head());
    to.project(values.stream().map(value -> ((NamedExpression) value).toAttribute()).collect(toList()), values);
  }
}
