package dev.plinth.spark.plan;

import static java.util.stream.Collectors.toList;
import static java.util.stream.Collectors.toSet;

import dev.plinth.spark.base.Declined;
import dev.plinth.spark.base.Shims;
import dev.plinth.spark.expr.Failures;
import dev.plinth.spark.expr.Parts;
import dev.plinth.spark.expr.Subqueries;
import dev.plinth.spark.expr.Translator;
import dev.plinth.spark.scan.ScanConditions;
import dev.plinth.spark.scan.ScannedTable;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.execution.FilterExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.types.StructType;

/**
 * The terms of the filter above a scan that the scan makes use of. That filter still tests them all.
 *
 * <p>A term that may fail or is not deterministic depends on every row that reaches it, so rows are skipped only by the
 * terms before the first of those. Spark's own reader skips some by later terms too. Then a term that is not
 * deterministic leaves the scan to Spark, and one that may fail is a {@linkplain ScanConditions hazard}.
 */
final class ScanFilter implements Serializable {
  private static final long serialVersionUID = 1;

  final List<Expression> skipping;
  final List<Expression> hazard;

  ScanFilter(List<Expression> skipping, List<Expression> hazard) {
    this.skipping = skipping;
    this.hazard = hazard;
  }

  /** @param consumer the operator that takes the scan's rows */
  static ScanFilter of(ScannedTable scan, SparkPlan consumer) throws Declined {
    List<Expression> terms = consumer instanceof FilterExec ? FilterTerms.of((FilterExec) consumer) : List.of();
    List<Expression> first = terms.stream().takeWhile(term -> !Failures.mayFail(term)).collect(toList());
    List<Expression> skipping = first.stream().filter(term -> isOverFiles(scan, term)).collect(toList());
    Set<Expression> tested = first.stream().map(Expression::canonicalized).collect(toSet());
    Optional<Expression> later = scan.pushedDown(terms).stream()
        .filter(term -> !Failures.mayFail(term) && !tested.contains(term.canonicalized()) && Shims.mayPushDown(term))
        .findFirst();
    if (first.size() == terms.size() || later.isEmpty()) {
      return new ScanFilter(skipping, List.of());
    }
    int end = IntStream.range(0, terms.size()).filter(at -> Failures.mayFail(terms.get(at))).max().orElseThrow() + 1;
    List<Expression> hazard = new ArrayList<>(terms.subList(0, end));
    scan.deletedFlag().ifPresent(flag -> hazard.removeIf(term -> term.references().contains(flag)));
    if (!scan.isResumable() || !isOverFiles(scan, FilterTerms.joined(hazard))) {
      throw new Declined(
          "a term that may fail or is not deterministic depends on which rows Spark skips by " + later.get());
    }
    return new ScanFilter(skipping, hazard);
  }

  /** Their subqueries must have run. Rows that fail one of the {@code others} are of no use either. */
  ScanConditions conditions(ScannedTable scan, List<Expression> others, boolean isExact) throws Declined {
    var all =
        Stream.concat(skipping.stream(), others.stream().filter(term -> isOverFiles(scan, term))).collect(toList());
    return new ScanConditions(messageOf(scan, all), isExact, messageOf(scan, hazard));
  }

  private static String messageOf(ScannedTable scan, List<Expression> terms) throws Declined {
    return terms.isEmpty() ? null : Parts.json(translate(scan, Subqueries.withResults(FilterTerms.joined(terms))));
  }

  private static boolean isOverFiles(ScannedTable scan, Expression condition) {
    try {
      translate(scan, Subqueries.withNulls(condition));
      return true;
    } catch (Declined lacking) {
      return false;
    }
  }

  /** A reader knows the columns by the names that they are wanted under. */
  private static Parts translate(ScannedTable scan, Expression condition) throws Declined {
    List<ExprId> ids = scan.stored().stream().map(Attribute::exprId).collect(toList());
    String[] names = scan.storedSchema().fieldNames();
    Parts parts = new Parts();
    Translator translator = new Translator(parts, new Translator.Columns() {
      @Override
      public String nameOf(Attribute column) throws Declined {
        int place = ids.indexOf(column.exprId());
        if (place < 0) {
          throw new Declined(column + " is not in the files");
        }
        boolean hidesField = Stream.of(names).anyMatch(name -> name.startsWith(names[place] + "."));
        if (hidesField && column.dataType() instanceof StructType) {
          throw new Declined("another column is named as a field of " + column + " would be");
        }
        if (!column.dataType().catalogString().equals(scan.storedSchema().fields()[place].dataType().catalogString())) {
          throw new Declined("the fields of " + column + " have other names in the files");
        }
        return names[place];
      }

      @Override
      public boolean takesPaths() {
        return true;
      }
    });
    translator.column(condition);
    return parts;
  }
}
