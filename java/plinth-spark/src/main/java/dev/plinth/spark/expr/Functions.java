package dev.plinth.spark.expr;

import dev.plinth.spark.base.Declined;
import dev.plinth.spark.base.Scala;
import java.math.BigDecimal;
import java.math.MathContext;
import java.time.ZoneOffset;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.apache.spark.sql.catalyst.expressions.Abs;
import org.apache.spark.sql.catalyst.expressions.Add;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.BinaryArithmetic;
import org.apache.spark.sql.catalyst.expressions.CaseWhen;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.CheckOverflowInSum;
import org.apache.spark.sql.catalyst.expressions.Coalesce;
import org.apache.spark.sql.catalyst.expressions.Contains;
import org.apache.spark.sql.catalyst.expressions.DateAdd;
import org.apache.spark.sql.catalyst.expressions.DateDiff;
import org.apache.spark.sql.catalyst.expressions.DateSub;
import org.apache.spark.sql.catalyst.expressions.DayOfMonth;
import org.apache.spark.sql.catalyst.expressions.DayOfWeek;
import org.apache.spark.sql.catalyst.expressions.DecimalDivideWithOverflowCheck;
import org.apache.spark.sql.catalyst.expressions.Divide;
import org.apache.spark.sql.catalyst.expressions.EndsWith;
import org.apache.spark.sql.catalyst.expressions.EqualNullSafe;
import org.apache.spark.sql.catalyst.expressions.EqualTo;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GreaterThan;
import org.apache.spark.sql.catalyst.expressions.GreaterThanOrEqual;
import org.apache.spark.sql.catalyst.expressions.Hour;
import org.apache.spark.sql.catalyst.expressions.If;
import org.apache.spark.sql.catalyst.expressions.In;
import org.apache.spark.sql.catalyst.expressions.InSet;
import org.apache.spark.sql.catalyst.expressions.IsNaN;
import org.apache.spark.sql.catalyst.expressions.IsNotNull;
import org.apache.spark.sql.catalyst.expressions.IsNull;
import org.apache.spark.sql.catalyst.expressions.KnownFloatingPointNormalized;
import org.apache.spark.sql.catalyst.expressions.KnownNotNull;
import org.apache.spark.sql.catalyst.expressions.LessThan;
import org.apache.spark.sql.catalyst.expressions.LessThanOrEqual;
import org.apache.spark.sql.catalyst.expressions.Like;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.MakeDecimal;
import org.apache.spark.sql.catalyst.expressions.Minute;
import org.apache.spark.sql.catalyst.expressions.Month;
import org.apache.spark.sql.catalyst.expressions.Multiply;
import org.apache.spark.sql.catalyst.expressions.Murmur3Hash;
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
import org.apache.spark.sql.catalyst.expressions.XxHash64;
import org.apache.spark.sql.catalyst.expressions.Year;
import org.apache.spark.sql.catalyst.optimizer.NormalizeNaNAndZero;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.NumericType;

/**
 * Catalyst's functions and operators as those of Plinth's registry. A translation gives Spark's value in every row, and
 * overflows in just the rows where Spark fails.
 */
final class Functions {
  private interface Translation<E> {
    int write(E expression, Translator to) throws Declined;
  }

  private static final int SPARKS_SEED = 42;
  private static final Map<Class<?>, Translation<Expression>> TABLE = new HashMap<>();

