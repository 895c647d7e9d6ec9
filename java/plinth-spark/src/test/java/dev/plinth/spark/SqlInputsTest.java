package dev.plinth.spark;

import static java.util.stream.Collectors.toSet;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.plinth.spark.base.Settings;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Runs the scripts of Spark's own SQL tests with their views stored as Parquet, and each query with and without Plinth.
 */
@Tag("suite")
@EnabledIfEnvironmentVariable(named = Differential.FULL, matches = ".+")
class SqlInputsTest extends Differential {
  private static final String INPUTS = "sql-tests/inputs/";
  private static final Pattern DIRECTIVE = Pattern.compile("(?m)^--(IMPORT|SET) +(.*)$");
  private static final Pattern VIEW = Pattern.compile("(?is)create +(?:or +replace +)?temp(?:orary)? +view +(\\w+).*");
  private static final Pattern QUERY =
      Pattern.compile("(?is)[(\\s]*(select|with|values|table|from)\\b(?!.*\\binsert\\b).*");
  private static final Pattern OPERATOR = Pattern.compile("Plinth[A-Z]");
  private static final String PEOPLE = "unique1 int, unique2 int, two int, four int, ten int, twenty int, hundred int, "
      + "thousand int, twothousand int, fivethous int, tenthous int, odd int, even int, stringu1 string, "
      + "stringu2 string, string4 string";

  private static int compared;
  private static int ranOnPlinth;

  /** The tables that the scripts expect. */
  @BeforeAll
  static void write() {
    spark.sql("select int(id) as key, string(id) as value from range(1, 101, 1, 1)").write().saveAsTable("testdata");
    Map.of("agg", "a int, b float", "onek", PEOPLE, "tenk", PEOPLE).forEach((name, schema) -> {
      var lines = SparkSuite.text("test-data/postgresql/" + name + ".data").lines().toList();
      var rows = spark.read().schema(schema).option("sep", "\t").csv(spark.createDataset(lines, Encoders.STRING()));
      rows.coalesce(1).write().saveAsTable(Map.of("agg", "aggtest", "tenk", "tenk1").getOrDefault(name, name));
    });
  }

  @AfterAll
  static void report() {
    System.out.printf("%d queries were compared, and %d ran on Plinth%n", compared, ranOnPlinth);
  }

  /** Those that need Python, or classes of Spark's tests, are left out. */
  static Stream<String> scripts() throws IOException {
    return SparkSuite.scripts(INPUTS).filter(name -> !name.matches("(udf|udaf|udtf|scripting)/.*"))
        .filter(name -> name.matches(System.getenv().getOrDefault("PLINTH_TEST_SCRIPTS", ".*")));
  }

  @ParameterizedTest
  @MethodSource("scripts")
  void giveSparksRowsAndErrors(String name) {
    SparkSession session = spark.newSession();
    session.conf().set(ANSI, !name.startsWith("nonansi/"));
    session.conf().set(Settings.ENABLED, false);
    Set<String> before = tables();
    List<String> differences = new ArrayList<>();
    for (String statement : statements(name)) {
      if (QUERY.matcher(statement).matches()) {
        difference(session, statement).ifPresent(differences::add);
      } else if (Answer.of(session, statement).errors().isEmpty()) {
        store(session, VIEW.matcher(statement));
      }
    }
    for (String table : tables()) {
      if (!before.contains(table) && !Answer.of(spark, "drop table " + table).errors().isEmpty()) {
        spark.sql("drop view " + table);
      }
    }
    assertTrue(differences.isEmpty(), () -> String.join("\n", differences));
  }

  private static Set<String> tables() {
    return spark.sql("show tables")
        .where("not isTemporary")
        .collectAsList()
        .stream()
        .map(row -> "`" + row.getString(1) + "`")
        .collect(toSet());
  }

  private static List<String> statements(String name) {
    String script = SparkSuite.text(INPUTS + name);
    List<String> statements = new ArrayList<>();
    DIRECTIVE.matcher(script).results().forEach(directive
        -> statements.addAll(directive.group(1).equals("IMPORT")
                ? statements(directive.group(2).strip())
                : Stream.of(directive.group(2).split(",")).map(it -> "set " + it).toList()));
    Stream.of(script.replaceAll("(?m)^\\s*--.*$", "").split("(?<!\\\\);"))
        .map(String::strip)
        .filter(it -> !it.isEmpty())
        .forEach(statements::add);
    return statements;
  }

  /** A view stays as it is if Parquet cannot hold it. */
  private static void store(SparkSession session, Matcher view) {
    if (view.matches()) {
      String folder = newFolder();
      String insert =
          "insert overwrite directory '" + folder + "' using parquet select /*+ coalesce(1) */ * from " + view.group(1);
      if (Answer.of(session, insert).errors().isEmpty()) {
        session.read()
            .schema(session.table(view.group(1)).schema())
            .parquet(folder)
            .createOrReplaceTempView(view.group(1));
      }
    }
  }

  private static Optional<String> difference(SparkSession session, String query) {
    if (!readsFiles(session, query)) {
      return Optional.empty();
    }
    Answer plain = Answer.of(session, query);
    session.conf().set(Settings.ENABLED, true);
    Answer found = Answer.of(session, query);
    compared++;
    ranOnPlinth += OPERATOR.matcher(Answer.of(session, "explain " + query).rows().toString()).find() ? 1 : 0;
    session.conf().set(Settings.ENABLED, false);
    boolean isSettled = found.equals(plain) || !plain.equals(Answer.of(session, query));
    return isSettled ? Optional.empty()
                     : Optional.of("%s%n  gives %.600s%n  not   %.600s".formatted(query, found, plain));
  }

  /** Other queries, and those that Spark refuses to plan, never reach the plugin. */
  private static boolean readsFiles(SparkSession session, String query) {
    try {
      return session.sql(query).queryExecution().optimizedPlan().toString().contains("] parquet");
    } catch (Exception refusal) {
      return false;
    }
  }
}
