package dev.plinth.spark;

import java.util.Map;

/** Spark 3.5 takes no additions to {@code EXPLAIN EXTENDED}, so the reasons are only in the driver's log. */
final class Explainer {
  static final Map<String, Class<?>> SETTINGS = Map.of();

  private Explainer() {}
}
