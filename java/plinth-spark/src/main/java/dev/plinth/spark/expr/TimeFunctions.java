package dev.plinth.spark.expr;

import dev.plinth.spark.base.Declined;
import dev.plinth.spark.base.Scala;
import dev.plinth.spark.base.Shims;
import java.time.DateTimeException;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.commons.lang3.ArrayUtils;
import org.apache.spark.sql.catalyst.expressions.AddMonths;
import org.apache.spark.sql.catalyst.expressions.DateAdd;
import org.apache.spark.sql.catalyst.expressions.DateAddInterval;
import org.apache.spark.sql.catalyst.expressions.DateAddYMInterval;
import org.apache.spark.sql.catalyst.expressions.DateDiff;
import org.apache.spark.sql.catalyst.expressions.DateFormatClass;
import org.apache.spark.sql.catalyst.expressions.DateFromUnixDate;
import org.apache.spark.sql.catalyst.expressions.DateSub;
import org.apache.spark.sql.catalyst.expressions.DayOfMonth;
import org.apache.spark.sql.catalyst.expressions.DayOfWeek;
import org.apache.spark.sql.catalyst.expressions.DayOfYear;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.ExtractANSIIntervalDays;
import org.apache.spark.sql.catalyst.expressions.FromUTCTimestamp;
import org.apache.spark.sql.catalyst.expressions.FromUnixTime;
import org.apache.spark.sql.catalyst.expressions.GetTimestamp;
import org.apache.spark.sql.catalyst.expressions.Hour;
import org.apache.spark.sql.catalyst.expressions.LastDay;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.MakeDate;
import org.apache.spark.sql.catalyst.expressions.MicrosToTimestamp;
import org.apache.spark.sql.catalyst.expressions.MillisToTimestamp;
import org.apache.spark.sql.catalyst.expressions.Minute;
import org.apache.spark.sql.catalyst.expressions.Month;
import org.apache.spark.sql.catalyst.expressions.MonthsBetween;
import org.apache.spark.sql.catalyst.expressions.Quarter;
import org.apache.spark.sql.catalyst.expressions.Second;
import org.apache.spark.sql.catalyst.expressions.SecondsToTimestamp;
import org.apache.spark.sql.catalyst.expressions.SubtractDates;
import org.apache.spark.sql.catalyst.expressions.SubtractTimestamps;
import org.apache.spark.sql.catalyst.expressions.TimestampAddYMInterval;
import org.apache.spark.sql.catalyst.expressions.ToTimestamp;
import org.apache.spark.sql.catalyst.expressions.ToUTCTimestamp;
import org.apache.spark.sql.catalyst.expressions.ToUnixTimestamp;
import org.apache.spark.sql.catalyst.expressions.TruncDate;
import org.apache.spark.sql.catalyst.expressions.TruncTimestamp;
import org.apache.spark.sql.catalyst.expressions.UnixDate;
import org.apache.spark.sql.catalyst.expressions.UnixMicros;
import org.apache.spark.sql.catalyst.expressions.UnixMillis;
import org.apache.spark.sql.catalyst.expressions.UnixSeconds;
import org.apache.spark.sql.catalyst.expressions.UnixTimestamp;
import org.apache.spark.sql.catalyst.expressions.WeekDay;
import org.apache.spark.sql.catalyst.expressions.WeekOfYear;
import org.apache.spark.sql.catalyst.expressions.Year;
import org.apache.spark.sql.catalyst.util.DateTimeUtils;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.IntegralType;
import org.apache.spark.unsafe.types.CalendarInterval;

/** Functions of dates, timestamps and intervals. An interval is a number of months or of microseconds. */
final class TimeFunctions {
  private static final long SECOND = 1_000_000;
  private static final long DAY = 86_400 * SECOND;

  private TimeFunctions() {}

  static void addTo(Table table) {
    table.call(Year.class, "year");
    table.call(Quarter.class, "quarter");
    table.call(Month.class, "month");
    table.call(DayOfMonth.class, "day");
    table.call(DayOfWeek.class, "dayofweek");
    table.call(WeekDay.class, "weekday");
    table.call(DayOfYear.class, "dayofyear");
    table.call(WeekOfYear.class, "weekofyear");
    table.call(LastDay.class, "last_day");
    table.call(UnixDate.class, "unix_date");
    table.call(DateFromUnixDate.class, "date_from_unix_date");
    table.call(UnixMicros.class, "unix_micros");
    table.call(MicrosToTimestamp.class, "timestamp_micros");
    table.add(Hour.class, (hour, to) -> ofClock(hour, "hour", to));
    table.add(Minute.class, (minute, to) -> ofClock(minute, "minute", to));
    table.add(Second.class, (second, to) -> ofClock(second, "second", to));
    table.add(UnixSeconds.class, (count, to) -> unitsSinceEpoch(to.operands(count)[0], SECOND, to.parts()));
    table.add(UnixMillis.class, (count, to) -> unitsSinceEpoch(to.operands(count)[0], 1000, to.parts()));
    table.add(SecondsToTimestamp.class, (count, to) -> fromCount(count, SECOND, to));
    table.add(MillisToTimestamp.class, (count, to) -> fromCount(count, 1000, to));
    table.add(MakeDate.class, TimeFunctions::makeDate);
    table.add(TruncDate.class, (trunc, to) -> to.checkedCall("trunc", trunc, Scala.list(trunc.children())));
    table.add(TruncTimestamp.class, (trunc, to) ->
        to.checkedCall("date_trunc", trunc, Scala.list(trunc.children()), zoneOf(trunc, trunc.timestamp(), to)));
    table.add(FromUTCTimestamp.class, (shift, to) -> shift(shift, "from_utc_timestamp", to));
    table.add(ToUTCTimestamp.class, (shift, to) -> shift(shift, "to_utc_timestamp", to));
    addArithmetic(table);
    addText(table);
  }

