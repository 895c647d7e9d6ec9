package dev.plinth.spark;

import static java.util.stream.Collectors.joining;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.plinth.spark.base.Settings;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.SpecializedGetters;
import org.apache.spark.sql.catalyst.expressions.TryEval;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.unsafe.types.UTF8String;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Compares each function with Spark's own on {@link EdgeValues}, row by row, on both back ends and in both ANSI modes.
 */
class FunctionsTest extends Differential {
  private static final String ZONE = "spark.sql.session.timeZone";

  @BeforeAll
  static void write() {
    EdgeValues.write();
    spark.sessionState().functionRegistry().createOrReplaceTempFunction(
        "attempt", all -> new TryEval(all.head()), "scala_udf");
  }

  /** One expression a line, or several with semicolons between them. */
  private void assertValues(String lines) {
    assertValues(lines, 0);
  }

  private void assertValues(String lines, int ulps) {
    List<String> expressions = Stream.of(lines.split("\n|; ")).map(String::strip).toList();
    List<String> differences = new ArrayList<>();
    for (boolean isAnsi : List.of(false, true)) {
      set(ANSI, isAnsi);
      set("spark.sql.subexpressionElimination.enabled", false);
      var attempts =
          onPlainSpark(() -> columnsOf(expressions.stream().map(each -> "attempt(struct(" + each + "))").toList()));
      set(Settings.STRICT, true);
      for (String device : devices()) {
        restart(Map.of(Settings.DEVICE, device));
        var found = columnsOf(IntStream.range(0, expressions.size())
                .mapToObj(at -> avoidingFailures(expressions.get(at), attempts.get(at)))
                .toList());
        for (int at = 0; at < expressions.size(); at++) {
          String label = "%s on %s with ANSI mode %s".formatted(expressions.get(at), device, isAnsi);
          difference(attempts.get(at), found.get(at), ulps).ifPresent(it -> differences.add(label + ": " + it));
        }
      }
      for (int at = 0; at < expressions.size(); at++) {
        String query = "select " + expressions.get(at) + " from edges where id = ";
        failures(attempts.get(at))
            .findFirst()
            .ifPresent(row -> assertEquals("failed", assertSameOutcome(query + row).get(0), query + row));
      }
    }
    assertTrue(differences.isEmpty(), () -> String.join("\n", differences));
  }

  private static IntStream failures(List<Object> attempts) {
    return IntStream.range(0, attempts.size()).filter(row -> attempts.get(row) == null);
  }

  private static String avoidingFailures(String expression, List<Object> attempts) {
    String rows = failures(attempts).mapToObj(String::valueOf).collect(joining(", "));
    assertTrue(failures(attempts).count() < attempts.size(), expression + " always fails");
    return rows.isEmpty() ? expression : "if(id in (" + rows + "), null, " + expression + ")";
  }

  private static Optional<String> difference(List<Object> attempts, List<Object> found, int ulps) {
    return IntStream.range(0, attempts.size())
        .filter(row -> attempts.get(row) != null && !isSame(((List<?>) attempts.get(row)).get(0), found.get(row), ulps))
        .mapToObj(row -> "row %d is [%s], not %s".formatted(row, found.get(row), attempts.get(row)))
        .findFirst();
  }

  private static boolean isSame(Object wanted, Object found, int ulps) {
    return Objects.equals(wanted, found)
        || ulps > 0 && wanted instanceof Double a && found instanceof Double b && Math.abs(a - b) <= ulps * Math.ulp(a);
  }

  /** The table is one file, so the rows come in the order of their ids. */
  private static List<List<Object>> columnsOf(List<String> expressions) {
    Dataset<Row> query = spark.sql("select " + String.join(", ", expressions) + " from edges");
    List<InternalRow> rows = query.queryExecution().toRdd().toJavaRDD().map(InternalRow::copy).collect();
    assertEquals(EdgeValues.ROWS, rows.size());
    StructField[] fields = query.schema().fields();
    return IntStream.range(0, fields.length)
        .mapToObj(at -> rows.stream().map(row -> valueAt(row, at, fields[at].dataType())).toList())
        .toList();
  }

