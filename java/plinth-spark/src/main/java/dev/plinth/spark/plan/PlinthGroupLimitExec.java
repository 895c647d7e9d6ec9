package dev.plinth.spark.plan;

import dev.plinth.spark.base.Declined;
import dev.plinth.spark.base.Scala;
import java.util.Map;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.LessThanOrEqual;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.window.WindowGroupLimitExec;
import org.apache.spark.sql.types.DataTypes;

/** The rows of each partition of a window that are within some rank. */
public final class PlinthGroupLimitExec extends PlinthExec {
  private static final long serialVersionUID = 1;

  PlinthGroupLimitExec(SparkPlan operator) {
    super(operator);
  }

  @Override
  void translate(Fragment to) throws Declined {
    WindowGroupLimitExec limit = (WindowGroupLimitExec) operator();
    Windows windows =
        new Windows(to, to.take(children().head()), Scala.list(limit.partitionSpec()), Scala.list(limit.orderSpec()));
    Expression rank = windows.add(limit.rankLikeFunction(), null);
    windows.finish();
    Expression isWithin = new LessThanOrEqual(rank, new Literal(limit.limit(), DataTypes.IntegerType));
    to.add("filter", Map.of("condition", to.expression(isWithin)));
  }
}
