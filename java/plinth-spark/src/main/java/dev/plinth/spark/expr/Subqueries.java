package dev.plinth.spark.expr;

import java.util.function.Function;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GetStructField;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.trees.TreePattern;
import org.apache.spark.sql.execution.ScalarSubquery;

/** A scalar subquery is a constant by the time that tasks run. */
public final class Subqueries {
  private Subqueries() {}

  /** Their operator must have waited for them. */
  public static Expression withResults(Expression expression) {
    return replace(expression, subquery -> subquery.eval(null));
  }

  /** For trying a translation while the query is planned. */
  public static Expression withNulls(Expression expression) {
    return replace(expression, subquery -> null);
  }

  private static Expression replace(Expression expression, Function<Expression, Object> result) {
    // Spark merges subqueries over the same rows into one, which gives a struct.
    if ((expression instanceof GetStructField ? expression.children().head() : expression) instanceof ScalarSubquery) {
      return new Literal(result.apply(expression), expression.dataType());
    }
    boolean hasAny = expression.containsPattern(TreePattern.PLAN_EXPRESSION());
    return hasAny ? expression.mapChildren(child -> replace(child, result)) : expression;
  }
}
