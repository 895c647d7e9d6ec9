package dev.plinth.spark;

import java.util.LinkedHashSet;
import java.util.Set;
import org.apache.spark.sql.ExtendedExplainGenerator;
import org.apache.spark.sql.catalyst.trees.TreeNodeTag;
import org.apache.spark.sql.execution.SparkPlan;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Tells why operators stay with Spark, in the driver's log and at the end of {@code EXPLAIN EXTENDED}. */
public final class Reasons implements ExtendedExplainGenerator {
  private static final Logger LOG = LoggerFactory.getLogger(Reasons.class);
  private static final TreeNodeTag<String> REASON = new TreeNodeTag<>("plinth_reason");
  private static final int MOST_FIELDS = 8;

  static void note(SparkPlan operator, Declined why) {
    if (operator.getTagValue(REASON).isEmpty()) {
      operator.setTagValue(REASON, why.getMessage());
      LOG.info("{}", describe(operator));
    }
  }

  @Override
  public String title() {
    return "Plinth";
  }

  @Override
  public String generateExtendedInfo(SparkPlan plan) {
    Set<String> lines = new LinkedHashSet<>();
    for (SparkPlan operator : Shims.operators(plan)) {
      if (operator instanceof PlinthAggregateExec fused) {
        lines.add(fused.child().simpleString(MOST_FIELDS) + " runs on Plinth");
      } else if (operator instanceof PlinthScanExec scan) {
        lines.add(scan.child().simpleString(MOST_FIELDS) + " runs on Plinth");
      } else if (operator.getTagValue(REASON).isDefined()) {
        lines.add(describe(operator));
      }
    }
    return (lines.isEmpty() ? "Nothing here is Plinth's to run" : String.join("\n", lines)) + "\n";
  }

  private static String describe(SparkPlan operator) {
    return operator.simpleString(MOST_FIELDS) + " stays with Spark: " + operator.getTagValue(REASON).get();
  }
}