  /** Even without ANSI mode, a date that Java has but whose days overflow is an error. */
  private static int makeDate(MakeDate make, Translator to) throws Declined {
    Parts parts = to.parts();
    int[] fields = to.operands(make);
    int date = parts.call("make_date", fields);
    if (make.failOnError()) {
      return date;
    }
    int inFirstCycle =
        parts.call("try_make_date", parts.call("%", fields[0], parts.integer(400)), fields[1], fields[2]);
    int years = parts.call("abs", parts.cast(fields[0], DataTypes.LongType, Overflow.RAISE));
    int isJavas = parts.call(
        "and", parts.call("isnotnull", inFirstCycle), parts.call("<=", years, parts.bigint(java.time.Year.MAX_VALUE)));
    return parts.call("if", isJavas, date, parts.nullOf(DataTypes.DateType));
  }

  private static void addArithmetic(Table table) {
    table.call(DateAdd.class, "wrapping_add");
    table.call(DateSub.class, "wrapping_subtract");
    table.call(DateDiff.class, "wrapping_subtract");
    table.call(AddMonths.class, "add_months");
    table.call(DateAddYMInterval.class, "add_months");
    table.add(TimestampAddYMInterval.class,
        (add, to) -> to.parts().call("add_months", ArrayUtils.add(to.operands(add), zoneOf(add, add.left(), to))));
    table.add(MonthsBetween.class, (months, to) ->
        to.parts().call("months_between", ArrayUtils.add(to.operands(months), zoneOf(months, months.date1(), to))));
    table.add(DateAddInterval.class, TimeFunctions::datePlus);
    table.named("expressions.TimeAdd", TimeFunctions::timestampPlus);
    table.named("expressions.TimestampAddInterval", TimeFunctions::timestampPlus);
    table.add(SubtractDates.class, (minus, to) -> {
      Table.require(!minus.legacyInterval(), minus);
      return to.parts().call("*", to.parts().call("-", to.operands(minus)), to.parts().bigint(DAY));
    });
    table.add(SubtractTimestamps.class, TimeFunctions::timestampMinus);
    table.add(ExtractANSIIntervalDays.class, (days, to) -> wholeDays(to.operands(days)[0], to.parts()));
  }

  private static void addText(Table table) {
    table.add(DateFormatClass.class,
        (format, to) -> format(format, to.operand(format.left()), zoneOf(format, format.left(), to), to));
    table.add(FromUnixTime.class, (format, to) -> {
      Parts parts = to.parts();
      int micros = parts.call("wrapping_multiply", to.operand(format.left()), parts.bigint(SECOND));
      return format(format, parts.call("timestamp_micros", micros), Zones.table(format.zoneId(), parts), to);
    });
    table.add(GetTimestamp.class, TimeFunctions::parse);
    table.add(UnixTimestamp.class, TimeFunctions::unixTime);
    table.add(ToUnixTimestamp.class, TimeFunctions::unixTime);
  }

  /** How Spark treats what its older parser and printer would have made otherwise. */
  static boolean hasPolicy(String policy) {
    return Shims.setting("spark.sql.legacy.timeParserPolicy", "").equalsIgnoreCase(policy);
  }

  private static int zoneOf(Expression expression, Expression time, Translator to) {
    return Zones.table(Zones.of(expression, time.dataType()), to.parts());
  }

  private static int ofClock(Expression part, String name, Translator to) throws Declined {
    Expression time = part.children().head();
    boolean isInUtc = Zones.of(part, time.dataType()).equals(ZoneOffset.UTC);
    return to.parts().call(
        name, isInUtc ? to.operand(time) : to.parts().call("time_of_day", to.operand(time), zoneOf(part, time, to)));
  }

  /** The whole units since the epoch, rounded down. */
  private static int unitsSinceEpoch(int time, long unit, Parts parts) throws Declined {
    int micros = parts.call("unix_micros", time);
    int isCutUp = parts.call("<", parts.call("%", micros, parts.bigint(unit)), parts.integer(0));
    return parts.call(
        "-", parts.call("div", micros, parts.bigint(unit)), parts.cast(isCutUp, DataTypes.LongType, Overflow.RAISE));
  }

