package dev.plinth.spark;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.plinth.examples.ColumnHistogram;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class ExampleTest extends Differential {
  /** A block of SQL, and the block after it that shows what its last statement gives. */
  private static final Pattern EXAMPLE = Pattern.compile("(?s)```sql\n(.*?);\n```\n\n```text\n(.*?)\n```");

  @Test
  @Tag("sample")
  void theScalaExampleCountsEveryFile() {
    String folder = append(newFolder(), "select id, if(id < 90, 'a b', 'c') as part from range(0, 100, 1, 2)", "part");
    assertArrayEquals(new long[] {30, 30, 10}, ColumnHistogram.count(spark, folder, "id", 3, 30, 120));
  }

  @Test
  void theManualsQueriesGiveWhatItShows() throws IOException {
    List<MatchResult> examples = EXAMPLE.matcher(Files.readString(Path.of("docs/spark.md"))).results().toList();
    assertFalse(examples.isEmpty());
    for (MatchResult example : examples) {
      List<Row> rows = List.of();
      for (String statement : example.group(1).split(";")) {
        rows = spark.sql(statement).collectAsList();
      }
      String given = String.join("\n", rows.stream().map(row -> row.mkString("\t")).toList());
      String shown = "(?s)\\Q" + example.group(2).replace("...", "\\E.*\\Q") + "\\E";
      assertTrue(given.strip().matches(shown), given);
    }
  }
}
