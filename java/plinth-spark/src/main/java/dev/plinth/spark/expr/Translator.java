package dev.plinth.spark.expr;

import dev.plinth.spark.base.Declined;
import dev.plinth.spark.base.Scala;
import java.util.List;
import java.util.Set;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GetStructField;
import org.apache.spark.sql.catalyst.expressions.Substring;

/** Turns Catalyst's expressions into the {@link Parts} of a message, by way of {@link Functions}. */
public final class Translator {
  /** What the columns of some rows are called, and what becomes of an expression that Plinth lacks. */
  public interface Columns {
    String nameOf(Attribute column) throws Declined;

    /** The name of a column of its values, which Spark is to compute for every row. */
    default String leaveToSpark(Expression expression, Declined why) throws Declined {
      throw why;
    }
  }

  private final Parts parts;
  private final Columns columns;

  public Translator(Parts parts, Columns columns) {
    this.parts = parts;
    this.columns = columns;
  }

  /** An expression that is computed for every row, and makes a column. */
  public int column(Expression expression) throws Declined {
    if (!expression.deterministic()) {
      throw new Declined(expression + " is not deterministic");
    }
    try {
      if (SparkTypes.isBytes(expression.dataType()) && !(isColumn(expression) || expression instanceof Substring)) {
        throw new Declined("the computed string " + expression + " is not supported");
      }
      return translate(expression);
    } catch (Declined why) {
      return parts.column(columns.leaveToSpark(expression, why));
    }
  }

  /** A part of one, which some rows may never reach. So Spark computes it alone only if it cannot fail. */
  int operand(Expression expression) throws Declined {
    try {
      return translate(expression);
    } catch (Declined why) {
      if (Failures.mayFail(expression)) {
        throw why;
      }
      return parts.column(columns.leaveToSpark(expression, why));
    }
  }

  /** The children of an expression that takes no nested values. */
  int[] operands(Expression expression) throws Declined {
    List<Expression> children = Scala.list(expression.children());
    for (Expression child : children) {
      SparkTypes.flat(child.dataType());
    }
    int[] operands = new int[children.size()];
    for (int index = 0; index < operands.length; index++) {
      operands[index] = operand(children.get(index));
    }
    return operands;
  }

  Parts parts() {
    return parts;
  }

  private int translate(Expression expression) throws Declined {
    return isColumn(expression) ? parts.column(pathOf(expression)) : Functions.translate(expression, this);
  }

  /** Whether it is a column, or a field of one that a path can name. */
  static boolean isColumn(Expression expression) {
    if (!(expression instanceof GetStructField)) {
      return expression instanceof Attribute;
    }
    GetStructField field = (GetStructField) expression;
    List<String> names = List.of(field.childSchema().fieldNames());
    boolean isClear = names.stream().noneMatch(name -> name.contains(".")) && Set.copyOf(names).size() == names.size();
    return isClear && isColumn(field.child());
  }

  private String pathOf(Expression column) throws Declined {
    if (column instanceof Attribute) {
      return columns.nameOf((Attribute) column);
    }
    GetStructField field = (GetStructField) column;
    return pathOf(field.child()) + "." + field.childSchema().fields()[field.ordinal()].name();
  }
}
