package dev.plinth.spark.plan;

import dev.plinth.spark.base.Declined;
import dev.plinth.spark.base.Scala;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.SpecifiedWindowFrame;
import org.apache.spark.sql.catalyst.expressions.WindowExpression;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.window.WindowExec;

/** Functions over windows, of rows that are sorted already. */
public final class PlinthWindowExec extends PlinthExec {
  private static final long serialVersionUID = 1;

  PlinthWindowExec(SparkPlan operator) {
    super(operator);
  }

  @Override
  void translate(Fragment to) throws Declined {
    WindowExec window = (WindowExec) operator();
    List<Attribute> kept = to.take(children().head());
    Windows windows = new Windows(to, kept, Scala.list(window.partitionSpec()), Scala.list(window.orderSpec()));
    List<Attribute> columns = new ArrayList<>(kept);
    List<Expression> values = new ArrayList<>(kept);
    for (NamedExpression each : Scala.list(window.windowExpression())) {
      columns.add(each.toAttribute());
      values.add(overResults((Expression) each, windows));
    }
    windows.finish();
    to.project(columns, values);
  }

  private static Expression overResults(Expression expression, Windows windows) throws Declined {
    if (expression instanceof WindowExpression) {
      WindowExpression call = (WindowExpression) expression;
      return windows.add(call.windowFunction(), (SpecifiedWindowFrame) call.windowSpec().frameSpecification());
    }
    List<Expression> children = new ArrayList<>();
    for (Expression child : Scala.list(expression.children())) {
      children.add(overResults(child, windows));
    }
    return children.isEmpty() ? expression : expression.withNewChildren(Scala.seq(children));
  }
}
