package dev.plinth.spark.expr;

import dev.plinth.spark.base.Declined;
import dev.plinth.spark.base.Scala;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.List;
import org.apache.spark.sql.catalyst.expressions.Abs;
import org.apache.spark.sql.catalyst.expressions.Acos;
import org.apache.spark.sql.catalyst.expressions.Add;
import org.apache.spark.sql.catalyst.expressions.Asin;
import org.apache.spark.sql.catalyst.expressions.Atan;
import org.apache.spark.sql.catalyst.expressions.Atan2;
import org.apache.spark.sql.catalyst.expressions.BRound;
import org.apache.spark.sql.catalyst.expressions.BinaryArithmetic;
import org.apache.spark.sql.catalyst.expressions.BitwiseAnd;
import org.apache.spark.sql.catalyst.expressions.BitwiseCount;
import org.apache.spark.sql.catalyst.expressions.BitwiseNot;
import org.apache.spark.sql.catalyst.expressions.BitwiseOr;
import org.apache.spark.sql.catalyst.expressions.BitwiseXor;
import org.apache.spark.sql.catalyst.expressions.Cbrt;
import org.apache.spark.sql.catalyst.expressions.Ceil;
import org.apache.spark.sql.catalyst.expressions.CheckOverflowInSum;
import org.apache.spark.sql.catalyst.expressions.Cos;
import org.apache.spark.sql.catalyst.expressions.Cosh;
import org.apache.spark.sql.catalyst.expressions.DecimalAddNoOverflowCheck;
import org.apache.spark.sql.catalyst.expressions.DecimalDivideWithOverflowCheck;
import org.apache.spark.sql.catalyst.expressions.Divide;
import org.apache.spark.sql.catalyst.expressions.Exp;
import org.apache.spark.sql.catalyst.expressions.Expm1;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Floor;
import org.apache.spark.sql.catalyst.expressions.Hypot;
import org.apache.spark.sql.catalyst.expressions.IntegralDivide;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.Log;
import org.apache.spark.sql.catalyst.expressions.Log10;
import org.apache.spark.sql.catalyst.expressions.Log1p;
import org.apache.spark.sql.catalyst.expressions.Log2;
import org.apache.spark.sql.catalyst.expressions.Logarithm;
import org.apache.spark.sql.catalyst.expressions.MakeDecimal;
import org.apache.spark.sql.catalyst.expressions.Multiply;
import org.apache.spark.sql.catalyst.expressions.Pmod;
import org.apache.spark.sql.catalyst.expressions.Pow;
import org.apache.spark.sql.catalyst.expressions.Remainder;
import org.apache.spark.sql.catalyst.expressions.Rint;
import org.apache.spark.sql.catalyst.expressions.Round;
import org.apache.spark.sql.catalyst.expressions.RoundBase;
import org.apache.spark.sql.catalyst.expressions.ShiftLeft;
import org.apache.spark.sql.catalyst.expressions.ShiftRight;
import org.apache.spark.sql.catalyst.expressions.ShiftRightUnsigned;
import org.apache.spark.sql.catalyst.expressions.Signum;
import org.apache.spark.sql.catalyst.expressions.Sin;
import org.apache.spark.sql.catalyst.expressions.Sinh;
import org.apache.spark.sql.catalyst.expressions.Sqrt;
import org.apache.spark.sql.catalyst.expressions.Subtract;
import org.apache.spark.sql.catalyst.expressions.Tan;
import org.apache.spark.sql.catalyst.expressions.Tanh;
import org.apache.spark.sql.catalyst.expressions.ToDegrees;
import org.apache.spark.sql.catalyst.expressions.ToRadians;
import org.apache.spark.sql.catalyst.expressions.TryEval;
import org.apache.spark.sql.catalyst.expressions.UnaryMinus;
import org.apache.spark.sql.catalyst.expressions.UnaryPositive;
import org.apache.spark.sql.catalyst.expressions.UnscaledValue;
import org.apache.spark.sql.catalyst.optimizer.NormalizeNaNAndZero;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.IntegralType;

/** Arithmetic, mathematics and bits. */
final class NumberFunctions {
  /** Spark's decimals have no digit left for a rounding that carries past this many before the point. */
  private static final int MOST_DIGITS = DecimalType.MAX_PRECISION();

  private NumberFunctions() {}

