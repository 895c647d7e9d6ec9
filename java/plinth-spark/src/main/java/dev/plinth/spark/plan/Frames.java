package dev.plinth.spark.plan;

import dev.plinth.spark.base.Declined;
import dev.plinth.spark.base.Scala;
import dev.plinth.spark.base.Shims;
import dev.plinth.spark.expr.SparkTypes;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.catalyst.expressions.Add;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.Coalesce;
import org.apache.spark.sql.catalyst.expressions.CurrentRow$;
import org.apache.spark.sql.catalyst.expressions.DateAdd;
import org.apache.spark.sql.catalyst.expressions.DateAddYMInterval;
import org.apache.spark.sql.catalyst.expressions.DecimalAddNoOverflowCheck;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.ExtractANSIIntervalDays;
import org.apache.spark.sql.catalyst.expressions.If;
import org.apache.spark.sql.catalyst.expressions.IsNull;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.RowFrame$;
import org.apache.spark.sql.catalyst.expressions.SortOrder;
import org.apache.spark.sql.catalyst.expressions.SpecialFrameBoundary;
import org.apache.spark.sql.catalyst.expressions.SpecifiedWindowFrame;
import org.apache.spark.sql.catalyst.expressions.TimestampAddYMInterval;
import org.apache.spark.sql.catalyst.expressions.UnaryMinus;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.YearMonthIntervalType;
import scala.Option;

/** Spark's frames as the edges of rust/plinth/src/exec/window/frames.rs, which lie between rows. */
final class Frames {
  static final List<Object> WHOLE = List.of("partition_start", "partition_end");
  static final List<Object> UP_TO_ROW = List.of("partition_start", row(1));
  static final List<Object> BEFORE_PEERS = List.of("partition_start", "peers_start");
  static final List<Object> UP_TO_PEERS = List.of("partition_start", "peers_end");

  /** Gives the name of a column with an expression's values. */
  interface Inputs {
    String nameOf(Expression values) throws Declined;
  }

  private Frames() {}

  static Object row(long offset) {
    return Map.of("row", offset);
  }

  /** A key of order that has room for the bounds of a frame, as far as any type has. */
  static SortOrder widened(SortOrder key) {
    if (!(key.dataType() instanceof DecimalType)) {
      return key;
    }
    DecimalType type = (DecimalType) key.dataType();
    DataType wider = new DecimalType(Math.min(type.precision() + 1, DecimalType.MAX_PRECISION()), type.scale());
    return (SortOrder) key.withNewChildren(
        Scala.seq(Collections.nCopies(key.children().size(), new Cast(key.child(), wider, Option.empty()))));
  }

  static List<Object> edges(SpecifiedWindowFrame frame, List<SortOrder> order, Inputs inputs) throws Declined {
    return List.of(edge(frame, true, order, inputs), edge(frame, false, order, inputs));
  }

  private static Object edge(SpecifiedWindowFrame frame, boolean isStart, List<SortOrder> order, Inputs inputs)
      throws Declined {
    Expression bound = isStart ? frame.lower() : frame.upper();
    if (bound instanceof SpecialFrameBoundary && bound != CurrentRow$.MODULE$) {
      return WHOLE.get(isStart ? 0 : 1);
    } else if (frame.frameType() == RowFrame$.MODULE$) {
      return row((bound == CurrentRow$.MODULE$ ? 0 : ((Number) bound.eval(null)).longValue()) + (isStart ? 0 : 1));
    } else if (bound == CurrentRow$.MODULE$) {
      return isStart ? "peers_start" : "peers_end";
    }
    Expression offset = order.get(0).isAscending() ? bound : new UnaryMinus(bound);
    Expression key = order.get(0).child();
    return Map.of(isStart ? "reaching" : "within",
        inputs.nameOf(
            plus(key, new Literal(offset.eval(null), offset.dataType()), isStart == order.get(0).isAscending())));
  }

  private static Expression plus(Expression key, Literal offset, boolean isLeast) throws Declined {
    Option<String> zone = Option.apply(SQLConf.get().sessionLocalTimeZone());
    boolean isMonths = offset.dataType() instanceof YearMonthIntervalType;
    if (offset.value() == null) {
      throw new Declined("a frame's bound is null");
    } else if (key.dataType().equals(DataTypes.DateType)) {
      return isMonths
          ? new DateAddYMInterval(key, offset)
          : new DateAdd(key, SparkTypes.isInterval(offset.dataType()) ? new ExtractANSIIntervalDays(offset) : offset);
    } else if (SparkTypes.isTimestamp(key.dataType())) {
      return isMonths ? new TimestampAddYMInterval(key, offset, zone) : Shims.timestampPlus(key, offset, zone);
    }
    return key.dataType() instanceof DecimalType ? decimalPlus(key, offset, isLeast) : new Add(key, offset);
  }

  /**
   * Spark lets the sum pass the greatest decimal. That one serves as well, but only where the frame reaches out to it.
   */
  private static Expression decimalPlus(Expression key, Literal offset, boolean isLeast) throws Declined {
    DecimalType type = (DecimalType) key.dataType();
    int sign = ((Decimal) offset.value()).toJavaBigDecimal().signum();
    if (type.precision() == DecimalType.MAX_PRECISION() && sign == (isLeast ? 1 : -1)) {
      throw new Declined("a frame of decimals of 38 digits must reach its own row");
    }
    BigInteger most = BigInteger.TEN.pow(type.precision()).subtract(BigInteger.ONE);
    Literal end = new Literal(Decimal.apply(new BigDecimal(isLeast ? most.negate() : most, type.scale())), type);
    Expression sum = new Coalesce(Scala.seq(List.of(new DecimalAddNoOverflowCheck(key, offset, type), end)));
    return new If(new IsNull(key), new Literal(null, type), sum);
  }
}
