package dev.plinth.spark.plan;

import static java.util.stream.Collectors.toList;

import dev.plinth.spark.base.Declined;
import dev.plinth.spark.base.Scala;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.catalyst.expressions.Ascending$;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NullsFirst$;
import org.apache.spark.sql.catalyst.expressions.SortOrder;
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
    sort(to, Scala.list(((SortExec) operator()).sortOrder()), to.take(children().head()), Map.of());
  }

  /** Adds a sort of rows that have the {@code kept} columns. */
  static void sort(Fragment to, List<SortOrder> order, List<Attribute> kept, Map<String, Object> options)
      throws Declined {
    Map<String, Object> details = new HashMap<>(options);
    details.put("keys", to.sortKeys(order, to.columnsOf(valuesOf(order), kept)));
    to.add("sort", details);
  }

  static SortOrder ascending(Expression key) {
    return new SortOrder(key, Ascending$.MODULE$, NullsFirst$.MODULE$, Scala.seq(List.of()));
  }

  static List<Expression> valuesOf(List<SortOrder> order) {
    return order.stream().map(SortOrder::child).collect(toList());
  }
}
