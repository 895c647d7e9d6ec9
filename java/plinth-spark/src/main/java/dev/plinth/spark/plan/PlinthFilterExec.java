package dev.plinth.spark.plan;

import dev.plinth.spark.base.Declined;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.execution.FilterExec;
import org.apache.spark.sql.execution.SparkPlan;

/** A filter. */
public final class PlinthFilterExec extends PlinthExec {
  private static final long serialVersionUID = 1;

  PlinthFilterExec(SparkPlan operator) {
    super(operator);
  }

  @Override
  PlinthExec running(SparkPlan other) {
    return new PlinthFilterExec(other);
  }

  /** A term that Spark must compute starts a new filter, so that it sees only the rows that have passed the others. */
  @Override
  void translate(Fragment to) throws Declined {
    to.take(children().head());
    List<Expression> terms = FilterTerms.of((FilterExec) operator());
    int start = 0;
    for (int end = 1; end <= terms.size(); end++) {
      if (end == terms.size() || !to.hasAllOf(terms.get(end)) || !to.hasAllOf(terms.get(end - 1))) {
        to.add("filter", Map.of("condition", to.expression(FilterTerms.joined(terms.subList(start, end)))));
        start = end;
      }
    }
  }
}
