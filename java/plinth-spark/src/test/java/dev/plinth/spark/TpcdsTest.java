package dev.plinth.spark;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.plinth.spark.base.Settings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Spark's 103 queries of TPC-DS, on the tables that {@code ./dev test --full} makes. */
@Tag("suite")
@EnabledIfEnvironmentVariable(named = TpcdsTest.TABLES, matches = ".+")
class TpcdsTest extends Differential {
  static final String TABLES = "PLINTH_TEST_TPCDS";

  @BeforeAll
  static void read() throws IOException {
    try (Stream<Path> files =
             Files.list(Path.of(System.getenv(TABLES))).filter(it -> it.toString().endsWith(".parquet"))) {
      files.forEach(file
          -> spark.read()
              .parquet(file.toString())
              .createOrReplaceTempView(file.getFileName().toString().replace(".parquet", "")));
    }
  }

  static Stream<String> queries() throws IOException {
    return SparkSuite.scripts("tpcds");
  }

  @ParameterizedTest
  @MethodSource("queries")
  void isWholeAndGivesSparksAnswer(String name) {
    // Spark's text has an older name for one column.
    String query = SparkSuite.text("tpcds/" + name).replace("c_last_review_date", "c_last_review_date_sk");
    set(Settings.STRICT, true);
    Answer plain = onPlainSpark(() -> Answer.of(spark, query));
    assertEquals(plain, Answer.of(spark, query));
    assertTrue(plain.errors().stream().allMatch(error -> error.startsWith("DIVIDE_BY_ZERO")), plain::toString);
  }
}
