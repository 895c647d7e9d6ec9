package dev.plinth.spark;

import dev.plinth.spark.plan.Coalescing;
import dev.plinth.spark.plan.PlinthRule;
import dev.plinth.spark.plan.Transitions;
import dev.plinth.spark.scan.DeltaListings;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.execution.ColumnarRule;
import org.apache.spark.sql.execution.SparkPlan;
import scala.Function1;
import scala.runtime.BoxedUnit;

/** Adds Plinth's rules to a session. {@link PlinthPlugin} names it in {@code spark.sql.extensions}. */
public final class PlinthExtensions implements Function1<SparkSessionExtensions, BoxedUnit> {
  @Override
  public BoxedUnit apply(SparkSessionExtensions extensions) {
    extensions.injectColumnar(session -> new ColumnarRule() {
      @Override
      public Rule<SparkPlan> preColumnarTransitions() {
        return PlinthRule.forStages(session);
      }

      @Override
      public Rule<SparkPlan> postColumnarTransitions() {
        return new Transitions();
      }
    });
    extensions.injectColumnar(session -> new ColumnarRule() {
      @Override
      public Rule<SparkPlan> preColumnarTransitions() {
        return new DeltaListings();
      }
    });
    // Adaptive execution applies columnar rules only as each stage starts, which is too late for `explain`.
    extensions.injectQueryStagePrepRule(PlinthRule::forWholePlans);
    extensions.injectQueryStageOptimizerRule(session -> new Coalescing());
    return BoxedUnit.UNIT;
  }
}