  /** Strings are compared by their bytes, which need not be UTF-8. */
  private static Object valueAt(SpecializedGetters from, int place, DataType type) {
    Object value = from.isNullAt(place) ? null : from.get(place, type);
    if (value instanceof InternalRow row) {
      return IntStream.range(0, row.numFields())
          .mapToObj(at -> valueAt(row, at, ((StructType) type).fields()[at].dataType()))
          .toList();
    } else if (value instanceof ArrayData array) {
      return IntStream.range(0, array.numElements())
          .mapToObj(at -> valueAt(array, at, ((ArrayType) type).elementType()))
          .toList();
    }
    return (value instanceof UTF8String text ? text.getBytes() : value) instanceof byte[] bytes
        ? new String(bytes, StandardCharsets.ISO_8859_1)
        : value;
  }

  @Test
  @Tag("sample")
  void strings() {
    assertValues("""
        length(raw); length(bytes); octet_length(s); bit_length(s); reverse(raw); ascii(raw); chr(l); space(n)
        substring(raw, n, m); substring(s, i, i); substring(s, n); substring(bytes, n, m); left(s, n); right(s, n)
        substring_index(s, part, m); locate(part, raw, n); instr(s, part); replace(raw, part, 'é'); repeat(s, m)
        concat(s, '-', part); concat(bytes, bytes); concat_ws(part, s, null, raw); concat_ws('-', texts, s); trim(raw)
        ltrim(s); rtrim(s); trim(part from s); trim(leading part from raw); trim(trailing part from s); lpad(s, n, part)
        rpad(raw, n + 5, 'é🙂'); rpad(s, n); translate(raw, 'abaé', 'xy\\0'); 'constant'; if(n > 3, s, 'other')
        coalesce(s, part, 'none'); case m when 0 then s when 1 then null when 2 then part || s end; greatest(s, part)
        nullif(part, 'a'); upper(if(n > 0, part, s)) = 'A'; hash(lower(s), array(n)); xxhash64(trim(s)); upper(raw)
        lower(raw); initcap(raw); upper(s); lower(s); initcap(s); s like part; raw like '_a%'; s like '%!_%' escape '!'
        s like '%a%b'; s like any ('a%', '%b'); s not like all ('a_', null); hex(l); hex(bytes); md5(bytes); sha1(raw)
        sha2(s, 256); md5(repeat('é', id) || part); sha1(space(id)); sha2(space(id), 0); s ilike 'A%'; contains(s, part)
        endswith(s, part)""");
  }

  @Test
  void everyCharacterHasSparksCases() {
    table("letters", """
        select id, cast(unhex(hex(encode(decode(unhex(lpad(hex(id), 8, '0')), 'utf-32'), 'utf-8'))) as string) as s
        from range(0, 131072) where id not between 55296 and 57343""");
    assertWhole("select id, upper(s), lower(s), initcap(s || s) from letters where s <> upper(s) or s <> lower(s) or s "
                + "<> initcap(s)");
  }

  @Test
  void regularExpressions() {
    assertValues("""
        s rlike 'a'; raw rlike '^.{3}$'; s rlike 'b$'; s rlike 'b\\\\z'; s rlike '(?is)^A.*C'; s rlike '^$'; s rlike ''
        s rlike '^(a|ab)(c|bcd)?[^\\\\s\\\\d]+'; s rlike '\\\\w+@\\\\w+\\\\.[a-z]{2,}'; s rlike '[é-ü🙂]\\\\Q.\\\\E'
        regexp_extract(s, '(\\\\d+)\\\\D+(\\\\d+)', 2); regexp_extract(raw, '(.+?) (.*)', 1)
        regexp_extract(s, '(a)|(b)', 2); regexp_extract(s, '(a|ab)(b*)', 2); regexp_extract(s, '([ab,])+', 1)
        regexp_extract(s, 'a*', 0); regexp_count(s, 'a'); regexp_extract_all(s, '([a-z])(,)?', 2)
        regexp_extract_all(s, '\\\\S{1,2}?b|\\\\S', 0); regexp_replace(raw, '\\\\s+', '_')
        regexp_replace(s, '(?<x>a)(b)?', '$2\\\\$$1é'); regexp_replace(s, '^ *| *$', '|'); split(s, ',')
        split(raw, '[ ,]+', n); split(s, ''); split(s, '^a?'); split(s, '$'); split(s, '\\\\.', 2)[1]""");
  }

