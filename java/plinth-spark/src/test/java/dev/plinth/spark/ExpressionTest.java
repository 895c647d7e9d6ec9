package dev.plinth.spark;

import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Each expression is a key beside the row's id, so every row's value is compared. */
class ExpressionTest extends Differential {
  @BeforeAll
  static void write() {
    mixed();
  }

  private static void assertValues(String expressions) {
    assertRuns("select id, " + expressions + ", count(*) from mixed group by all");
  }

  @Test
  @Tag("sample")
  void comparisonsAndLogic() {
    assertValues(
        """
        i8 < i16, i32 >= d15, d7 = d15, d38 > d15, f32 <= f64, i64 > f32, i8 <> k, flag <=> (i8 > 0), i8 <=> null,
        day between date '1990-01-01' and date '2005-06-07', instant > timestamp '1980-01-01 00:00:00.000001',
        clock < timestamp_ntz '1969-01-01 12:00:00', text >= 'z', bytes < x'80', text like 'é%', isnan(f32),
        flag and i8 > 0, flag or i8 > 0, not flag, text is null, flag > (i8 > 0)""");
  }

  @Test
  void listsAndChoices() {
    assertValues(
        """
        i8 in (1, 2, 3), i8 in (1, null), k in (i8, i16), text in ('z1', 'é2'), text not in ('1', 'z-3', null),
        i8 in (1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12), i8 in (1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, null),
        if(flag, i8, i64), if(flag, d7, d38), case when flag then day end, coalesce(i8, i16, 7), nullif(k, 2),
        case k when 0 then d7 when 1 then i32 when 2 then 1.5 else d15 end, if(flag, text, 'z') > 'y'""");
  }

  @Test
  @Tag("sample")
  void arithmeticHasSparksTypesAndRounding() {
    assertValues(
        """
        i8 + i16, i32 - i64, i16 * k, f32 * f32, f32 + f64, f64 * f64 + i32, d7 + d15, d7 - 1, d15 * d15, d7 * i64,
        d38 + d15, d38 * d7, d38 * 0.00000000123456789, d15 * (1 - d7) * (1 + d7), d38 - 0.000000000000000000005,
        -i8, -i64, -f32, -d15, abs(i16), abs(f64), abs(d7)""");
  }

  @Test
  @Tag("sample")
  void divisionDatesAndPatterns() {
    assertValues(
        """
        i32 / (k + 1), f32 / 3, d15 / 7, d15 / nullif(d7, 0), d38 / 0.007, 1 / nullif(d38, 0), d38 / nullif(d15, 0),
        i64 % 1000, i8 % (k + 1), f32 % 2.5F, f64 % -7, d15 % 0.7, d38 % nullif(d7, 0), 5 % nullif(d7, 0),
        year(day), quarter(day), month(instant), day(clock), dayofweek(day), hour(instant), minute(clock),
        second(instant), cast(clock as date), date_add(day, i16), day - k, datediff(day, date '2001-02-03'),
        text like '%-%', text like '%3', text like 'é%-%2', contains(text, text)""");
    assertFails("select max(i32 / k) from mixed", "DIVIDE_BY_ZERO");
    set("spark.sql.session.timeZone", "Asia/Kolkata");
    assertRuns("select max(hour(instant)) from mixed");
  }

  @Test
  void casts() {
    assertValues(
        """
        cast(i8 as bigint), cast(i64 as float), cast(i64 as double), cast(i32 as decimal(12, 2)), cast(flag as int),
        cast(flag as decimal(3, 1)), cast(flag as double), cast(d15 as decimal(12, 1)), cast(d15 as int),
        cast(d38 as decimal(25, 0)), cast(d7 as float), cast(d15 as float), cast(d15 as double), cast(d38 as double),
        cast(d38 as float), cast(f64 as int), cast(f32 as bigint), cast(f64 as float), cast(f32 as double)""");
  }

  @Test
  void decimalsKeepTheTypesThatSparksSettingsGive() {
    set("spark.sql.decimalOperations.allowPrecisionLoss", false);
    assertValues("d38 * d7, d38 + d15, d15 / nullif(d7, 0), d7 * d7");
  }

  @Test
  @Tag("sample")
  void sparkComputesWhatPlinthLacks() {
    assertCallsOut("select count(*) from mixed where k > 1 and soundex(text) = 'Z000' and i8 > 0", "soundex(text");
    assertCallsOut(
        "select max(hash(if(flag, text, 'a'), array_distinct(array(i8, k)))) from mixed", "is not supported");
    assertCallsOut("select base64(bytes), count(*) from mixed group by 1", "is not supported");
    assertCallsOut("select sum(levenshtein(text, 'z1') * 2) from mixed", "is not supported");
    assertRuns("select sum(cast(f64 as decimal(20, 2)) + 1), sum(length(text) * 2) from mixed");
  }

  @Test
  void sparkComputesNoBranchThatARowDoesNotTake() {
    values("texts", "k, s", "(1, '7'), (2, 'seven'), (null, 'eight')");
    assertRuns("select sum(if(k = 1, cast(s as int), 0)), sum(cast(s as int)) filter (where k < 2) from texts");
    String number = "to_number(s, '9')";
    assertCallsOut(
        "select sum(if(k = 1, N, 0)), sum(N) filter (where k < 2) from texts".replace("N", number), "to_number");
    assertCallsOut("select count(*) from texts where k = 1 and " + number + " > 0", "to_number");
    assertFails("select sum(cast(s as int)) from texts", "CAST_INVALID_INPUT");
  }

  @Test
  void anOperatorThatCannotBeTranslatedStaysWithSpark() {
    assertStays("select count(*) from mixed where rand() < 0.5", "not deterministic");
    assertStays("select kurtosis(i8) from mixed", "the aggregate kurtosis");
  }
}
