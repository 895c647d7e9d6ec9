package dev.plinth.spark;

import static dev.plinth.Expr.col;

import dev.plinth.DataType;
import dev.plinth.DataType.Kind;
import dev.plinth.Expr;
import dev.plinth.Field;
import dev.plinth.PlinthException;
import dev.plinth.Schema;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.types.DecimalType;

/**
 * Turns Catalyst expressions over a scan's columns into Plinth's, by way of {@link Functions}.
 *
 * <p>A part that is constant in a split, such as any function of partition values or a subquery, becomes an extra
 * column, whose value Spark computes.
 */
final class Translator {
  private final ScanColumns columns;
  private final List<Field> fields;
  private final List<Expression> constants = new ArrayList<>();

  Translator(ScanColumns columns) throws Declined {
    this.columns = columns;
    fields = new ArrayList<>(SparkTypes.schema(columns.stored(), false).fields());
  }

  /**
   * The conjunction of those conditions that translate and need only the files' columns. It ends before any other that
   * may fail, since skipping rows by a later one would hide the error.
   */
  static Optional<Expr> prune(ScanColumns columns, List<Expression> conditions) throws Declined {
    List<Expr> terms = new ArrayList<>();
    for (Expression condition : conditions) {
      Translator translator = new Translator(columns);
      Optional<Expr> term = translator.tryCondition(condition).filter(found -> translator.constants.isEmpty());
      if (term.isEmpty() && Functions.mayFail(condition)) {
        break;
      }
      term.ifPresent(terms::add);
    }
    return terms.stream().reduce(Expr::and);
  }

  /** The files' columns, and then one for each of the {@link #constants}. */
  Schema schema() {
    return Schema.of(fields);
  }

  List<Expression> constants() {
    return constants;
  }

  /** A translation of which Plinth can make a column. */
  Expr column(Expression expression) throws Declined {
    Kind kind = SparkTypes.flat(expression.dataType()).kind();
    if (kind != Kind.STRING && kind != Kind.BINARY) {
      return checked(expression, translate(expression));
    } else if (columns.isConstant(expression)) {
      return constant(expression);
    } else if (expression instanceof Attribute) {
      return translate(expression);
    }
    throw new Declined("the computed string " + expression + " is not supported");
  }

  private Optional<Expr> tryCondition(Expression condition) {
    try {
      return Optional.of(column(condition));
    } catch (Declined | PlinthException unsupported) {
      return Optional.empty();
    }
  }

  private Expr translate(Expression expression) throws Declined {
    if (expression instanceof Literal literal) {
      return Literals.of(literal.value(), SparkTypes.flat(literal.dataType()));
    } else if (columns.isConstant(expression)) {
      return constant(expression);
    } else if (expression instanceof Attribute column) {
      return col(columns.storedName(column).orElseThrow());
    }
    Expr applied = Functions.apply(expression, () -> operands(expression));
    // Settings and versions of Spark differ in the precision and scale of results.
    return expression.dataType() instanceof DecimalType ? checked(expression, applied) : applied;
  }

  private List<Expr> operands(Expression expression) throws Declined {
    List<Expr> operands = new ArrayList<>();
    for (Expression child : Shims.list(expression.children())) {
      operands.add(translate(child));
    }
    return operands;
  }

  private Expr constant(Expression expression) throws Declined {
    if (!constants.contains(expression)) {
      StringBuilder name = new StringBuilder("constant " + constants.size());
      while (schema().indexOf(name.toString()) >= 0) {
        name.append('\'');
      }
      fields.add(Field.of(name.toString(), SparkTypes.flat(expression.dataType()), true));
      constants.add(expression);
    }
    return col(fields.get(columns.stored().size() + constants.indexOf(expression)).name());
  }

  private Expr checked(Expression expression, Expr translated) throws Declined {
    DataType type = translated.type(schema());
    if (!type.equals(SparkTypes.flat(expression.dataType()))) {
      String inSpark = expression.dataType().catalogString();
      throw new Declined(expression + " is " + inSpark + " here, and " + type + " in Plinth");
    }
    return translated;
  }
}
