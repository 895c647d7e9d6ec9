package dev.plinth.spark.plan;

import static java.util.stream.Collectors.toList;

import dev.plinth.spark.base.Declined;
import dev.plinth.spark.base.Scala;
import dev.plinth.spark.scan.ScannedTable;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.EqualTo;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.IsNotNull;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.execution.FilterExec;
import org.apache.spark.sql.execution.ProjectExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.types.DataTypes;

/**
 * Delta reads a table that has deletion vectors with each row's index and a flag, filters by the flag, and drops both.
 * Plinth leaves those rows out as it reads, and gives zeros for the columns. That is right if nothing else sees them.
 */
final class GeneratedColumns {
  private GeneratedColumns() {}

  /** @param above the operators over the scan, from its parent up */
  static void check(ScannedTable table, List<SparkPlan> above) throws Declined {
    Set<ExprId> generated = table.generated().stream().map(Attribute::exprId).collect(Collectors.toSet());
    Predicate<Expression> seesOne = it -> it.references().toSeq().exists(column -> generated.contains(column.exprId()));
    Expression isKept =
        table.deletedFlag().map(flag -> new EqualTo(flag, new Literal((byte) 0, DataTypes.ByteType))).orElse(null);
    boolean dropsDeleted = isKept == null;
    for (Iterator<SparkPlan> operators = above.iterator(); !generated.isEmpty() && operators.hasNext(); ) {
      SparkPlan operator = Operators.sparksOf(operators.next());
      if (operator instanceof ProjectExec) {
        var seeing = Scala.list(((ProjectExec) operator).projectList()).stream()
            .filter(it -> seesOne.test((Expression) it));
        List<ExprId> passedOn = seeing.map(NamedExpression::exprId).collect(toList());
        generated.clear();
        generated.addAll(passedOn);
      } else if (operator instanceof FilterExec) {
        List<Expression> terms = new ArrayList<>(FilterTerms.of((FilterExec) operator));
        dropsDeleted |= isKept != null && terms.removeIf(isKept::semanticEquals);
        terms.removeIf(term -> term instanceof IsNotNull && table.generated().contains(((IsNotNull) term).child()));
        if (terms.stream().anyMatch(seesOne)) {
          break;
        }
      } else {
        break;
      }
    }
    if (!generated.isEmpty() || !dropsDeleted) {
      throw new Declined("_metadata.row_index is not supported, nor any other note of a row's place or state");
    }
  }
}
