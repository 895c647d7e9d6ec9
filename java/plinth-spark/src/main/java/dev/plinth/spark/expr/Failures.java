package dev.plinth.spark.expr;

import java.util.List;
import java.util.Set;
import org.apache.spark.sql.catalyst.expressions.Add;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.BinaryComparison;
import org.apache.spark.sql.catalyst.expressions.BloomFilterMightContain;
import org.apache.spark.sql.catalyst.expressions.CaseWhen;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.Coalesce;
import org.apache.spark.sql.catalyst.expressions.CreateNamedStruct;
import org.apache.spark.sql.catalyst.expressions.DateAdd;
import org.apache.spark.sql.catalyst.expressions.DateDiff;
import org.apache.spark.sql.catalyst.expressions.DateSub;
import org.apache.spark.sql.catalyst.expressions.DayOfMonth;
import org.apache.spark.sql.catalyst.expressions.DayOfWeek;
import org.apache.spark.sql.catalyst.expressions.DivModLike;
import org.apache.spark.sql.catalyst.expressions.Divide;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GetStructField;
import org.apache.spark.sql.catalyst.expressions.Hour;
import org.apache.spark.sql.catalyst.expressions.If;
import org.apache.spark.sql.catalyst.expressions.In;
import org.apache.spark.sql.catalyst.expressions.InSet;
import org.apache.spark.sql.catalyst.expressions.IsNaN;
import org.apache.spark.sql.catalyst.expressions.IsNotNull;
import org.apache.spark.sql.catalyst.expressions.IsNull;
import org.apache.spark.sql.catalyst.expressions.KnownFloatingPointNormalized;
import org.apache.spark.sql.catalyst.expressions.KnownNotNull;
import org.apache.spark.sql.catalyst.expressions.Length;
import org.apache.spark.sql.catalyst.expressions.Like;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.Lower;
import org.apache.spark.sql.catalyst.expressions.Minute;
import org.apache.spark.sql.catalyst.expressions.Month;
import org.apache.spark.sql.catalyst.expressions.Multiply;
import org.apache.spark.sql.catalyst.expressions.Murmur3Hash;
import org.apache.spark.sql.catalyst.expressions.Not;
import org.apache.spark.sql.catalyst.expressions.Or;
import org.apache.spark.sql.catalyst.expressions.Quarter;
import org.apache.spark.sql.catalyst.expressions.Remainder;
import org.apache.spark.sql.catalyst.expressions.Reverse;
import org.apache.spark.sql.catalyst.expressions.Second;
import org.apache.spark.sql.catalyst.expressions.String2TrimExpression;
import org.apache.spark.sql.catalyst.expressions.StringPredicate;
import org.apache.spark.sql.catalyst.expressions.Substring;
import org.apache.spark.sql.catalyst.expressions.Subtract;
import org.apache.spark.sql.catalyst.expressions.UnscaledValue;
import org.apache.spark.sql.catalyst.expressions.Upper;
import org.apache.spark.sql.catalyst.expressions.XxHash64;
import org.apache.spark.sql.catalyst.expressions.Year;
import org.apache.spark.sql.catalyst.optimizer.NormalizeNaNAndZero;
import org.apache.spark.sql.execution.ScalarSubquery;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.NumericType;

/** Which expressions can fail, so that it matters which rows they are computed for. */
public final class Failures {
  /** These give a value for any operands. Plinth lacks some of them. */
  private static final List<Class<?>> TOTAL = List.of(
      Attribute.class, Alias.class, Literal.class, ScalarSubquery.class, KnownNotNull.class, And.class, Or.class,
      Not.class, BinaryComparison.class, In.class, InSet.class, IsNull.class, IsNotNull.class, IsNaN.class, If.class,
      CaseWhen.class, Coalesce.class, StringPredicate.class, Year.class, Quarter.class, Month.class, DayOfMonth.class,
      DayOfWeek.class, Hour.class, Minute.class, Second.class, DateAdd.class, DateSub.class, DateDiff.class,
      UnscaledValue.class, KnownFloatingPointNormalized.class, NormalizeNaNAndZero.class, GetStructField.class,
      CreateNamedStruct.class, Substring.class, Length.class, Lower.class, Upper.class, XxHash64.class,
      BloomFilterMightContain.class, Murmur3Hash.class, Reverse.class, String2TrimExpression.class);

  private static final Set<Class<?>> ARITHMETIC =
      Set.of(Add.class, Subtract.class, Multiply.class, Divide.class, Remainder.class);

  private Failures() {}

  /** Whether it is not known to be deterministic and free of errors. */
  public static boolean mayFail(Expression expression) {
    return expression.find(part -> !isTotal(part)).isDefined();
  }

  private static boolean isTotal(Expression part) {
    if (part instanceof Cast) {
      DataType from = ((Cast) part).child().dataType();
      boolean isWidening = Cast.canUpCast(from, part.dataType()) || part.dataType().equals(DataTypes.DoubleType);
      return Functions.isExact((Cast) part) && (isWidening || Overflow.of(part) != Overflow.RAISE);
    } else if (part instanceof Like) {
      return Functions.isOfBytes((Like) part);
    } else if (ARITHMETIC.contains(part.getClass())) {
      return part.dataType() instanceof NumericType && (Overflow.of(part) != Overflow.RAISE || cannotOverflow(part));
    }
    return TOTAL.stream().anyMatch(kind -> kind.isInstance(part));
  }

  private static boolean cannotOverflow(Expression arithmetic) {
    boolean isFloat = SparkTypes.isFloat(arithmetic.dataType());
    if (!(arithmetic instanceof DivModLike)) {
      return isFloat;
    }
    Expression divisor = arithmetic.children().last();
    Object constant = divisor instanceof Literal ? ((Literal) divisor).value() : null;
    boolean isNeverZero = constant instanceof Number && ((Number) constant).doubleValue() != 0;
    return isNeverZero && (isFloat || arithmetic instanceof Remainder);
  }
}
