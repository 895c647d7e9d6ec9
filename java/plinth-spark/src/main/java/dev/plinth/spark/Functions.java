package dev.plinth.spark;

import static dev.plinth.Expr.lit;

import dev.plinth.DataType;
import dev.plinth.DataType.Kind;
import dev.plinth.Expr;
import java.math.BigDecimal;
import java.math.MathContext;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.BinaryOperator;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.Abs;
import org.apache.spark.sql.catalyst.expressions.Add;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.BinaryArithmetic;
import org.apache.spark.sql.catalyst.expressions.CaseWhen;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.Coalesce;
import org.apache.spark.sql.catalyst.expressions.Contains;
import org.apache.spark.sql.catalyst.expressions.DateAdd;
import org.apache.spark.sql.catalyst.expressions.DateDiff;
import org.apache.spark.sql.catalyst.expressions.DateSub;
import org.apache.spark.sql.catalyst.expressions.DayOfMonth;
import org.apache.spark.sql.catalyst.expressions.DayOfWeek;
import org.apache.spark.sql.catalyst.expressions.Divide;
import org.apache.spark.sql.catalyst.expressions.EndsWith;
import org.apache.spark.sql.catalyst.expressions.EqualNullSafe;
import org.apache.spark.sql.catalyst.expressions.EqualTo;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GetStructField;
import org.apache.spark.sql.catalyst.expressions.GreaterThan;
import org.apache.spark.sql.catalyst.expressions.GreaterThanOrEqual;
import org.apache.spark.sql.catalyst.expressions.Hour;
import org.apache.spark.sql.catalyst.expressions.If;
import org.apache.spark.sql.catalyst.expressions.In;
import org.apache.spark.sql.catalyst.expressions.InSet;
import org.apache.spark.sql.catalyst.expressions.IsNaN;
import org.apache.spark.sql.catalyst.expressions.IsNotNull;
import org.apache.spark.sql.catalyst.expressions.IsNull;
import org.apache.spark.sql.catalyst.expressions.KnownNotNull;
import org.apache.spark.sql.catalyst.expressions.Length;
import org.apache.spark.sql.catalyst.expressions.LessThan;
import org.apache.spark.sql.catalyst.expressions.LessThanOrEqual;
import org.apache.spark.sql.catalyst.expressions.Like;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.Lower;
import org.apache.spark.sql.catalyst.expressions.Minute;
import org.apache.spark.sql.catalyst.expressions.Month;
import org.apache.spark.sql.catalyst.expressions.Multiply;
import org.apache.spark.sql.catalyst.expressions.Not;
import org.apache.spark.sql.catalyst.expressions.Or;
import org.apache.spark.sql.catalyst.expressions.Quarter;
import org.apache.spark.sql.catalyst.expressions.Remainder;
import org.apache.spark.sql.catalyst.expressions.Second;
import org.apache.spark.sql.catalyst.expressions.StartsWith;
import org.apache.spark.sql.catalyst.expressions.Substring;
import org.apache.spark.sql.catalyst.expressions.Subtract;
import org.apache.spark.sql.catalyst.expressions.TimeZoneAwareExpression;
import org.apache.spark.sql.catalyst.expressions.UnaryMinus;
import org.apache.spark.sql.catalyst.expressions.UnscaledValue;
import org.apache.spark.sql.catalyst.expressions.Upper;
import org.apache.spark.sql.catalyst.expressions.Year;
import org.apache.spark.sql.execution.ScalarSubquery;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.NumericType;

/**
 * Catalyst's functions and operators as Plinth's. A translation gives Spark's value in every row, or else overflows.
 * Spark then runs the task, and fails, wraps around or gives null as its mode says, so the modes need no translating.
 */
final class Functions {
  private static final Map<Class<?>, UnaryOperator<Expr>> UNARY = Map.of(
      Not.class, Expr::not,
      IsNull.class, Expr::isNull,
      IsNotNull.class, Expr::isNotNull,
      IsNaN.class, value -> value.isNotNull().and(value.eq(lit(Double.NaN))),
      KnownNotNull.class, value -> value,
      Year.class, Expr::year,
      Quarter.class, Expr::quarter,
      Month.class, Expr::month,
      DayOfMonth.class, Expr::day,
      DayOfWeek.class, Expr::dayOfWeek);

