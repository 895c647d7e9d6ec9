package dev.plinth.spark;

import dev.plinth.spark.plan.Reasons;
import java.util.Map;
import org.apache.spark.sql.ExtendedExplainGenerator;
import org.apache.spark.sql.execution.SparkPlan;

/** Ends {@code EXPLAIN EXTENDED} with what Plinth runs, and why the rest stays with Spark. */
public final class Explainer implements ExtendedExplainGenerator {
  static final Map<String, Class<?>> SETTINGS = Map.of("spark.sql.extendedExplainProviders", Explainer.class);

  @Override
  public String title() {
    return "Plinth";
  }

  @Override
  public String generateExtendedInfo(SparkPlan plan) {
    return Reasons.explain(plan);
  }
}
