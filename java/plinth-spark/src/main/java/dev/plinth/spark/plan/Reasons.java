package dev.plinth.spark.plan;

import static java.util.stream.Collectors.joining;

import dev.plinth.spark.base.Shims;
import org.apache.spark.sql.catalyst.trees.TreeNodeTag;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.adaptive.AdaptiveSparkPlanExec;
import org.apache.spark.sql.execution.adaptive.QueryStageExec;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import scala.Option;

/** Tells why operators and expressions stay with Spark, in the driver's log and for {@code EXPLAIN EXTENDED}. */
public final class Reasons {
  private static final Logger LOG = LoggerFactory.getLogger(Reasons.class);
  private static final TreeNodeTag<String> STAYS = new TreeNodeTag<>("plinth_reason");
  private static final TreeNodeTag<String> CALLS_OUT = new TreeNodeTag<>("plinth_calls_out");
  private static final int MOST_FIELDS = 8;

  private Reasons() {}

  static void note(SparkPlan operator, String reason) {
    if (!operator.getTagValue(STAYS).contains(reason)) {
      operator.setTagValue(STAYS, reason);
      LOG.info("{}", describe(operator));
    }
  }

  /** Notes why Spark computes some of the expressions of an operator of Plinth's. */
  static void noteCallOuts(SparkPlan operator, String reasons) {
    operator.setTagValue(CALLS_OUT, reasons);
    LOG.info("{}", describe(operator));
  }

  static boolean callsOut(SparkPlan operator) {
    return operator.getTagValue(CALLS_OUT).isDefined();
  }

  public static String explain(SparkPlan plan) {
    String lines = Shims.operators(plan, Reasons::soFar).stream()
        .filter(operator -> Operators.isPlinths(operator) || operator.getTagValue(STAYS).isDefined())
        .map(Reasons::describe)
        .distinct()
        .collect(joining("\n"));
    return (lines.isEmpty() ? "Nothing here is Plinth's to run" : lines) + "\n";
  }

  /** Spark asks again after every stage, and waits for the answer. So only a plan that has not started is previewed. */
  private static SparkPlan soFar(AdaptiveSparkPlanExec adaptive) {
    SparkPlan plan = adaptive.executedPlan();
    return plan.find(QueryStageExec.class::isInstance).isDefined() ? plan : PlinthRule.preview(plan);
  }

  static String describe(SparkPlan operator) {
    String name = operator.simpleString(MOST_FIELDS);
    if (!Operators.isPlinths(operator)) {
      return name + " stays with Spark: " + operator.getTagValue(STAYS).get();
    }
    Option<String> callsOut = operator.getTagValue(CALLS_OUT);
    return name + " runs on Plinth" + (callsOut.isDefined() ? ", and Spark computes a part: " + callsOut.get() : "");
  }
}
