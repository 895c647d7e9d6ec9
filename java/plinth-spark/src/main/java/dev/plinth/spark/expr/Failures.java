package dev.plinth.spark.expr;

import dev.plinth.spark.base.Scala;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.apache.spark.sql.catalyst.expressions.Add;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.ArrayContains;
import org.apache.spark.sql.catalyst.expressions.ArrayJoin;
import org.apache.spark.sql.catalyst.expressions.ArrayMax;
import org.apache.spark.sql.catalyst.expressions.ArrayMin;
import org.apache.spark.sql.catalyst.expressions.ArrayPosition;
import org.apache.spark.sql.catalyst.expressions.Ascii;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.BinaryComparison;
import org.apache.spark.sql.catalyst.expressions.BinaryMathExpression;
import org.apache.spark.sql.catalyst.expressions.BitLength;
import org.apache.spark.sql.catalyst.expressions.BitwiseAnd;
import org.apache.spark.sql.catalyst.expressions.BitwiseCount;
import org.apache.spark.sql.catalyst.expressions.BitwiseNot;
import org.apache.spark.sql.catalyst.expressions.BitwiseOr;
import org.apache.spark.sql.catalyst.expressions.BitwiseXor;
import org.apache.spark.sql.catalyst.expressions.BloomFilterMightContain;
import org.apache.spark.sql.catalyst.expressions.CaseWhen;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.Ceil;
import org.apache.spark.sql.catalyst.expressions.Chr;
import org.apache.spark.sql.catalyst.expressions.Coalesce;
import org.apache.spark.sql.catalyst.expressions.Concat;
import org.apache.spark.sql.catalyst.expressions.ConcatWs;
import org.apache.spark.sql.catalyst.expressions.CreateArray;
import org.apache.spark.sql.catalyst.expressions.CreateNamedStruct;
import org.apache.spark.sql.catalyst.expressions.DateAdd;
import org.apache.spark.sql.catalyst.expressions.DateDiff;
import org.apache.spark.sql.catalyst.expressions.DateFromUnixDate;
import org.apache.spark.sql.catalyst.expressions.DateSub;
import org.apache.spark.sql.catalyst.expressions.DayOfMonth;
import org.apache.spark.sql.catalyst.expressions.DayOfWeek;
import org.apache.spark.sql.catalyst.expressions.DayOfYear;
import org.apache.spark.sql.catalyst.expressions.DivModLike;
import org.apache.spark.sql.catalyst.expressions.Divide;
import org.apache.spark.sql.catalyst.expressions.Empty2Null;
import org.apache.spark.sql.catalyst.expressions.EqualTo;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Floor;
import org.apache.spark.sql.catalyst.expressions.GetArrayItem;
import org.apache.spark.sql.catalyst.expressions.GetMapValue;
import org.apache.spark.sql.catalyst.expressions.GetStructField;
import org.apache.spark.sql.catalyst.expressions.Greatest;
import org.apache.spark.sql.catalyst.expressions.Hex;
import org.apache.spark.sql.catalyst.expressions.Hour;
import org.apache.spark.sql.catalyst.expressions.If;
import org.apache.spark.sql.catalyst.expressions.In;
import org.apache.spark.sql.catalyst.expressions.InSet;
import org.apache.spark.sql.catalyst.expressions.InitCap;
import org.apache.spark.sql.catalyst.expressions.IsNaN;
import org.apache.spark.sql.catalyst.expressions.IsNotNull;
import org.apache.spark.sql.catalyst.expressions.IsNull;
import org.apache.spark.sql.catalyst.expressions.KnownFloatingPointNormalized;
import org.apache.spark.sql.catalyst.expressions.KnownNotNull;
import org.apache.spark.sql.catalyst.expressions.KnownNullable;
import org.apache.spark.sql.catalyst.expressions.LastDay;
import org.apache.spark.sql.catalyst.expressions.Least;
import org.apache.spark.sql.catalyst.expressions.Length;
import org.apache.spark.sql.catalyst.expressions.Like;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.Lower;
import org.apache.spark.sql.catalyst.expressions.MapKeys;
import org.apache.spark.sql.catalyst.expressions.MapValues;
import org.apache.spark.sql.catalyst.expressions.Md5;
import org.apache.spark.sql.catalyst.expressions.MicrosToTimestamp;
import org.apache.spark.sql.catalyst.expressions.Minute;
import org.apache.spark.sql.catalyst.expressions.Month;
import org.apache.spark.sql.catalyst.expressions.MonthsBetween;
import org.apache.spark.sql.catalyst.expressions.Multiply;
import org.apache.spark.sql.catalyst.expressions.Murmur3Hash;
import org.apache.spark.sql.catalyst.expressions.NaNvl;
import org.apache.spark.sql.catalyst.expressions.Not;
import org.apache.spark.sql.catalyst.expressions.OctetLength;
import org.apache.spark.sql.catalyst.expressions.Or;
import org.apache.spark.sql.catalyst.expressions.Quarter;
import org.apache.spark.sql.catalyst.expressions.RLike;
import org.apache.spark.sql.catalyst.expressions.RegExpExtractBase;
import org.apache.spark.sql.catalyst.expressions.RegExpReplace;
import org.apache.spark.sql.catalyst.expressions.Remainder;
import org.apache.spark.sql.catalyst.expressions.Reverse;
import org.apache.spark.sql.catalyst.expressions.RoundBase;
import org.apache.spark.sql.catalyst.expressions.Second;
import org.apache.spark.sql.catalyst.expressions.Sha1;
import org.apache.spark.sql.catalyst.expressions.Sha2;
import org.apache.spark.sql.catalyst.expressions.ShiftLeft;
import org.apache.spark.sql.catalyst.expressions.ShiftRight;
import org.apache.spark.sql.catalyst.expressions.ShiftRightUnsigned;
import org.apache.spark.sql.catalyst.expressions.Size;
import org.apache.spark.sql.catalyst.expressions.SortArray;
import org.apache.spark.sql.catalyst.expressions.SoundEx;
import org.apache.spark.sql.catalyst.expressions.String2TrimExpression;
import org.apache.spark.sql.catalyst.expressions.StringInstr;
import org.apache.spark.sql.catalyst.expressions.StringLPad;
import org.apache.spark.sql.catalyst.expressions.StringLocate;
import org.apache.spark.sql.catalyst.expressions.StringPredicate;
import org.apache.spark.sql.catalyst.expressions.StringRPad;
import org.apache.spark.sql.catalyst.expressions.StringReplace;
import org.apache.spark.sql.catalyst.expressions.StringSplit;
import org.apache.spark.sql.catalyst.expressions.StringTranslate;
import org.apache.spark.sql.catalyst.expressions.Substring;
import org.apache.spark.sql.catalyst.expressions.SubstringIndex;
import org.apache.spark.sql.catalyst.expressions.Subtract;
import org.apache.spark.sql.catalyst.expressions.TimestampToLongBase;
import org.apache.spark.sql.catalyst.expressions.UnaryMathExpression;
import org.apache.spark.sql.catalyst.expressions.UnaryPositive;
import org.apache.spark.sql.catalyst.expressions.UnixDate;
import org.apache.spark.sql.catalyst.expressions.UnscaledValue;
import org.apache.spark.sql.catalyst.expressions.Upper;
import org.apache.spark.sql.catalyst.expressions.WeekDay;
import org.apache.spark.sql.catalyst.expressions.WeekOfYear;
import org.apache.spark.sql.catalyst.expressions.XxHash64;
import org.apache.spark.sql.catalyst.expressions.Year;
import org.apache.spark.sql.catalyst.optimizer.NormalizeNaNAndZero;
import org.apache.spark.sql.execution.ScalarSubquery;
import org.apache.spark.sql.types.NumericType;

