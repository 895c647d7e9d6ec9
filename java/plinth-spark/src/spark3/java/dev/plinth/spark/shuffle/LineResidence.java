package dev.plinth.spark.shuffle;

import org.apache.spark.SparkConf;
import org.apache.spark.shuffle.ShuffleWriteProcessor;

/** Spark 3.5 makes its shuffle manager before it loads a plugin, so there every shuffle is stored. */
public final class LineResidence {
  private LineResidence() {}

  public static void install(SparkConf conf) {}

  static boolean isAvailable() {
    return false;
  }

  static ShuffleWriteProcessor writer() {
    throw new IllegalStateException("no shuffle is resident");
  }
}
