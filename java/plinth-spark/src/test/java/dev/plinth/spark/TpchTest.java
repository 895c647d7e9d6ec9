package dev.plinth.spark;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.io.InputStream;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class TpchTest extends Differential {
  /** The queries with an aggregate whose rows need no join, which docs/spark.md lists. */
  private static final Set<Integer> ACCELERATED = Set.of(1, 6, 15, 17, 18, 22);

  /** The statements of a file, each under a line {@code -- name}. */
  private static Map<String, String> statements(String file) throws IOException {
    try (InputStream text = TpchTest.class.getResourceAsStream("/tpch/" + file)) {
      Map<String, String> statements = new LinkedHashMap<>();
      for (String section : new String(text.readAllBytes(), UTF_8).split("(?m)^-- (?=\\w+$)")) {
        String[] nameAndText = section.split("\n", 2);
        statements.put(nameAndText[0], nameAndText[1]);
      }
      statements.keySet().removeIf(name -> name.startsWith("--"));
      return statements;
    }
  }

  @BeforeAll
  static void write() throws IOException {
    statements("tables.sql").forEach(Differential::table);
  }

  static IntStream numbers() {
    return IntStream.rangeClosed(1, 22).filter(number -> System.getenv(FULL) != null || ACCELERATED.contains(number));
  }

  @ParameterizedTest
  @MethodSource("numbers")
  void givesSparksAnswer(int number) throws IOException {
    Outcome outcome = compare(statements("queries.sql").get("q" + number));
    assertFalse(outcome.rows().isEmpty() || outcome.rows().get(0).contains("null"), "the data gives no answer");
    assertEquals(ACCELERATED.contains(number), outcome.tasks() > 0, outcome::reasons);
    assertTrue(outcome.fallbacks() == 0, outcome::reasons);
  }
}
