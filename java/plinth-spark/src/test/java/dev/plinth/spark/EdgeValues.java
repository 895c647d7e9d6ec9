package dev.plinth.spark;

import static java.util.stream.Collectors.joining;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.types.StructType;

/**
 * The table {@code edges}. Each column has its type's awkward values and then seeded ones, in an order of its own, so
 * that the rows pair them in many ways.
 */
final class EdgeValues {
  static final int ROWS = 600;

  private static final List<String> WORDS =
      List.of("", " ", "  a b  ", "abc", "ABC def", "aaa", "a,b,,c,", "añ€🙂z", "ß", "İZ ıi", "ΟΔΟΣ ΟΣΟ Σ A.Σ",
          "ﬂy-by ǆ ŉ ᾳ", "a\nb\n", "ab\r\n", "a\u2028", "%a_\\", "x\\%", "a\0b", "2021 and 34.5", "user@host.example",
          "The Quick  brown", "the same words, long enough to need several loads ".repeat(70));
  private static final List<String> MALFORMED = List.of(
      "80", "61c3", "c32061", "e28261", "eda08062", "eda061", "f09f9961", "ff61fe", "c0af", "f4908080", "e08080");
  private static final List<String> NUMERALS = List.of("", "0", "-0", "42", " 42\t", "\u000142\u007f", "+7", "-", ".",
      "-.5", "12.9", "1.", "1e2", "1E-2", "1e", "127", "-128", "128", "32768", "2147483648", "9223372036854775807",
      "-9223372036854775808", "9223372036854775808", "0x1F", "0x1p3", "8d", "1.5F", "-inf", "Infinity", "NaN", "+NaN",
      "nan", "1e308", "1.8e308", "4.9e-324", "2.4e-324", "2.5e-324", "1e-400", "1e9999999999", "3.4028235e38",
      "3.4028236e38", "1.4e-45", "9007199254740993", "9007199254740993.0000000000000000000001", "0.005", "-0.015",
      "0e50", "٤٢", "1,000", "9".repeat(38), "9".repeat(39),
      "0."
          + "3".repeat(120),
      "0".repeat(50) + "1", "true", " Yes ", "F", "no", "tr");
  private static final List<String> TIMES = List.of("", "2021", "2021-3", "2021-3-4", "2021-03-04T", "2021-03-04 junk",
      "2021-03-04x", "2021-02-29", "2020-02-29", "-0002-3-4", "21-03-04", "+12021-03-04", "1234567-01-01", "0000-01-01",
      "2021-03-14 02:30:00", "2021-11-07 01:30:00", "2021-10-03 02:15:00", " 2021-03-04 5", "2021-03-04T5:6",
      "2021-03-04 05:06:07.", "2021-03-04 05:06:07.1234567891", "2021-03-04 05:06:07.12Z", "2021-03-04 05:06:07+05:30",
      "2021-03-04 05:06:07-1:3", "2021-03-04 05:06:07+19:00", "2021-03-04 05:06:07 Europe/Oslo",
      "2021-03-04 05:06:07 Mars", "2021-03-04 24:00:00", "294247-01-10 04:00:55", "20210304", "04/mar/2021 12:06 AM",
      "4/Mar/21", "2021-03-04t05:06:07Z");
  private static final List<Double> DOUBLES = List.of(0.0, -0.0, 1.0, -1.0, 0.5, 1.5, 2.5, -2.5, 1.005, 2.675, 0.285,
      1e7, 9999999.0, 0.001, 0.00099, 1e15, 123456.789, 0x1p63, -0x1p63, 0x1p31, Double.NaN, Double.POSITIVE_INFINITY,
      Double.NEGATIVE_INFINITY, Double.MIN_VALUE, Double.MIN_NORMAL, Double.MAX_VALUE);
  private static final List<Long> LONGS = List.of(0L, 1L, -1L, 5L, 15L, -25L, 127L, -128L, 1L << 31, Long.MAX_VALUE,
      Long.MIN_VALUE, (long) Integer.MAX_VALUE, (long) Integer.MIN_VALUE);
  /** Changes of the clocks in Los Angeles, Lord Howe, São Paulo and Apia, also where only the yearly rules reach. */
  private static final List<String> CHANGES = List.of("2021-03-14T10:00:00Z", "2021-11-07T09:00:00Z",
      "2021-04-03T15:00:00Z", "2021-10-02T15:30:00Z", "2018-11-04T03:00:00Z", "2018-02-18T02:00:00Z",
      "2011-12-30T10:00:00Z", "1883-11-18T20:00:00Z", "1970-01-01T00:00:00Z", "3021-03-11T10:00:00Z",
      "+10021-11-07T09:00:00Z", "0001-01-01T00:00:00Z", "2020-02-29T23:59:59Z");

  private final Random random = new Random(21);
  private final List<String> definitions = new ArrayList<>(List.of("id int"));
  private final List<List<Object>> columns =
      new ArrayList<>(List.of(new ArrayList<>(IntStream.range(0, ROWS).boxed().toList())));

  private EdgeValues() {}

