package dev.plinth.spark.plan;

import dev.plinth.spark.base.Declined;
import dev.plinth.spark.exec.Blooms;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.BloomFilterMightContain;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.XxHash64;
import org.apache.spark.sql.execution.FilterExec;
import org.apache.spark.sql.execution.SparkPlan;

/** A filter. */
public final class PlinthFilterExec extends PlinthExec {
  private static final long serialVersionUID = 1;

  PlinthFilterExec(SparkPlan operator) {
    super(operator);
  }

  /** A term that Spark must compute starts a new filter, so that it sees only the rows that have passed the others. */
  @Override
  void translate(Fragment to) throws Declined {
    List<Attribute> columns = to.take(children().head());
    List<Expression> terms = FilterTerms.of((FilterExec) operator());
    int start = 0;
    for (int end = 1; end <= terms.size(); end++) {
      if (end == terms.size() || !to.hasAllOf(terms.get(end)) || !to.hasAllOf(terms.get(end - 1))) {
        Expression condition = FilterTerms.joined(terms.subList(start, end));
        boolean probes = condition instanceof BloomFilterMightContain
            && ((BloomFilterMightContain) condition).right() instanceof XxHash64;
        int test = probes ? probe(to, (BloomFilterMightContain) condition, columns) : to.expression(condition);
        to.add("filter", Map.of("condition", test));
        start = end;
      }
    }
  }

  /** The place of the test of a runtime Bloom filter. The filter of no rows is null. */
  private static int probe(Fragment to, BloomFilterMightContain test, List<Attribute> kept) throws Declined {
    List<String> hashes = to.columnsOf(List.of(test.right()), kept);
    byte[] filter = (byte[]) to.withSubqueries(test.left()).eval(null);
    if (filter == null) {
      return to.expression(Literal.FalseLiteral());
    }
    String found = to.newName();
    to.add("call_out", Map.of("arguments", hashes, "results", List.of(List.of(found, "boolean"))));
    to.addSource(Blooms.probe(filter));
    return to.column(found);
  }
}
