package dev.plinth.spark;

import java.util.Optional;
import java.util.stream.Stream;

/**
 * The release lines of Spark that Plinth has a jar for. Scala's collections differ between them, so no jar serves both.
 * A class such as {@code LinePlan} is written twice, in the source sets {@code spark3} and {@code spark4}.
 */
enum Line {
  SPARK_3("plinth-spark3", "3.5.", "2.12."),
  SPARK_4("plinth-spark", "4.", "2.13.");

  private final String jar;
  private final String spark;
  private final String scala;

  Line(String jar, String spark, String scala) {
    this.jar = jar;
    this.spark = spark;
    this.scala = scala;
  }

  /** Stops an application that has the wrong jar, before a class fails to link. */
  static void check(String spark, String scala) {
    Optional<Line> needed =
        Stream.of(values()).filter(it -> spark.startsWith(it.spark) && scala.startsWith(it.scala)).findAny();
    if (!needed.equals(Optional.of(OwnLine.LINE))) {
      throw new IllegalStateException("This is " + OwnLine.LINE.jar + ", and Spark " + spark + " with Scala " + scala
          + needed.map(it -> " needs the jar " + it.jar)
                .orElse(" has no jar of Plinth's. There is one for Spark 3.5 with Scala 2.12, and one for Spark 4."));
    }
  }
}
