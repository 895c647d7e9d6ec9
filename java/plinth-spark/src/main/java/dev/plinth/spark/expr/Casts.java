package dev.plinth.spark.expr;

import dev.plinth.spark.base.Declined;
import dev.plinth.spark.base.Shims;
import java.time.ZoneOffset;
import java.util.Map;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DatetimeType;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.FractionalType;
import org.apache.spark.sql.types.IntegralType;

/** Casts. Plinth's own are in UTC, so those that need the session's zone are functions. */
final class Casts {
  /** The digits before the point of the seconds that a timestamp always holds. */
  private static final int SECONDS_DIGITS = 12;
  private static final int FRACTION_DIGITS = 18;

  /** The functions that cast an instant in a zone, by the type that they give. */
  private static final Map<DataType, String> FROM_INSTANTS = Map.of(
      DataTypes.StringType, "to_string",
      DataTypes.DateType, "date_of",
      DataTypes.TimestampNTZType, "from_utc_timestamp");
  /** Those that give an instant, by the type that they take. */
  private static final Map<DataType, String> TO_INSTANTS =
      Map.of(DataTypes.DateType, "start_of_day", DataTypes.TimestampNTZType, "to_utc_timestamp");

  private Casts() {}

  static int translate(Cast cast, Translator to) throws Declined {
    Table.require(isSupported(cast.child().dataType(), cast.dataType()), cast);
    Parts parts = to.parts();
    DataType from = cast.child().dataType();
    DataType type = cast.dataType();
    int value = to.operands(cast)[0];
    boolean isInstant = type.equals(DataTypes.TimestampType);
    if (Shims.isPlainString(from) && (SparkTypes.isTimestamp(type) || type instanceof FractionalType)) {
      int own = isInstant ? parts.call("try_parse_timestamp", value, Zones.table(cast.zoneId(), parts))
                          : parts.cast(value, type, Overflow.NULL);
      return to.parsed(cast, own, Overflow.of(cast) == Overflow.RAISE);
    }
    // Spark's functions of zones fail in either mode.
    Overflow always = Overflow.of(cast) == Overflow.NULL ? Overflow.NULL : Overflow.RAISE;
    String inZone = functionInZone(from, type);
    if (inZone != null && !Zones.of(cast, DataTypes.TimestampType).equals(ZoneOffset.UTC)) {
      return parts.inMode(parts.call(inZone, value, Zones.table(cast.zoneId(), parts)), always);
    }
    // Spark 3.5 wraps the seconds of a timestamp, where Spark 4 gives null.
    if (Shims.IS_SPARK_3 && SparkTypes.isTimestamp(from) && type instanceof IntegralType) {
      value = parts.cast(value, DataTypes.LongType, Overflow.RAISE);
    }
    int own = parts.cast(value, type, from.equals(DataTypes.DateType) ? always : Overflow.of(cast));
    boolean showsEveryDigit =
        Shims.isPlainString(type) || type instanceof DecimalType && ((DecimalType) type).precision() > 15;
    return SparkTypes.isFloat(from) && showsEveryDigit && Runtime.version().feature() < 19
        ? withOldDigits(cast, value, own, to)
        : own;
  }

  /** Before Java 19, a large or a small float may print with more digits than it needs. Those rows are Spark's. */
  private static int withOldDigits(Cast cast, int value, int own, Translator to) throws Declined {
    Parts parts = to.parts();
    boolean isNarrow = cast.child().dataType().equals(DataTypes.FloatType) && Shims.isPlainString(cast.dataType());
    int size = parts.call("abs", value);
    int isSmall = parts.call("and", parts.call(">", size, parts.integer(0)),
        parts.call("<", size, parts.literal(1e-3, DataTypes.DoubleType)));
    int isLarge = parts.call(">=", size, parts.literal(isNarrow ? 1e7 : 1e15, DataTypes.DoubleType));
    return parts.call("coalesce", to.sparksValue(cast, parts.call("or", isSmall, isLarge)), own);
  }

  private static String functionInZone(DataType from, DataType to) {
    if (from.equals(DataTypes.TimestampType)) {
      return FROM_INSTANTS.get(to);
    }
    return to.equals(DataTypes.TimestampType) ? TO_INSTANTS.get(from) : null;
  }

  static boolean isSupported(DataType from, DataType to) {
    if (SparkTypes.isNested(from) || SparkTypes.isNested(to)) {
      return DataType.equalsStructurally(from, to, true);
    } else if (SparkTypes.isInterval(from) || SparkTypes.isInterval(to)) {
      return from.equals(to);
    } else if (from.equals(DataTypes.BinaryType) || to.equals(DataTypes.BinaryType)) {
      return SparkTypes.isBytes(from) && SparkTypes.isBytes(to);
    } else if (from.equals(DataTypes.DateType)) {
      return to instanceof DatetimeType || Shims.isPlainString(to) && !TimeFunctions.hasPolicy("LEGACY");
    } else if (from instanceof DecimalType && to instanceof DatetimeType) {
      DecimalType seconds = (DecimalType) from;
      return seconds.precision() - seconds.scale() <= SECONDS_DIGITS && seconds.scale() <= FRACTION_DIGITS;
    }
    return true;
  }

  /** Whether it gives a value or a null for any operand. */
  static boolean isTotal(Cast cast) {
    DataType from = cast.child().dataType();
    DataType to = cast.dataType();
    boolean mayOverflowInZone = from instanceof DatetimeType && SparkTypes.isTimestamp(to);
    boolean isWidening = Cast.canUpCast(from, to) || SparkTypes.isBytes(to) || SparkTypes.isNested(to)
        || (SparkTypes.isFloat(to) || to.equals(DataTypes.BooleanType) || to.equals(DataTypes.DateType))
            && !SparkTypes.isBytes(from);
    return isSupported(from, to) && !mayOverflowInZone && (isWidening || Overflow.of(cast) != Overflow.RAISE);
  }
}