  /** These depend on the time zone. The cast is that of a timestamp to its date. */
  private static final Map<Class<?>, UnaryOperator<Expr>> IN_UTC = Map.of(
      Hour.class, Expr::hour,
      Minute.class, Expr::minute,
      Second.class, Expr::second,
      Cast.class, time -> time.cast(DataType.of(Kind.DATE)));

  private static final Map<Class<?>, BinaryOperator<Expr>> BINARY = Map.ofEntries(
      Map.entry(And.class, Expr::and),
      Map.entry(Or.class, Expr::or),
      Map.entry(EqualTo.class, Expr::eq),
      Map.entry(EqualNullSafe.class, (a, b) -> a.isNull().ifElse(b.isNull(), b.isNotNull().and(a.eq(b)))),
      Map.entry(LessThan.class, Expr::lt),
      Map.entry(LessThanOrEqual.class, Expr::le),
      Map.entry(GreaterThan.class, Expr::gt),
      Map.entry(GreaterThanOrEqual.class, Expr::ge),
      Map.entry(StartsWith.class, Expr::startsWith),
      Map.entry(EndsWith.class, Expr::endsWith),
      Map.entry(Contains.class, Expr::contains),
      Map.entry(DateAdd.class, Expr::add),
      Map.entry(DateSub.class, Expr::subtract),
      Map.entry(DateDiff.class, Expr::subtract),
      Map.entry(Divide.class, Expr::divide),
      Map.entry(Remainder.class, Expr::remainder),
      Map.entry(Add.class, Expr::add),
      Map.entry(Subtract.class, Expr::subtract),
      Map.entry(Multiply.class, Expr::multiply));

  /** Beside the tables above, what gives a value for any operands. */
  private static final List<Class<?>> TOTAL = List.of(
      Attribute.class, Literal.class, ScalarSubquery.class, GetStructField.class, If.class, CaseWhen.class,
      Coalesce.class, In.class, InSet.class, UnscaledValue.class, Substring.class, Length.class, Lower.class, Upper.class);

  /** Gives the translations of an expression's children. */
  interface Operands {
    List<Expr> get() throws Declined;

    default Expr first() throws Declined {
      return get().get(0);
    }
  }

  private Functions() {}

  static Expr apply(Expression expression, Operands operands) throws Declined {
    if (UNARY.containsKey(expression.getClass())) {
      return UNARY.get(expression.getClass()).apply(operands.first());
    } else if (BINARY.containsKey(expression.getClass())) {
      return operands.get().stream().reduce(BINARY.get(expression.getClass())).orElseThrow();
    } else if (IN_UTC.containsKey(expression.getClass()) && readsClockInUtc(expression)) {
      return IN_UTC.get(expression.getClass()).apply(operands.first());
    } else if (expression instanceof Like like && isOfBytes(like)) {
      return operands.get().stream().reduce(Expr::like).orElseThrow();
    } else if (expression instanceof If || expression instanceof CaseWhen) {
      return choice(expression, operands.get());
    } else if (expression instanceof Coalesce) {
      return coalesce(operands.get());
    } else if (expression instanceof In in && !in.list().isEmpty()) {
      List<Expr> all = operands.get();
      return all.get(0).in(all.subList(1, all.size()).toArray(Expr[]::new));
    } else if (expression instanceof InSet in && !in.hset().isEmpty() && !isFloat(in.child())) {
      DataType type = SparkTypes.flat(in.child().dataType());
      Expr[] items = Shims.items(in.hset()).stream().map(item -> Literals.of(item, type)).toArray(Expr[]::new);
      return operands.first().in(items);
    }
    return numeric(expression, operands);
  }

  /** Whether it matters which rows Spark evaluates it for: it is not known to be deterministic and free of errors. */
  static boolean mayFail(Expression expression) {
    return expression.find(part -> !isTotal(part)).isDefined();
  }

  private static boolean isTotal(Expression part) {
    if (part instanceof Cast cast) {
      return isExact(cast) && Cast.canUpCast(cast.child().dataType(), cast.dataType());
    } else if (part instanceof Like like) {
      return isOfBytes(like);
    } else if (part instanceof Remainder remainder) {
      return remainder.right() instanceof Literal by && by.value() instanceof Number number && number.doubleValue() != 0;
    }
    boolean isInTable = Stream.of(UNARY, IN_UTC, BINARY).anyMatch(table -> table.containsKey(part.getClass()));
    return isInTable ? !(part instanceof BinaryArithmetic) : TOTAL.stream().anyMatch(kind -> kind.isInstance(part));
  }

