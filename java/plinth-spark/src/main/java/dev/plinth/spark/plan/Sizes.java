package dev.plinth.spark.plan;

import dev.plinth.spark.base.Scala;
import java.util.Optional;
import org.apache.spark.sql.catalyst.plans.logical.Statistics;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.adaptive.QueryStageExec;
import scala.Option;

/** What is known of the size of a plan's rows. */
final class Sizes {
  private Sizes() {}

  /** The bytes of the stages that it reads, if it reads nothing else, and they have all run. */
  static Optional<Long> ofStages(SparkPlan plan) {
    long total = 0;
    for (SparkPlan leaf : Scala.list(plan.collectLeaves())) {
      Option<Statistics> known =
          leaf instanceof QueryStageExec ? ((QueryStageExec) leaf).computeStats() : Option.empty();
      if (known.isEmpty()) {
        return Optional.empty();
      }
      total += known.get().sizeInBytes().longValue();
    }
    return Optional.of(total);
  }

  /** Those, or else Spark's estimate. */
  static double of(SparkPlan plan) {
    return ofStages(plan).map(Long::doubleValue).orElseGet(() -> estimate(plan));
  }

  private static double estimate(SparkPlan plan) {
    if (plan.logicalLink().isDefined()) {
      return plan.logicalLink().get().stats().sizeInBytes().doubleValue();
    }
    return Scala.list(plan.children()).stream().mapToDouble(Sizes::estimate).sum();
  }
}
