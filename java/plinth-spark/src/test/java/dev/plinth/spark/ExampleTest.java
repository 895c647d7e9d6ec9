package dev.plinth.spark;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;

import dev.plinth.examples.ColumnHistogram;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class ExampleTest extends Differential {
  @Test
  @Tag("sample")
  void theScalaExampleCountsEveryFile() {
    String folder = append(newFolder(), "select id, if(id < 90, 'a b', 'c') as part from range(0, 100, 1, 2)", "part");
    assertArrayEquals(new long[] {30, 30, 10}, ColumnHistogram.count(spark, folder, "id", 3, 30, 120));
  }
}