  static void write() {
    EdgeValues table = new EdgeValues();
    table.addStrings();
    table.addNumbers();
    table.addTimes();
    var rows = IntStream.range(0, ROWS).mapToObj(
        row -> RowFactory.create(table.columns.stream().map(it -> it.get(row)).toArray()));
    Differential.spark.createDataFrame(rows.toList(), StructType.fromDDL(String.join(", ", table.definitions)))
        .createOrReplaceTempView("raw_edges");
    Differential.table("edges", """
        select /*+ coalesce(1) */ *, cast(bytes as string) as raw,
        cast(try_cast(micros / 864e8 as int) % 3000000 as int) as days,
          date_from_unix_date(cast(micros div 86400000000 as int)) as day, timestamp_micros(micros) as instant,
          timestamp_micros(other_micros) as other, timestamp_ntz '1970-01-01' + make_dt_interval(0, 0, 0,
          0.000001) * (micros % 1e15) as clock,
          cast(n as tinyint) as i8, cast(x as float) as f,
          if(id % 13 = 0, null, slice(array(n, nullif(m, 2), 3, m), 1, id % 5)) as numbers,
          if(id % 17 = 0, null, slice(array(part, null, s), 1, id % 4)) as texts,
          if(id % 19 = 0, null, named_struct('n', n % 3, 'inner', array(part))) as record,
          if(id % 23 = 0, null, map('a', n, 'é', m)) as dictionary
        from raw_edges""");
  }

  private void addStrings() {
    add("s string", WORDS, () -> text("ab ,.Cé1Σ🙂\n", 12));
    add("part string", List.of("", " ", "a", "aa", ",", "é🙂", "%", "a%", "_", "\\", "%\\_%"), () -> text("ab ,%_é", 2));
    var bytes = Stream.concat(WORDS.stream().map(it -> it.getBytes(StandardCharsets.UTF_8)),
        MALFORMED.stream().map(it -> HexFormat.of().parseHex(it + "202020")));
    add("bytes binary", bytes.toList(), () -> (text("aB é", 6) + "   ").getBytes(StandardCharsets.ISO_8859_1));
    add("numeral string", NUMERALS,
        ()
            -> random.nextBoolean() ? text("0123456789012.-e", 24)
                                    : random.nextLong() + "e" + (random.nextInt(680) - 360));
    add("time string", TIMES,
        () -> Instant.ofEpochMilli(random.nextLong() >> 20).toString().substring(0, 4 + random.nextInt(17)));
  }

  private void addNumbers() {
    add("n int", List.of(), () -> random.nextInt(16) - 5);
    add("m int", List.of(), () -> random.nextInt(8) - 2);
    add("i int", LONGS.stream().map(Long::intValue).toList(), () -> random.nextInt() >> random.nextInt(32));
    add("l bigint", LONGS, () -> random.nextLong() >> random.nextInt(64));
    add("x double", DOUBLES, () -> random.nextInt(2_000_000) / 1000.0 - 1000);
    add("y double", DOUBLES, () -> Double.longBitsToDouble(random.nextLong()));
    for (int[] type : new int[][] {{9, 2}, {18, 9}, {38, 10}}) {
      BigInteger most = BigInteger.TEN.pow(type[0]).subtract(BigInteger.ONE);
      var edges = Stream.of(0, 5, -15, 25, 50, -150, 250).map(BigInteger::valueOf);
      add("d%d decimal(%d, %d)".formatted(type[0], type[0], type[1]),
          Stream.concat(edges, Stream.of(most, most.negate())).map(it -> new BigDecimal(it, type[1])).toList(),
          ()
              -> new BigDecimal(new BigInteger(random.nextInt(3 * type[0]), random)
                                    .multiply(BigInteger.valueOf(random.nextInt(3) - 1)),
                  type[1]));
    }
  }

  private void addTimes() {
    for (String name : List.of("micros", "other_micros")) {
      var around =
          CHANGES.stream()
              .map(Instant::parse)
              .flatMap(change
                  -> LongStream.of(-86400, -28800, -3600, -1800, 0, 1800, 3600, 39600, 86400)
                      .flatMap(away
                          -> LongStream.of(-1, 0).map(micro -> (change.getEpochSecond() + away) * 1_000_000 + micro))
                      .boxed());
      add(name + " bigint", around.toList(), () -> random.nextLong() >> 6 + random.nextInt(10));
    }
  }

  private String text(String alphabet, int most) {
    int[] letters = alphabet.codePoints().toArray();
    return random.ints(random.nextInt(most + 1), 0, letters.length)
        .mapToObj(at -> Character.toString(letters[at]))
        .collect(joining());
  }

  private void add(String definition, List<?> edges, Supplier<?> seeded) {
    List<Object> values = new ArrayList<>(Collections.nCopies(20, null));
    do {
      values.addAll(edges);
    } while (!edges.isEmpty() && values.size() < ROWS / 3);
    Stream.generate(seeded).limit(ROWS - values.size()).forEach(values::add);
    Collections.shuffle(values, random);
    definitions.add(definition);
    columns.add(values);
  }
}