/** Which expressions can fail, so that it matters which rows they are computed for. */
public final class Failures {
  /** These give a value for any operands. Plinth lacks some of them. */
  private static final List<Class<?>> TOTAL = List.of(
      Attribute.class, Alias.class, Literal.class, ScalarSubquery.class, KnownNotNull.class, And.class, Or.class,
      Not.class, BinaryComparison.class, In.class, InSet.class, IsNull.class, IsNotNull.class, IsNaN.class, If.class,
      CaseWhen.class, Coalesce.class, Empty2Null.class, StringPredicate.class, Year.class, Quarter.class, Month.class,
      DayOfMonth.class, DayOfWeek.class, Hour.class, Minute.class, Second.class, DateAdd.class, DateSub.class,
      DateDiff.class, UnscaledValue.class, KnownFloatingPointNormalized.class, NormalizeNaNAndZero.class,
      GetStructField.class, CreateNamedStruct.class, Substring.class, Length.class, Lower.class, Upper.class,
      XxHash64.class, BloomFilterMightContain.class, Murmur3Hash.class, Reverse.class, String2TrimExpression.class,
      KnownNullable.class, NaNvl.class, Least.class, Greatest.class, UnaryPositive.class, UnaryMathExpression.class,
      BinaryMathExpression.class, BitwiseAnd.class, BitwiseOr.class, BitwiseXor.class, BitwiseNot.class,
      BitwiseCount.class, ShiftLeft.class, ShiftRight.class, ShiftRightUnsigned.class, OctetLength.class,
      BitLength.class, SubstringIndex.class, StringInstr.class, StringLocate.class, StringLPad.class, StringRPad.class,
      StringReplace.class, StringTranslate.class, Ascii.class, Chr.class, Concat.class, ConcatWs.class, InitCap.class,
      WeekDay.class, DayOfYear.class, WeekOfYear.class, LastDay.class, UnixDate.class, DateFromUnixDate.class,
      TimestampToLongBase.class, MicrosToTimestamp.class, MonthsBetween.class, CreateArray.class, Size.class,
      GetMapValue.class, MapKeys.class, MapValues.class, ArrayContains.class, ArrayPosition.class, ArrayJoin.class,
      SoundEx.class, Hex.class, Md5.class, Sha1.class, Sha2.class, ArrayMin.class, ArrayMax.class, SortArray.class);