  @Test
  void aPatternThatNeedsBacktrackingIsLeftToSpark() {
    for (String pattern : List.of("(a)\\\\1", "a(?=b)", "a*+b", "(a*)*", "\\\\bab", "[a&&b]", ".{40}a")) {
      assertCallsOut("select count_if(s rlike '" + pattern + "') from edges", "the pattern");
    }
    assertCallsOut("select max(regexp_replace(s, 'a*', '-')) from edges", "matches nothing");
  }

  @Test
  @Tag("sample")
  void castsOfNumbers() {
    assertValues("""
        cast(numeral as tinyint); cast(numeral as int); cast(numeral as bigint); try_cast(numeral as int)
        cast(numeral as float); cast(numeral as double); cast(numeral as boolean); try_cast(numeral as double)
        cast(numeral as decimal(9, 2)); cast(numeral as decimal(38, 0)); cast(numeral as decimal(38, 38))
        cast(i8 as string); cast(l as string); cast(d9 as string); cast(d18 as string); cast(d38 as string)
        cast(x as string); cast(n > 0 as string); cast(bytes as string); cast(s as binary)
        cast(cast(y as string) as double); cast(x as boolean); cast(d38 as boolean); cast(l as boolean)
        cast(x as decimal(12, 2)); cast(f as decimal(12, 4))""");
  }

  /** Before Java 19, it prints some with more digits than they need. */
  @Test
  void floatsPrintAsTheJvmPrintsThem() {
    values(
        "floats", "x, f", "(2e23D, 1073741824F), (9.9e-324D, 1.4e-45F), (1e23D, 3.4028234e38F), (0.1D + 0.2D, 0.1F)");
    assertWhole("select concat(x, ' ', f), cast(x as decimal(38, 0)), try_cast(f as decimal(20, 0)) from floats");
    assertValues("cast(y as string); cast(f as string); cast(y as decimal(38, 10))");
  }

  @Test
  void roundingAndBits() {
    assertValues("""
        round(x); round(x, 2); bround(x, 2); round(x, -2); round(f, 1); round(y, 3); round(d9, 1); bround(d9, 1)
        round(d38); round(d18, -3); bround(d38, 9); round(d9, 5); round(i, -1); bround(l, -1); round(i8, -2)
        round(l, -25); round(i, 2); floor(x); ceil(y); floor(d9); ceil(d38); floor(l); l div n; l div -1; pmod(i, n)
        pmod(i8, i8); pmod(l, l - 7); pmod(x, f); pmod(d9, n); i & n; l | i; i8 ^ i8; ~l; shiftleft(i, i)
        shiftright(l, n); shiftrightunsigned(i, n); bit_count(i); greatest(i, n, null); least(x, y); nanvl(x, y)
        signum(y); rint(x); sqrt(y); degrees(x); radians(x); x in (0D, 1, 2, 3, 4, 5, 6, 7, 8, 9, double('nan'))
        f in (-0F, 1F, 2F, 3F, 4F, 5F, 6F, 7F, 8F, 9F, 10F, null); try_add(l, l); try_multiply(i, i); try_divide(x, n)
        try_subtract(d38, d38 * -1); spark_partition_id()""" + (IS_SPARK_4 ? "; try_mod(l, n)" : ""));
  }

  @Test
  void mathematicsIsWithinTwoUlps() {
    assertValues("""
        cbrt(y); exp(x); expm1(x / 100); ln(y); log10(y); log2(x); log1p(x); log(3, x); pow(x, n); pow(x, y)
        hypot(x, y); sin(y); cos(x); tan(x); asin(x / 1000); acos(x / 1000); atan(y); atan2(x, y); sinh(x); cosh(x)
        tanh(x / 500)""", 2);
  }

