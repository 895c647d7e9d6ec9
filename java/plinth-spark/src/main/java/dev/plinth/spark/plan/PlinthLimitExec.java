package dev.plinth.spark.plan;

import dev.plinth.spark.base.Declined;
import java.util.Map;
import org.apache.spark.sql.execution.GlobalLimitExec;
import org.apache.spark.sql.execution.LimitExec;
import org.apache.spark.sql.execution.SparkPlan;

/** A limit on each partition, or a limit and an offset on the only one. */
public final class PlinthLimitExec extends PlinthExec {
  private static final long serialVersionUID = 1;

  PlinthLimitExec(SparkPlan operator) {
    super(operator);
  }

  /** Spark's limit counts the rows of the offset too, and is negative where there is only an offset. */
  @Override
  void translate(Fragment to) throws Declined {
    to.take(children().head());
    int limit = ((LimitExec) operator()).limit();
    int offset = operator() instanceof GlobalLimitExec ? ((GlobalLimitExec) operator()).offset() : 0;
    to.add("limit", Map.of("start", offset, "end", limit < 0 ? Long.MAX_VALUE : limit));
  }
}
