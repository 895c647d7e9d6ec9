package dev.plinth.spark.plan;

import static java.util.stream.Collectors.toList;

import dev.plinth.spark.base.Declined;
import dev.plinth.spark.base.Scala;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.catalyst.expressions.Ascending$;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NullsFirst$;
import org.apache.spark.sql.catalyst.expressions.SortOrder;

/** Spark's orders in a message, for sorts, windows and partitionings by range. */
final class Sorts {
  private Sorts() {}

  /** Adds a sort of rows that have the {@code kept} columns. */
  static void add(Fragment to, List<SortOrder> order, List<Attribute> kept, Map<String, Object> options)
      throws Declined {
    Map<String, Object> details = new HashMap<>(options);
    details.put("keys", keys(to, order, to.columnsOf(valuesOf(order), kept)));
    to.add("sort", details);
  }

  /** Each key is a column, whether it descends, and whether nulls come first. The columns have these names. */
  static List<Object> keys(Fragment to, List<SortOrder> order, List<String> names) {
    List<Object> keys = new ArrayList<>();
    for (int index = 0; index < order.size(); index++) {
      SortOrder key = order.get(index);
      keys.add(List.of(to.column(names.get(index)), !key.isAscending(), key.nullOrdering() == NullsFirst$.MODULE$));
    }
    return keys;
  }

  static SortOrder ascending(Expression key) {
    return new SortOrder(key, Ascending$.MODULE$, NullsFirst$.MODULE$, Scala.seq(List.of()));
  }

  static List<Expression> valuesOf(List<SortOrder> order) {
    return order.stream().map(SortOrder::child).collect(toList());
  }
}