  @ParameterizedTest
  @ValueSource(strings = {"UTC", "America/Los_Angeles", "Australia/Lord_Howe", "America/Sao_Paulo", "Pacific/Apia"})
  void timesInAZone(String zone) {
    set(ZONE, zone);
    assertValues("""
        hour(instant); minute(instant); second(instant); hour(clock); year(instant); cast(instant as date)
        cast(instant as string); cast(clock as string); cast(instant as timestamp_ntz); cast(clock as timestamp)
        cast(day as timestamp); cast(time as timestamp); cast(time as timestamp_ntz); unix_timestamp(day)
        date_trunc('minute', instant); date_trunc('hour', instant); date_trunc('DD', instant)
        date_trunc('week', instant); date_trunc('quarter', instant); date_trunc('millisecond', instant); instant - other
        months_between(instant, other); instant + interval 1 day; instant - interval '1 1:30' day to minute
        instant + make_interval(0, 1, 0, -1, 2); instant + interval 7 months; clock + interval 1 year
        other + (instant - other); months_between(day, other, false); from_utc_timestamp(instant, 'ZONE')
        to_utc_timestamp(instant, 'ZONE'); from_unixtime(i); date_format(instant, "yyyy-MM-dd'T'HH:mm:ss.SSSXXX")
        date_format(instant, 'y yy M MMM MMMM d DDD E EEEE h a Q Z X'); to_timestamp(time, 'yyyy-MM-dd HH:mm:ss')
        unix_timestamp(time, "yyyy-MM-dd'T'HH:mm")""".replace("ZONE", zone));
  }

  @Test
  @Tag("sample")
  void datesAndEpochs() {
    assertValues("""
        cast(time as date); cast(day as string); cast(day as timestamp_ntz); cast(instant as bigint)
        cast(instant as int); cast(instant as double); cast(instant as decimal(20, 3)); cast(l as timestamp)
        cast(x as timestamp); cast(d9 as timestamp); dayofyear(day); weekofyear(day); weekday(day); last_day(day)
        trunc(day, 'mm'); trunc(day, 'year'); trunc(day, 'week'); add_months(day, i); add_months(day, n)
        day + interval 1 month; day - date '2000-01-01'; day + interval 3 days; make_date(i, n, m + 27)
        unix_seconds(instant); unix_millis(instant); unix_timestamp(instant); timestamp_seconds(l); unix_date(day)
        to_date(time, 'yyyyMMdd'); to_date(time, 'd/MMM/yy'); to_timestamp(time, 'dd/MMM/yyyy hh:mm a')
        try_to_timestamp(time, "yyyy-MM-dd HH:mm:ss.SSSXXX"); to_timestamp_ntz(time, 'yyyy-M-d')
        -(instant - other)""");
  }

  @Test
  @Tag("sample")
  void nestedValues() {
    assertValues("""
        record.n; record.inner[0]; named_struct('a', s, 'b', record); struct(n, 1).n; array(n, m, null); array(s)
        array(record, record); array(1, 2)[m]; size(numbers); size(dictionary); numbers[m]; get(texts, n)
        element_at(numbers, m); try_element_at(texts, n); dictionary[part]; element_at(dictionary, 'é')
        map_keys(dictionary); map_values(dictionary); array_contains(numbers, m); array_contains(texts, 'a')
        array_position(numbers, 3); array_contains(array(x, 0D), -0D); array_join(texts, part)
        array_join(texts, ',', '?'); array_min(numbers); array_max(texts); sort_array(numbers); sort_array(texts, false)
        if(n > 0, numbers, array(7)); coalesce(record, named_struct('n', 0, 'inner', texts)); numbers = array(n, m)
        numbers < array(n, m); texts <=> record.inner; array(x, d38) > array(y); (s, d38) <= (part as s, d38)
        record in (named_struct('n', 1, 'inner', array('a')), null)
        cast(record as struct<a: int, b: array<string>>).b""");
  }

  @Test
  void aTextThatOnlyTheOlderParserReadsFailsIfThePolicySaysSo() {
    set(ANSI, false);
    set("spark.sql.legacy.timeParserPolicy", "EXCEPTION");
    values("texts", "id, t", "(1, '2020-01-02'), (2, 'never'), (3, null), (4, '2020-01-02 and more')");
    assertWhole("select if(id < 4, to_date(t, 'yyyy-MM-dd'), null) from texts");
    assertEquals("failed", assertSameOutcome("select max(to_date(t, 'yyyy-MM-dd')) from texts").get(0));
  }

  @Test
  void charactersOfFixedLengthArePadded() {
    String folder = values("short", "c", "('a'), ('é🙂 '), ('longer'), (null)");
    spark.sql("create table fixed (c char(4)) using parquet location '" + folder + "'");
    assertWhole("select c || '|', length(c), c = 'a' from fixed");
  }
}