  static {
    call(And.class, "and");
    call(Or.class, "or");
    call(Not.class, "not");
    call(EqualTo.class, "=");
    call(EqualNullSafe.class, "equal_null");
    call(LessThan.class, "<");
    call(LessThanOrEqual.class, "<=");
    call(GreaterThan.class, ">");
    call(GreaterThanOrEqual.class, ">=");
    call(IsNaN.class, "isnan");
    call(If.class, "if");
    call(Coalesce.class, "coalesce");
    call(StartsWith.class, "startswith");
    call(EndsWith.class, "endswith");
    call(Contains.class, "contains");
    call(Year.class, "year");
    call(Quarter.class, "quarter");
    call(Month.class, "month");
    call(DayOfMonth.class, "day");
    call(DayOfWeek.class, "dayofweek");
    call(DateAdd.class, "wrapping_add");
    call(DateSub.class, "wrapping_subtract");
    call(DateDiff.class, "wrapping_subtract");
    callIf(Hour.class, "hour", Functions::readsClockInUtc);
    callIf(Minute.class, "minute", Functions::readsClockInUtc);
    callIf(Second.class, "second", Functions::readsClockInUtc);
    callIf(Like.class, "like", Functions::isOfBytes);
    callIf(In.class, "in", in -> !in.list().isEmpty());
    callIf(Substring.class, "substring", cut -> Translator.isColumn(cut.str()));
    callIf(Murmur3Hash.class, "hash", hash -> hash.seed() == SPARKS_SEED && takesColumns(hash));
    callIf(XxHash64.class, "xxhash64", hash -> hash.seed() == SPARKS_SEED && takesColumns(hash));
    arithmetic(Add.class, "+");
    arithmetic(Subtract.class, "-");
    arithmetic(Multiply.class, "*");
    arithmetic(Divide.class, "/");
    arithmetic(Remainder.class, "%");
    add(Literal.class, (literal, to) -> to.parts().literal(literal.value(), literal.dataType()));
    add(IsNull.class, (test, to) -> to.parts().call("isnull", to.operand(test.child())));
    add(IsNotNull.class, (test, to) -> to.parts().call("isnotnull", to.operand(test.child())));
    add(KnownNotNull.class, (known, to) -> to.operands(known)[0]);
    add(KnownFloatingPointNormalized.class, (known, to) -> to.operands(known)[0]);
    add(NormalizeNaNAndZero.class, Functions::normalize);
    add(CaseWhen.class, Functions::caseWhen);
    add(InSet.class, Functions::inSet);
    add(Cast.class, Functions::cast);
    add(UnaryMinus.class, (minus, to) -> negate(minus, to.operands(minus)[0], minus.failOnError(), to.parts()));
    add(Abs.class, Functions::abs);
    add(UnscaledValue.class, Functions::unscaledValue);
    add(MakeDecimal.class, Functions::makeDecimal);
    add(CheckOverflowInSum.class, (check, to) -> sumOrOverflow(check.child(), check.nullOnOverflow(), to));
    add(DecimalDivideWithOverflowCheck.class, Functions::decimalMean);
  }

  private Functions() {}

  static int translate(Expression expression, Translator to) throws Declined {
    require(TABLE.containsKey(expression.getClass()), expression);
    return TABLE.get(expression.getClass()).write(expression, to);
  }

  /** A function of columns takes a string only from a column. */
  private static boolean takesColumns(Expression call) {
    return call.children().forall(child -> Translator.isColumn(child) || !SparkTypes.isBytes(child.dataType()));
  }

  private static <E extends Expression> void add(Class<E> kind, Translation<E> translation) {
    TABLE.put(kind, (expression, to) -> translation.write(kind.cast(expression), to));
  }

  private static <E extends Expression> void call(Class<E> kind, String name) {
    callIf(kind, name, any -> true);
  }

  private static <E extends Expression> void callIf(Class<E> kind, String name, Predicate<E> matchesSpark) {
    add(kind, (expression, to) -> {
      require(matchesSpark.test(expression), expression);
      return to.parts().call(name, to.operands(expression));
    });
  }

  private static <E extends BinaryArithmetic> void arithmetic(Class<E> kind, String symbol) {
    add(kind, (expression, to) -> {
      int[] operands = to.operands(expression);
      return to.parts().arithmetic(symbol, operands[0], operands[1], expression.dataType(), Overflow.of(expression));
    });
  }

  private static void require(boolean isSupported, Expression expression) throws Declined {
    if (!isSupported) {
      throw new Declined(expression + " is not supported");
    }
  }

  private static boolean readsClockInUtc(Expression expression) {
    DataType from = expression.children().head().dataType();
    return SparkTypes.isTimestamp(from)
        && ((TimeZoneAwareExpression) expression).zoneIdForType(from).normalized().equals(ZoneOffset.UTC);
  }

  /** Spark refuses some escapes, and counts characters after turning whatever is not UTF-8 into U+FFFD. */
  static boolean isOfBytes(Like like) {
    String special = "\\_\uFFFD" + like.escapeChar();
    return like.right() instanceof Literal
        && String.valueOf(((Literal) like.right()).value()).chars().noneMatch(each -> special.indexOf(each) >= 0);
  }

  /** Spark takes a float's decimal digits from the JVM, and not every version prints the shortest ones. */
  static boolean isExact(Cast cast) {
    DataType from = cast.child().dataType();
    return cast.dataType() instanceof NumericType
        && (from instanceof NumericType || from.equals(DataTypes.BooleanType))
        && !(SparkTypes.isFloat(from) && cast.dataType() instanceof DecimalType);
  }

  private static int cast(Cast cast, Translator to) throws Declined {
    boolean isToDate = cast.dataType().equals(DataTypes.DateType) && readsClockInUtc(cast);
    require(isExact(cast) || isToDate, cast);
    return to.parts().cast(to.operands(cast)[0], cast.dataType(), Overflow.of(cast));
  }