  /** The terms of a conjunction, in their order. */
  static List<Expression> terms(Expression condition) {
    List<Expression> terms = new ArrayList<>();
    addTerms(condition, terms);
    return terms;
  }

  private static void addTerms(Expression condition, List<Expression> terms) {
    if (condition instanceof And and) {
      addTerms(and.left(), terms);
      addTerms(and.right(), terms);
    } else {
      terms.add(condition);
    }
  }

  static boolean isFloat(Expression value) {
    return value.dataType().equals(DataTypes.FloatType) || value.dataType().equals(DataTypes.DoubleType);
  }

  private static Expr numeric(Expression expression, Operands operands) throws Declined {
    if (expression instanceof Cast cast && isExact(cast)) {
      return operands.first().cast(SparkTypes.flat(cast.dataType()));
    } else if (expression instanceof UnscaledValue unscaled) {
      int scale = ((DecimalType) unscaled.child().dataType()).scale();
      return operands.first().multiply(lit(BigDecimal.TEN.pow(scale))).cast(DataType.of(Kind.INT64));
    } else if (expression instanceof UnaryMinus minus && isNegatedExactly(minus.child())) {
      return negate(operands.first(), SparkTypes.flat(minus.dataType()));
    } else if (expression instanceof Abs abs && isNegatedExactly(abs.child())) {
      Expr value = operands.first();
      DataType type = SparkTypes.flat(abs.dataType());
      Expr zero = lit(0).cast(type);
      // Unlike negation, subtraction turns both zeros into 0.0.
      return value.le(zero).ifElse(isFloat(abs) ? zero.subtract(value) : negate(value, type), value);
    }
    throw new Declined(expression + " is not supported");
  }

  private static boolean readsClockInUtc(Expression expression) {
    var from = expression.children().head().dataType();
    return SparkTypes.isTimestamp(from)
        && (!(expression instanceof Cast) || expression.dataType().equals(DataTypes.DateType))
        && ((TimeZoneAwareExpression) expression).zoneIdForType(from).normalized().equals(ZoneOffset.UTC);
  }

  /** Spark refuses some escapes, and counts characters after turning whatever is not UTF-8 into U+FFFD. */
  private static boolean isOfBytes(Like like) {
    String special = "\\_\uFFFD" + like.escapeChar();
    return like.right() instanceof Literal pattern
        && String.valueOf(pattern.value()).chars().noneMatch(c -> special.indexOf(c) >= 0);
  }

  /** Spark takes a float's decimal digits from the JVM, and not every version prints the shortest ones. */
  private static boolean isExact(Cast cast) {
    var from = cast.child().dataType();
    return cast.dataType() instanceof NumericType
        && (from instanceof NumericType || from.equals(DataTypes.BooleanType))
        && !(isFloat(cast.child()) && cast.dataType() instanceof DecimalType);
  }

  /** Spark rounds a negated decimal to the 34 digits of Scala's default. */
  private static boolean isNegatedExactly(Expression value) {
    return value.dataType() instanceof DecimalType decimal
        ? decimal.precision() <= MathContext.DECIMAL128.getPrecision()
        : value.dataType() instanceof NumericType;
  }

  private static Expr negate(Expr value, DataType type) {
    return value.multiply(type.kind() == Kind.DECIMAL ? lit(-1) : lit(-1).cast(type)).cast(type);
  }

  /** The operands are pairs of a condition and a value, and then perhaps the value for all other rows. */
  private static Expr choice(Expression expression, List<Expr> operands) throws Declined {
    int end = operands.size() / 2 * 2;
    Expr chosen = end < operands.size() ? operands.get(end) : Expr.nullOf(SparkTypes.flat(expression.dataType()));
    for (int index = end - 2; index >= 0; index -= 2) {
      chosen = operands.get(index).ifElse(operands.get(index + 1), chosen);
    }
    return chosen;
  }

  private static Expr coalesce(List<Expr> values) {
    Expr first = values.get(0);
    return values.size() == 1 ? first : first.isNotNull().ifElse(first, coalesce(values.subList(1, values.size())));
  }
}