  private static final Set<Class<?>> ARITHMETIC =
      Set.of(Add.class, Subtract.class, Multiply.class, Divide.class, Remainder.class);

  private Failures() {}

  /** Whether it is not known to be deterministic and free of errors. */
  public static boolean mayFail(Expression expression) {
    return mayFail(expression, List.of());
  }

  /** @param nonZero what earlier conditions have shown not to be zero in the rows that reach it */
  private static boolean mayFail(Expression expression, List<Expression> nonZero) {
    List<Expression> children = Scala.list(expression.children());
    boolean isSafeDivision = expression instanceof Divide && SparkTypes.isFloat(expression.dataType())
        && (isNullIfZero(children.get(1)) || nonZero.stream().anyMatch(children.get(1)::semanticEquals));
    if (!isSafeDivision && !isTotal(expression)) {
      return true;
    }
    boolean hasBranches = expression instanceof If || expression instanceof CaseWhen;
    List<Expression> known = new ArrayList<>(nonZero);
    for (int place = 0; place < children.size(); place++) {
      if (mayFail(children.get(place), known)) {
        return true;
      } else if (hasBranches && place % 2 == 1) {
        testedForZero(children.get(place - 1)).ifPresent(known::add);
      }
    }
    return false;
  }

  private static Optional<Expression> testedForZero(Expression condition) {
    Expression other = condition instanceof EqualTo ? ((EqualTo) condition).right() : null;
    Object constant = other instanceof Literal ? ((Literal) other).value() : null;
    boolean isZero = constant instanceof Number && ((Number) constant).doubleValue() == 0;
    return isZero ? Optional.of(((EqualTo) condition).left()) : Optional.empty();
  }

  private static boolean isNullIfZero(Expression divisor) {
    if (!(divisor instanceof If)) {
      return false;
    }
    If choice = (If) divisor;
    boolean givesNull = choice.trueValue() instanceof Literal && ((Literal) choice.trueValue()).value() == null;
    return givesNull && testedForZero(choice.predicate()).filter(choice.falseValue()::semanticEquals).isPresent();
  }

  private static boolean isTotal(Expression part) {
    if (part instanceof Cast) {
      return Casts.isTotal((Cast) part);
    } else if (part instanceof Like) {
      Like like = (Like) part;
      return like.right() instanceof Literal && StringFunctions.isValid(like.right().toString(), like.escapeChar());
    } else if (part instanceof RLike || part instanceof StringSplit) {
      return StringFunctions.groupsOf(part.children().apply(1)) >= 0;
    } else if (part instanceof RegExpExtractBase) {
      return part.children().last() instanceof Literal
          && hasGroup(part.children().apply(1), part.children().last().eval(null));
    } else if (part instanceof RegExpReplace) {
      Expression replacement = ((RegExpReplace) part).rep();
      return hasGroup(part.children().apply(1), 0) && replacement instanceof Literal
          && replacement.toString().matches("[^$\\\\]*");
    } else if (part instanceof GetArrayItem) {
      return !((GetArrayItem) part).failOnError();
    } else if (part instanceof Floor || part instanceof Ceil) {
      return !NumberFunctions.failsBeyondLongs(part);
    } else if (part instanceof RoundBase) {
      return part.children().last() instanceof Literal
          && (SparkTypes.isFloat(part.dataType()) || !part.children().last().toString().startsWith("-"));
    } else if (ARITHMETIC.contains(part.getClass())) {
      return part.dataType() instanceof NumericType && (Overflow.of(part) != Overflow.RAISE || cannotOverflow(part));
    }
    return Table.keyOf(part).endsWith(".readSidePadding") || TOTAL.stream().anyMatch(kind -> kind.isInstance(part));
  }

  private static boolean hasGroup(Expression pattern, Object group) {
    return group instanceof Integer && (Integer) group >= 0 && (Integer) group <= StringFunctions.groupsOf(pattern);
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
