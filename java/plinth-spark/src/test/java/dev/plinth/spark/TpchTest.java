package dev.plinth.spark;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertFalse;

import java.io.IOException;
import java.io.InputStream;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class TpchTest extends Differential {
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

  /** A quick run tries each query in one of the four ways. */
  static Stream<Arguments> ways() {
    return IntStream.range(0, 22 * 4).filter(each -> System.getenv(FULL) != null || each % 4 == each / 4 % 4)
        .mapToObj(each -> Arguments.of(1 + each / 4, each % 2 == 0, each % 4 < 2));
  }

  @ParameterizedTest
  @MethodSource("ways")
  void isWholeAndGivesSparksAnswer(int number, boolean isAdaptive, boolean broadcasts) throws IOException {
    set(ADAPTIVE, isAdaptive);
    set(BROADCAST_BYTES, broadcasts ? "10m" : "-1");
    Outcome outcome = assertWhole(statements("queries.sql").get("q" + number));
    assertFalse(outcome.rows().isEmpty() || outcome.rows().get(0).contains("null"), "the data gives no answer");
  }
}
