package dev.plinth.spark.plan;

import static java.util.stream.Collectors.partitioningBy;
import static java.util.stream.Collectors.toSet;

import dev.plinth.spark.base.Scala;
import dev.plinth.spark.expr.Failures;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Coalesce;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.IsNotNull;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.codegen.CodegenFallback;
import org.apache.spark.sql.execution.FilterExec;
import org.apache.spark.sql.execution.WholeStageCodegenExec;
import org.apache.spark.sql.internal.SQLConf;

/** The terms of a filter, in the order in which Spark tests them. It stops at the first that is not true. */
final class FilterTerms {
  private FilterTerms() {}

  /** Where Spark interprets a condition that may fail, a null does not stop it, so that is all one term. */
  static List<Expression> of(FilterExec filter) {
    List<Expression> terms = Scala.list(filter.splitConjunctivePredicates(filter.condition()));
    if (!Failures.mayFail(filter.condition())) {
      return terms;
    }
    return isGenerated(filter) ? withNullTestsPutOff(filter, terms) : List.of(filter.condition());
  }

  /** One condition that computes just what testing some terms in turn does. */
  static Expression joined(List<Expression> terms) {
    int lastFallible = IntStream.range(0, terms.size()).filter(at -> Failures.mayFail(terms.get(at))).max().orElse(0);
    Expression all = null;
    for (int index = 0; index < terms.size(); index++) {
      Expression term = terms.get(index);
      if (index < lastFallible && term.nullable()) {
        term = new Coalesce(Scala.seq(List.of(term, Literal.FalseLiteral())));
      }
      all = all == null ? term : new And(all, term);
    }
    return all;
  }

  private static boolean isGenerated(FilterExec filter) {
    SQLConf conf = filter.conf();
    return conf.wholeStageEnabled()
        && !WholeStageCodegenExec.isTooManyFields(conf, filter.schema())
        && filter.condition().find(part -> part instanceof CodegenFallback && !part.children().isEmpty()).isEmpty();
  }

  /** Generated code tests a column for null just before the first other term that uses it, or else at the end. */
  private static List<Expression> withNullTestsPutOff(FilterExec filter, List<Expression> terms) {
    Map<Boolean, List<Expression>> areNullTests = terms.stream().collect(
        partitioningBy(term -> term instanceof IsNotNull && filter.isNullIntolerant(((IsNotNull) term).child())));
    Set<ExprId> untested = new HashSet<>();
    areNullTests.get(true).forEach(
        test -> Scala.list(test.references().toSeq()).forEach(it -> untested.add(it.exprId())));
    List<Expression> ordered = new ArrayList<>();
    for (Expression term : areNullTests.get(false)) {
      for (Attribute column : Scala.list(term.references().toSeq())) {
        if (untested.remove(column.exprId())) {
          ordered.add(new IsNotNull(column));
        }
      }
      ordered.add(term);
    }
    Set<Expression> tested = ordered.stream().map(Expression::canonicalized).collect(toSet());
    areNullTests.get(true).stream().filter(test -> !tested.contains(test.canonicalized())).forEach(ordered::add);
    return ordered;
  }
}
