package dev.plinth.spark.expr;

import dev.plinth.Expr;
import dev.plinth.PlinthException;
import dev.plinth.Schema;
import dev.plinth.spark.base.Declined;
import dev.plinth.spark.base.Scala;
import java.util.List;
import java.util.Set;
import org.apache.commons.lang3.ArrayUtils;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GetStructField;
import org.apache.spark.sql.catalyst.expressions.IsNull;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.Nondeterministic;
import org.apache.spark.sql.catalyst.expressions.SparkPartitionID;
import org.apache.spark.sql.catalyst.expressions.TryEval;
import org.apache.spark.sql.catalyst.expressions.UserDefinedExpression;

/** Turns Catalyst's expressions into the {@link Parts} of a message, by way of {@link Functions}. */
public final class Translator {
  /** What the columns of some rows are called, and what becomes of an expression that Plinth lacks. */
  public interface Columns {
    String nameOf(Attribute column) throws Declined;

    /** The name of a column of its values, which Spark is to compute for every row. */
    default String leaveToSpark(Expression expression, Declined why) throws Declined {
      throw why;
    }

    /** The same, for just the rows where the part at some place is true. The others have nulls. */
    default String askSpark(Expression expression, int condition) throws Declined {
      throw new Declined(expression + " may need Spark's opinion of a row");
    }

    /** The name of a column of the task's partition. */
    default String partitionId(Expression id) throws Declined {
      throw new Declined(id + " is not deterministic");
    }

    /** Whether a struct's field is named by a path, so that a reader can find its statistics. */
    default boolean takesPaths() {
      return false;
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
    if (isRandom(expression)) {
      throw new Declined(expression + " is not deterministic");
    }
    try {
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

  int[] operands(Expression expression) throws Declined {
    return operands(Scala.list(expression.children()));
  }

  private int[] operands(List<Expression> children) throws Declined {
    for (Expression child : children) {
      SparkTypes.check(child.dataType());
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

  /** A call of a function that takes only some constants, such as patterns. */
  int checkedCall(String name, Expression call, List<Expression> arguments, int... more) throws Declined {
    check(name, call, arguments);
    return parts.call(name, ArrayUtils.addAll(operands(arguments), more));
  }

  /** Declines a call unless Plinth has a function for its constants. */
  void check(String name, Expression call, List<Expression> arguments) throws Declined {
    // An argument that is no literal stands in as a null, which `coalesce` keeps from counting as a constant.
    Parts alone = new Parts();
    int[] places = new int[arguments.size()];
    for (int index = 0; index < places.length; index++) {
      Expression argument = arguments.get(index);
      int value = alone.literal(argument instanceof Literal ? ((Literal) argument).value() : null, argument.dataType());
      places[index] = argument instanceof Literal ? value : alone.call("coalesce", value, value);
    }
    alone.call(name, places);
    try {
      Expr.fromMessage(Parts.json(alone)).type(Schema.of(List.of()));
    } catch (PlinthException | LinkageError refusal) {
      throw new Declined(call + " is not supported: " + refusal.getMessage(), refusal);
    }
  }

  /**
   * The value of an expression that parses its first child, given Plinth's {@code own}. That reads the usual forms, and
   * is null for the others, such as the name of a zone. So Spark has the last word on those rows.
   */
  int parsed(Expression parse, int own, boolean failsOnError) throws Declined {
    Expression text = parse.children().head();
    int value = parts.call("coalesce", own, sparksValue(parse, isUnread(text, own)));
    int isMalformed = parts.call("and", parts.call("isnull", value), parts.call("isnotnull", operand(text)));
    return failsOnError ? parts.call("if", isMalformed, parts.failure(parse.dataType()), value) : value;
  }

  /** The {@code value} of {@link #parsed}, made to fail in the rows that Spark is asked about and fails on. */
  int unlessSparkFails(Expression parse, int own, int value) throws Declined {
    // The inner test is never null, so the outer one is true just where Spark fails.
    int fails = parts.column(
        columns.askSpark(new IsNull(new TryEval(new IsNull(parse))), isUnread(parse.children().head(), own)));
    return parts.call("if", fails, parts.failure(parse.dataType()), value);
  }

  private int isUnread(Expression text, int own) throws Declined {
    return parts.call("and", parts.call("isnull", own), parts.call(">", operand(text), parts.text("")));
  }

  /** Spark's value in the rows that meet a condition on the first child. It is null in others, and where it fails. */
  int sparksValue(Expression expression, int condition) throws Declined {
    Table.require(!Failures.mayFail(expression.children().head()), expression);
    return parts.column(columns.askSpark(new TryEval(expression), condition));
  }

  int partitionId(Expression id) throws Declined {
    return parts.column(columns.partitionId(id));
  }

  /** Whether its value depends on more than its row and its partition. */
  private static boolean isRandom(Expression expression) {
    boolean isRandomItself = expression instanceof Nondeterministic ? !(expression instanceof SparkPartitionID)
        : expression.children().forall(Expression::deterministic) || expression instanceof UserDefinedExpression;
    return !expression.deterministic() && (isRandomItself || expression.children().exists(Translator::isRandom));
  }

  private int translate(Expression expression) throws Declined {
    boolean isNamed = expression instanceof Attribute || columns.takesPaths() && isColumn(expression);
    return isNamed ? parts.column(pathOf(expression)) : Functions.translate(expression, this);
  }

  /** Whether it is a column, or a field of one that a path can name. */
  private static boolean isColumn(Expression expression) {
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