  /** The operands are pairs of a condition and a value, and then perhaps the value for all other rows. */
  private static int caseWhen(CaseWhen choice, Translator to) throws Declined {
    int[] operands = to.operands(choice);
    int end = operands.length / 2 * 2;
    int chosen = end < operands.length ? operands[end] : to.parts().literal(null, choice.dataType());
    for (int index = end - 2; index >= 0; index -= 2) {
      chosen = to.parts().call("if", operands[index], operands[index + 1], chosen);
    }
    return chosen;
  }

  /** Spark's sets of floats tell the two zeros apart. */
  private static int inSet(InSet in, Translator to) throws Declined {
    require(!in.hset().isEmpty() && !SparkTypes.isFloat(in.child().dataType()), in);
    IntStream.Builder operands = IntStream.builder().add(to.operands(in)[0]);
    for (Object item : Scala.list(in.hset())) {
      operands.add(to.parts().literal(item, in.child().dataType()));
    }
    return to.parts().call("in", operands.build().toArray());
  }

  /** Adding 0.0 makes -0.0 into 0.0. */
  private static int normalize(NormalizeNaNAndZero normal, Translator to) throws Declined {
    Parts parts = to.parts();
    int value = to.operands(normal)[0];
    int nan = parts.literal(Double.NaN, normal.dataType());
    return parts.call(
        "if", parts.call("isnan", value), nan, parts.call("+", value, number(0, normal.dataType(), parts)));
  }

  /** Spark rounds a negated decimal to the 34 digits of Scala's default. */
  private static int negate(Expression result, int value, boolean failsOnError, Parts parts) throws Declined {
    DataType type = result.dataType();
    boolean isDecimal = type instanceof DecimalType;
    require(!isDecimal || ((DecimalType) type).precision() <= MathContext.DECIMAL128.getPrecision(), result);
    int factor = number(-1, isDecimal ? DataTypes.IntegerType : type, parts);
    return parts.arithmetic("*", value, factor, type, failsOnError ? Overflow.RAISE : Overflow.WRAP);
  }

  /** Unlike negation, subtraction turns both zeros into 0.0. */
  private static int abs(Abs abs, Translator to) throws Declined {
    Parts parts = to.parts();
    int value = to.operands(abs)[0];
    int zero = number(0, abs.dataType(), parts);
    boolean isFloat = SparkTypes.isFloat(abs.dataType());
    int opposite = isFloat ? parts.call("-", zero, value) : negate(abs, value, abs.failOnError(), parts);
    return parts.call("if", parts.call("<=", value, zero), opposite, value);
  }

  private static int unscaledValue(UnscaledValue unscaled, Translator to) throws Declined {
    Parts parts = to.parts();
    int factor = powerOfTen(((DecimalType) unscaled.child().dataType()).scale(), parts);
    DecimalType widest = new DecimalType(DecimalType.MAX_PRECISION(), 0);
    int whole = parts.arithmetic("*", to.operands(unscaled)[0], factor, widest, Overflow.RAISE);
    return parts.cast(whole, DataTypes.LongType, Overflow.RAISE);
  }

  private static int makeDecimal(MakeDecimal make, Translator to) throws Declined {
    Parts parts = to.parts();
    Overflow overflow = make.nullOnOverflow() ? Overflow.NULL : Overflow.RAISE;
    return parts.arithmetic("*", to.operands(make)[0], powerOfTen(-make.scale(), parts), make.dataType(), overflow);
  }

  private static int decimalMean(DecimalDivideWithOverflowCheck mean, Translator to) throws Declined {
    int sum = sumOrOverflow(mean.left(), mean.nullOnOverflow(), to);
    Overflow overflow = mean.nullOnOverflow() ? Overflow.NULL : Overflow.RAISE;
    return to.parts().arithmetic("/", sum, to.operand(mean.right()), mean.dataType(), overflow);
  }

  /** A buffer's sum of decimals is null once it has overflowed. No byte holds 128, so that cast overflows in turn. */
  private static int sumOrOverflow(Expression buffer, boolean nullOnOverflow, Translator to) throws Declined {
    Parts parts = to.parts();
    int sum = to.operand(buffer);
    if (nullOnOverflow) {
      return sum;
    }
    int overflow = number(Byte.MAX_VALUE + 1, DataTypes.ByteType, parts);
    return parts.call("coalesce", sum, parts.cast(overflow, buffer.dataType(), Overflow.RAISE));
  }

  private static int number(int value, DataType type, Parts parts) throws Declined {
    return parts.cast(parts.literal(value, DataTypes.IntegerType), type, Overflow.RAISE);
  }

  private static int powerOfTen(int exponent, Parts parts) throws Declined {
    DecimalType type = new DecimalType(Math.abs(exponent) + 1, Math.max(0, -exponent));
    return parts.literal(Decimal.apply(BigDecimal.ONE.movePointRight(exponent)), type);
  }
}