  private static int fromCount(Expression timestamp, long unit, Translator to) throws Declined {
    Table.require(timestamp.children().head().dataType() instanceof IntegralType, timestamp);
    return to.parts().call(
        "timestamp_micros", to.parts().call("*", to.operands(timestamp)[0], to.parts().bigint(unit)));
  }

  private static int shift(Expression shift, String name, Translator to) throws Declined {
    Parts parts = to.parts();
    try {
      ZoneId zone = DateTimeUtils.getZoneId(Table.constant(shift.children().last(), shift).toString());
      int shifted = parts.call(name, to.operand(shift.children().head()), Zones.table(zone, parts));
      return parts.cast(shifted, shift.dataType(), Overflow.RAISE);
    } catch (DateTimeException unknown) {
      throw new Declined(shift + " names no time zone");
    }
  }

  private static int wholeDays(int micros, Parts parts) throws Declined {
    return parts.cast(parts.call("try_div", micros, parts.bigint(DAY)), DataTypes.IntegerType, Overflow.WRAP);
  }

  private static int datePlus(DateAddInterval add, Translator to) throws Declined {
    CalendarInterval interval = (CalendarInterval) Table.constant(add.right(), add);
    Table.require(interval.microseconds == 0, add);
    Parts parts = to.parts();
    return parts.call("+", parts.call("add_months", to.operand(add.left()), parts.integer(interval.months)),
        parts.integer(interval.days));
  }

  /** Months and days move the zone's clock, and the rest moves the instant. */
  private static int timestampPlus(Expression add, Translator to) throws Declined {
    Parts parts = to.parts();
    Expression start = add.children().head();
    int zone = zoneOf(add, start, to);
    int time = to.operand(start);
    int days;
    int rest;
    if (SparkTypes.isInterval(add.children().last().dataType())) {
      int micros = to.operand(add.children().last());
      days = wholeDays(micros, parts);
      rest = parts.call("%", micros, parts.bigint(DAY));
    } else {
      CalendarInterval interval = (CalendarInterval) Table.constant(add.children().last(), add);
      time = parts.call("add_months", time, parts.integer(interval.months), zone);
      days = parts.integer(interval.days);
      rest = parts.bigint(interval.microseconds);
    }
    int micros = parts.call("+", parts.call("unix_micros", parts.call("add_days", time, days, zone)), rest);
    return parts.cast(parts.call("timestamp_micros", micros), start.dataType(), Overflow.RAISE);
  }

  /** It is the difference of the clocks. */
  private static int timestampMinus(SubtractTimestamps minus, Translator to) throws Declined {
    Table.require(!minus.legacyInterval(), minus);
    Parts parts = to.parts();
    int zone = zoneOf(minus, minus.left(), to);
    var clocks = IntStream.of(to.operands(minus))
                     .map(time -> parts.call("unix_micros", parts.call("from_utc_timestamp", time, zone)));
    return parts.call("-", clocks.toArray());
  }

  private static int format(Expression format, int time, int zone, Translator to) throws Declined {
    Table.require(!hasPolicy("LEGACY"), format);
    Expression pattern = format.children().last();
    to.check("date_format", format, List.of(new Literal(null, DataTypes.TimestampType), pattern));
    return to.parts().call("date_format", time, to.operand(pattern), zone);
  }

  private static int parse(ToTimestamp parse, Translator to) throws Declined {
    Table.require(!hasPolicy("LEGACY") && Shims.isPlainString(parse.left().dataType()), parse);
    Parts parts = to.parts();
    boolean isLocal = parse.dataType().equals(DataTypes.TimestampNTZType);
    String name = isLocal ? "try_to_timestamp_ntz" : "try_to_timestamp";
    int[] zone = isLocal ? new int[0] : new int[] {Zones.table(parse.zoneId(), parts)};
    int time = to.checkedCall(name, parse, Scala.list(parse.children()), zone);
    int own = parse instanceof GetTimestamp ? time : seconds(time, parts);
    int value = to.parsed(parse, own, parse.failOnError());
    // With this policy, Spark fails on a text that only its older parser reads.
    return hasPolicy("EXCEPTION") ? to.unlessSparkFails(parse, own, value) : value;
  }

  private static int unixTime(ToTimestamp count, Translator to) throws Declined {
    DataType from = count.left().dataType();
    if (SparkTypes.isBytes(from)) {
      return parse(count, to);
    }
    int time = to.operand(count.left());
    return seconds(
        SparkTypes.isTimestamp(from) ? time : to.parts().call("start_of_day", time, zoneOf(count, count.left(), to)),
        to.parts());
  }

  /** Unlike a cast, this cuts towards the epoch. */
  private static int seconds(int time, Parts parts) {
    return parts.call("try_div", parts.call("unix_micros", time), parts.bigint(SECOND));
  }
}
