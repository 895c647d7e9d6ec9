package dev.plinth.spark;

import static java.util.stream.Collectors.joining;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.plinth.spark.base.Settings;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Seeded queries of joins, aggregates, sorts and limits, over tables with nulls, NaNs, skew and empty partitions. */
class RandomQueriesTest extends Differential {
  /** Every table and every subquery has these. The floats have few bits, so their sums are exact in any order. */
  private static final List<String> COLUMNS = List.of("k", "n", "x", "s", "d");

  private Random random;

  @BeforeAll
  static void write() {
    String rows = """
        select if(h %% 9 = 0, null, if(h %% 2 = 0, 1, h %% 7)) as k, if(h %% 11 = 0, null, bigint(h %% 23)) as n,
          case h %% 13 when 0 then null when 1 then double('nan') else h %% 5 / 2 end as x,
          if(h %% 17 = 0, null, repeat('é', h %% 6)) as s, cast(nullif(h %% 19, 0) * 0.25 as decimal(20, 2)) as d
        from (select id, abs(hash(id, %d) %% 1000000) as h from range(0, %<d, 1, 3)) where id > %d""";
    table("t0", rows.formatted(40, 20));
    table("t1", rows.formatted(25, 0));
    table("t2", rows.formatted(6, 0));
    table("t3", rows.formatted(3, 9));
  }

  static IntStream seeds() {
    return IntStream.range(0, System.getenv(FULL) == null ? 20 : 150);
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void giveSparksAnswers(int seed) {
    random = new Random(new SplittableRandom(seed).nextLong());
    set(ADAPTIVE, random.nextBoolean());
    set(Settings.RESIDENT, random.nextBoolean());
    set(BROADCAST_BYTES, oneOf("-1", "10m"));
    set(PARTITIONS, oneOf("1", "3", "7"));
    String query = "select * from " + rows(3) + (random.nextBoolean() ? order() : "");
    assertEquals(0, compare(query).fallbacks(), query);
  }

  private String rows(int depth) {
    if (depth == 0 || depth == 1 && random.nextBoolean()) {
      return oneOf("t0", "t0", "t1", "t1", "t1", "t2", "t2", "t3");
    }
    String query = switch (random.nextInt(8)) {
      case 0, 1, 2 -> join(depth);
      case 3, 4 -> aggregate(depth);
      case 5 ->
        "select * from " + rows(depth - 1) + order() + " limit " + random.nextInt(1, 30) + " offset "
            + random.nextInt(3);
      case 6 ->
        "select * from " + rows(depth - 1) + oneOf(" union all", " union", " except") + " select * from "
            + rows(depth - 1);
      default ->
        "select * from " + rows(depth - 1) + " where " + oneOf("n > 5", "x is null or s > 'é'", "d < 3 or k = 1");
    };
    return "(" + query + ")";
  }

  private String join(int depth) {
    String kind = oneOf("inner", "left", "right", "full", "left semi", "left anti");
    String hint = oneOf("merge(a)", "shuffle_hash(a)", "shuffle_hash(b)", "broadcast(a)", "broadcast(b)");
    String keys = "a.%s %s b.%1$s".formatted(column(), oneOf("=", "=", "<=>"));
    String condition = keys
        + oneOf("", "", " and a.%s <= b.%1$s".formatted(column()), " and a.%s = b.%1$s".formatted(column()),
            " or a.n = b.n");
    String columns = each(name -> (kind.contains(" ") ? "a." : oneOf("a.", "b.")) + name);
    return "select %s %s from %s a %s join %s b on %s".formatted(oneOf("", "/*+ " + hint + " */"), columns,
        rows(depth - 1), kind, rows(random.nextInt(Math.min(2, depth))), condition);
  }

  private String aggregate(int depth) {
    List<String> keys = COLUMNS.stream().filter(any -> random.nextInt(3) == 0).toList();
    String columns = each(name -> keys.contains(name) ? name : switch (name) {
      case "n" -> oneOf("sum(n)", "count(*)", "count(distinct s)", "count(x) filter (where k > 1)");
      case "x", "d" -> oneOf("sum", "min", "max") + "(" + name + ")";
      default -> oneOf("min", "max") + "(" + name + ")";
    } + " as " + name);
    return "select " + columns + " from " + rows(depth - 1)
        + (keys.isEmpty() ? "" : " group by " + String.join(", ", keys));
  }

  /** By all the columns, so that only equal rows are tied. */
  private String order() {
    List<String> keys = new ArrayList<>(COLUMNS);
    Collections.shuffle(keys, random);
    return keys.stream()
        .map(key -> key + oneOf("", " desc") + oneOf("", " nulls first", " nulls last"))
        .collect(joining(", ", " order by ", ""));
  }

  private static String each(UnaryOperator<String> make) {
    return COLUMNS.stream().map(make).collect(joining(", "));
  }

  private String column() {
    return COLUMNS.get(random.nextInt(COLUMNS.size()));
  }

  private String oneOf(String... choices) {
    return choices[random.nextInt(choices.length)];
  }
}
