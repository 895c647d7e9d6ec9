package dev.plinth.spark.plan;

import static java.util.stream.Collectors.toList;

import dev.plinth.spark.base.Declined;
import dev.plinth.spark.base.Scala;
import dev.plinth.spark.exec.Evaluation;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.execution.ExpandExec;
import org.apache.spark.sql.execution.SparkPlan;

/** Several projections of each row, for grouping sets and for several distinct aggregates. */
public final class PlinthExpandExec extends PlinthExec {
  private static final long serialVersionUID = 1;

  PlinthExpandExec(SparkPlan operator) {
    super(operator);
  }

  @Override
  void translate(Fragment to) throws Declined {
    to.take(children().head());
    to.loseOrder();
    List<Attribute> columns = Scala.list(output());
    List<List<Integer>> projections = new ArrayList<>();
    for (var projection : Scala.list(((ExpandExec) operator()).projections())) {
      List<Integer> places = new ArrayList<>();
      for (Expression value : Scala.list(projection)) {
        places.add(to.expression(value));
      }
      projections.add(places);
    }
    to.add("expand",
        Map.of("names", columns.stream().map(Evaluation::nameOf).collect(toList()), "projections", projections));
  }
}