  static void addTo(Table table) {
    arithmetic(table, Add.class, "+");
    arithmetic(table, Subtract.class, "-");
    arithmetic(table, Multiply.class, "*");
    arithmetic(table, Divide.class, "/");
    arithmetic(table, Remainder.class, "%");
    table.add(IntegralDivide.class, NumberFunctions::quotient);
    table.add(Pmod.class, NumberFunctions::pmod);
    table.add(UnaryMinus.class, (minus, to) -> negate(minus, to.operands(minus)[0], minus.failOnError(), to.parts()));
    table.add(UnaryPositive.class, (plus, to) -> to.operands(plus)[0]);
    table.add(Abs.class, NumberFunctions::abs);
    table.add(NormalizeNaNAndZero.class, NumberFunctions::normalize);
    table.add(UnscaledValue.class, NumberFunctions::unscaledValue);
    table.add(MakeDecimal.class, NumberFunctions::makeDecimal);
    table.add(CheckOverflowInSum.class, (check, to) -> sumOrOverflow(check.child(), check.nullOnOverflow(), to));
    table.add(DecimalDivideWithOverflowCheck.class, NumberFunctions::decimalMean);
    // Only the bounds of frames have these, and they look after what does not fit.
    table.add(DecimalAddNoOverflowCheck.class, (add, to) ->
        to.parts().arithmetic("+", to.operand(add.left()), to.operand(add.right()), add.dataType(), Overflow.NULL));
    table.add(Round.class, (round, to) -> round(round, "round", round.ansiEnabled(), to));
    table.add(BRound.class, (round, to) -> round(round, "bround", round.ansiEnabled(), to));
    table.add(Floor.class, (floor, to) -> floorOrCeil(floor, "try_floor", to));
    table.add(Ceil.class, (ceil, to) -> floorOrCeil(ceil, "try_ceil", to));
    addMathematics(table);
    addBits(table);
  }

  private static int floorOrCeil(Expression rounding, String name, Translator to) throws Declined {
    Parts parts = to.parts();
    int value = to.operands(rounding)[0];
    if (!failsBeyondLongs(rounding)) {
      return parts.call(name, value);
    }
    int isBeyond = parts.call("or", parts.call(">=", value, parts.literal(0x1p63, DataTypes.DoubleType)),
        parts.call("<", value, parts.literal(-0x1p63, DataTypes.DoubleType)));
    int fails = parts.call("and", isBeyond, parts.call("not", parts.call("isnan", value)));
    return parts.call("if", fails, parts.failure(DataTypes.LongType), parts.call(name, value));
  }

  /** Whether a floor or a ceiling fails on a float that no long holds, as in the ANSI mode of the newest Spark. */
  static boolean failsBeyondLongs(Expression rounding) {
    var ofHuge = rounding.withNewChildren(Scala.seq(List.of(new Literal(Double.MAX_VALUE, DataTypes.DoubleType))));
    return SparkTypes.isFloat(rounding.children().head().dataType()) && new TryEval(ofHuge).eval(null) == null;
  }

  private static void addMathematics(Table table) {
    for (Class<? extends Expression> kind : List.of(Sqrt.class, Cbrt.class, Exp.class, Expm1.class, Pow.class,
             Hypot.class, Rint.class, Log10.class, Log2.class, Log1p.class, Sin.class, Cos.class, Tan.class, Asin.class,
             Acos.class, Atan.class, Atan2.class, Sinh.class, Cosh.class, Tanh.class, Signum.class)) {
      table.call(kind, kind.getSimpleName());
    }
    table.call(Log.class, "ln");
    table.call(ToDegrees.class, "degrees");
    table.call(ToRadians.class, "radians");
    table.add(Logarithm.class, (log, to) -> {
      Table.require(!Table.constant(log.left(), log).equals(1.0), log);
      int[] operands = to.operands(log);
      return to.parts().call("try_divide", to.parts().call("ln", operands[1]), to.parts().call("ln", operands[0]));
    });
  }

  private static void addBits(Table table) {
    table.call(BitwiseAnd.class, "bitand");
    table.call(BitwiseOr.class, "bitor");
    table.call(BitwiseXor.class, "bitxor");
    table.call(BitwiseNot.class, "bitnot");
    table.call(ShiftLeft.class, "shiftleft");
    table.call(ShiftRight.class, "shiftright");
    table.call(ShiftRightUnsigned.class, "shiftrightunsigned");
    table.callIf(BitwiseCount.class, "bit_count", count -> count.child().dataType() instanceof IntegralType);
  }

  private static <E extends BinaryArithmetic> void arithmetic(Table table, Class<E> kind, String symbol) {
    table.add(kind, (expression, to) -> {
      int[] operands = to.operands(expression);
      Overflow overflow = SparkTypes.isInterval(expression.dataType()) ? Overflow.RAISE : Overflow.of(expression);
      return to.parts().arithmetic(symbol, operands[0], operands[1], expression.dataType(), overflow);
    });
  }

