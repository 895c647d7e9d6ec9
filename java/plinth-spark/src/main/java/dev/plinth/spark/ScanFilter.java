package dev.plinth.spark;

import dev.plinth.Expr;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.BasePredicate;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.IsNotNull;
import org.apache.spark.sql.catalyst.expressions.Predicate$;
import org.apache.spark.sql.execution.FileSourceScanExec;
import org.apache.spark.sql.execution.FilterExec;
import org.apache.spark.sql.execution.SparkPlan;

/**
 * The conditions that a scan applies on the device, so that only passing rows come to the host. None can fail, so
 * Plinth and Spark agree on which rows pass. Spark's own filter still follows the scan.
 *
 * <p>Some things depend on every row that reaches them: a term that may fail or is not deterministic, and a stream's
 * count of its input. No condition is moved ahead of those. Where Spark's own reader does skip rows by a later
 * condition, only that reader knows which, so the scan stays with it.
 */
record ScanFilter(ScanColumns columns, List<Expression> conditions) implements Serializable {
  static final ScanFilter NONE = new ScanFilter(null, List.of());

  /** @param consumer the operator that takes the scan's rows */
  static ScanFilter of(FileSourceScanExec scan, SparkPlan consumer) throws Declined {
    ScanColumns columns = ScanColumns.of(scan);
    boolean isStream = scan.getStream().isDefined();
    Predicate<Expression> mayGoFirst =
        !isStream && consumer instanceof FilterExec filter ? movable(Functions.terms(filter.condition())) : term -> false;
    List<Expression> conditions = new ArrayList<>();
    for (Expression condition : Shims.list(scan.dataFilters())) {
      if (Functions.mayFail(condition)) {
        continue;
      }
      if (mayGoFirst.test(condition)) {
        Translator.prune(columns, List.of(condition)).ifPresent(translated -> conditions.add(condition));
      } else if (Shims.mayPushDown(condition)) {
        String witness = isStream ? "the stream's count of rows" : "a term that may fail or is not deterministic";
        throw new Declined(witness + " depends on which rows Spark skips by " + condition);
      }
    }
    return new ScanFilter(columns, conditions);
  }

  /**
   * Tells the terms that Spark tests before the first that may fail. Its generated code puts off a column's test for
   * null until another term uses the column.
   */
  private static Predicate<Expression> movable(List<Expression> terms) {
    List<Expression> before = terms.stream().takeWhile(term -> !Functions.mayFail(term)).toList();
    if (before.size() == terms.size()) {
      return term -> true;
    }
    Set<Expression> used = new HashSet<>();
    terms.stream()
        .limit(before.size() + 1)
        .filter(term -> !(term instanceof IsNotNull))
        .forEach(term -> Shims.items(term.references()).forEach(column -> used.add(column.canonicalized())));
    Set<Expression> tested = before.stream()
        .filter(term -> !(term instanceof IsNotNull test) || used.contains(test.child().canonicalized()))
        .map(Expression::canonicalized)
        .collect(Collectors.toSet());
    return term -> tested.contains(term.canonicalized());
  }

  Optional<Expr> forPlinth() throws Declined {
    return conditions.isEmpty() ? Optional.empty() : Translator.prune(columns, conditions);
  }

  /** There must be a condition. */
  BasePredicate forSpark() {
    Expression all = conditions.stream().reduce(And::new).orElseThrow();
    return Predicate$.MODULE$.create(all, Shims.seq(columns.output()));
  }
}
