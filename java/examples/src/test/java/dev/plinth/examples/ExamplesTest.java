package dev.plinth.examples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.plinth.Device;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class ExamplesTest {
  private static final String ORDERS = "tests/data/orders.parquet";

  static List<String> devices() {
    return "1".equals(System.getenv("PLINTH_TEST_CUDA")) ? List.of("cpu", "cuda") : List.of("cpu");
  }

  @ParameterizedTest
  @MethodSource("devices")
  void statisticsAreTheSameOnEveryDevice(String choice) {
    List<String> expected = List.of(
        "column    type           count  min         max         sum",
        "id        int64          300    0           299         44850",
        "price     decimal(9, 2)  300    -25.00      49.75       3712.50",
        "quantity  int16          270    1           9           1350",
        "weight    float64        300    0.0         149.5       22425.00000",
        "city      string         225    Accra       Zürich      -",
        "paid      boolean        300    false       true        100",
        "day       date           300    2024-01-01  2024-10-26  -");
    try (Device device = Device.builder().choice(choice).open()) {
      assertEquals(String.join("\n", expected) + "\n", Statistics.summarise(device, Path.of(ORDERS)).toString());
      assertEquals(0, device.memoryUse().liveBytes());
    }
  }

  @ParameterizedTest
  @MethodSource("devices")
  void narrowReductionsRun(String choice) {
    assertEquals("min 1\nany true\n", outputOf(NarrowReductions::main, choice));
  }

  /** The answers are DuckDB's, with its means rounded to Spark's scale. */
  @ParameterizedTest
  @MethodSource("devices")
  void tpchQueriesGiveTheKnownAnswers(String choice) {
    List<String> expected = List.of(
        "Q1",
        "l_returnflag|l_linestatus|sum_qty|sum_base_price|sum_disc_price|sum_charge|avg_qty|avg_price|avg_disc"
            + "|count_order",
        "A|F|27.00|70.00|65.8000|67.680000|13.500000|35.000000|0.060000|2",
        "N|F|9.00|110.00|103.2000|103.200000|4.500000|55.000000|0.060000|2",
        "N|O|6.00|70.00|63.0000|64.260000|6.000000|70.000000|0.100000|1",
        "R|F|26.00|130.01|123.1093|130.802393|8.666667|43.336667|0.060000|3",
        "Q3",
        "l_orderkey|o_orderdate|o_shippriority|revenue",
        "2|1992-01-01|1|80.0000",
        "1|1995-03-14|0|63.0000",
        "Q6",
        "revenue",
        "5.7007");
    var answers = new ByteArrayOutputStream();
    var times = new ByteArrayOutputStream();
    try (Device device = Device.builder().choice(choice).open()) {
      var paths =
          Stream.of("lineitem", "tpch_orders", "customer").map(name -> Path.of("tests/data", name + ".parquet"));
      Tpch.run(device, paths.collect(Collectors.toList()), new PrintStream(answers), new PrintStream(times));
      assertEquals(0, device.memoryUse().liveBytes());
    }
    assertEquals(String.join("\n", expected) + "\n", answers.toString(UTF_8));
    assertTrue(times.toString(UTF_8).matches("(Q[136]: [0-9.]+ ms.*\n){3}"), times::toString);
  }

  @ParameterizedTest
  @MethodSource("devices")
  void splitsOnManyThreadsHoldEveryRowOnce(String choice) throws Exception {
    ExecutorService pool = Executors.newFixedThreadPool(4);
    try (Device device = Device.builder().choice(choice).open()) {
      assertEquals(300, SplitReads.readSplits(device, Path.of(ORDERS), 16, pool));
      assertEquals(0, device.memoryUse().liveBytes());
    } finally {
      pool.shutdown();
    }
  }

  @Test
  void theQuickStartRuns() {
    assertEquals("[-25.00, 3712.50]\n", outputOf(QuickStart::main, ORDERS));
  }

  @Test
  void theReadmeQuotesTheQuickStart() throws IOException {
    String quoted = Files.readString(Path.of("README.md")).split("```java\n")[1].split("```")[0];
    String source = Files.readString(Path.of("java/examples/src/main/java/dev/plinth/examples/QuickStart.java"));
    assertTrue(source.contains(quoted.replaceAll("(?m)^", "    ")), quoted);
  }

  private static String outputOf(Consumer<String[]> main, String... arguments) {
    PrintStream original = System.out;
    var output = new ByteArrayOutputStream();
    System.setOut(new PrintStream(output, true, UTF_8));
    try {
      main.accept(arguments);
    } finally {
      System.setOut(original);
    }
    return output.toString(UTF_8);
  }
}