  /** Spark computes the divisor first. */
  private static int quotient(IntegralDivide divide, Translator to) throws Declined {
    Table.require(divide.left().dataType().equals(DataTypes.LongType), divide);
    Parts parts = to.parts();
    int[] operands = to.operands(divide);
    Overflow overflow = Overflow.of(divide);
    int divisor = overflow == Overflow.WRAP ? parts.call("nullif", operands[1], parts.integer(0)) : operands[1];
    int quotient = parts.inMode(parts.call("div", operands[0], divisor), overflow);
    return parts.call("if", parts.call("isnull", divisor), parts.nullOf(DataTypes.LongType), quotient);
  }

  /** The sum wraps around, and for the two narrow integers it is that of ints. */
  private static int pmod(Pmod pmod, Translator to) throws Declined {
    Parts parts = to.parts();
    DataType type = pmod.dataType();
    int[] operands = to.operands(pmod);
    int rest = parts.arithmetic("%", operands[0], operands[1], type, Overflow.of(pmod));
    Table.require(
        !(type instanceof DecimalType) || digitsOf(pmod.right()) + ((DecimalType) type).scale() < MOST_DIGITS, pmod);
    int widened = type.defaultSize() < Integer.BYTES ? parts.cast(rest, DataTypes.IntegerType, Overflow.WRAP) : rest;
    int again = parts.call("try_mod", parts.call("wrapping_add", widened, operands[1]), operands[1]);
    return parts.call("if", parts.call("<", rest, parts.integer(0)), parts.cast(again, type, Overflow.of(pmod)), rest);
  }

  private static int digitsOf(Expression decimal) {
    return ((DecimalType) decimal.dataType()).precision() - ((DecimalType) decimal.dataType()).scale();
  }

  private static int round(RoundBase round, String name, boolean failsOnError, Translator to) throws Declined {
    int places = (Integer) Table.constant(round.right(), round);
    boolean isDecimal = round.dataType() instanceof DecimalType;
    Table.require(
        Math.abs((long) places) < 1000 && !(isDecimal && places < 0 && digitsOf(round.left()) == MOST_DIGITS), round);
    Overflow overflow = isDecimal ? Overflow.NULL : failsOnError ? Overflow.RAISE : Overflow.WRAP;
    return to.parts().inMode(to.parts().call(name, to.operands(round)), overflow);
  }

  /** Adding 0.0 makes -0.0 into 0.0. */
  private static int normalize(NormalizeNaNAndZero normal, Translator to) throws Declined {
    Parts parts = to.parts();
    int value = to.operands(normal)[0];
    int nan = parts.literal(Double.NaN, normal.dataType());
    return parts.call(
        "if", parts.call("isnan", value), nan, parts.call("+", value, parts.number(0, normal.dataType())));
  }

  /** Spark rounds a negated decimal to the 34 digits of Scala's default. */
  private static int negate(Expression result, int value, boolean failsOnError, Parts parts) throws Declined {
    DataType type = result.dataType();
    boolean isDecimal = type instanceof DecimalType;
    Table.require(!isDecimal || ((DecimalType) type).precision() <= MathContext.DECIMAL128.getPrecision(), result);
    boolean isExact = failsOnError || SparkTypes.isInterval(type);
    int factor = parts.number(-1, isDecimal ? DataTypes.IntegerType : type);
    return parts.arithmetic("*", value, factor, type, isExact ? Overflow.RAISE : Overflow.WRAP);
  }

  /** Unlike negation, subtraction turns both zeros into 0.0. */
  private static int abs(Abs abs, Translator to) throws Declined {
    Parts parts = to.parts();
    int value = to.operands(abs)[0];
    int zero = parts.number(0, abs.dataType());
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

  /** A buffer's sum of decimals is null once it has overflowed. */
  private static int sumOrOverflow(Expression buffer, boolean nullOnOverflow, Translator to) throws Declined {
    Parts parts = to.parts();
    int sum = to.operand(buffer);
    if (nullOnOverflow) {
      return sum;
    }
    return parts.call("coalesce", sum, parts.failure(buffer.dataType()));
  }

  private static int powerOfTen(int exponent, Parts parts) throws Declined {
    DecimalType type = new DecimalType(Math.abs(exponent) + 1, Math.max(0, -exponent));
    return parts.literal(Decimal.apply(BigDecimal.ONE.movePointRight(exponent)), type);
  }
}
