package dev.plinth.spark;

/** Which jar this is. It names nothing of Spark's, so it loads on any. */
final class OwnLine {
  static final Line LINE = Line.SPARK_4;

  private OwnLine() {}
}
