package dev.plinth.spark.expr;

import com.fasterxml.jackson.annotation.JsonValue;
import java.util.Locale;
import org.apache.spark.sql.catalyst.expressions.BinaryArithmetic;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.EvalMode;
import org.apache.spark.sql.catalyst.expressions.Expression;

/** What becomes of a result that does not fit its type, or of a division by zero. */
public enum Overflow {
  RAISE,
  WRAP,
  NULL;

  /** The mode of a cast or of binary arithmetic, from Spark's: ANSI, TRY or legacy. */
  public static Overflow of(Expression expression) {
    Object mode =
        expression instanceof Cast ? ((Cast) expression).evalMode() : ((BinaryArithmetic) expression).evalMode();
    return mode.equals(EvalMode.ANSI()) ? RAISE : mode.equals(EvalMode.TRY()) ? NULL : WRAP;
  }

  @JsonValue
  String inMessage() {
    return name().toLowerCase(Locale.ROOT);
  }
}
