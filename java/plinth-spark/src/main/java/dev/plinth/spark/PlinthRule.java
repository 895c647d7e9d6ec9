package dev.plinth.spark;

import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.execution.FileSourceScanExec;
import org.apache.spark.sql.execution.ProjectExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.aggregate.BaseAggregateExec;
import org.apache.spark.sql.execution.aggregate.SortAggregateExec;
import org.apache.spark.sql.execution.exchange.ShuffleExchangeExec;

/** Gives Plinth the parts of a physical plan that it can run. It may meet the same plan again. */
final class PlinthRule extends Rule<SparkPlan> {
  private final SparkSession session;

  PlinthRule(SparkSession session) {
    this.session = session;
  }

  @Override
  public SparkPlan apply(SparkPlan plan) {
    return Settings.enabled(session.sessionState().conf()) ? rewrite(plan, null, false) : plan;
  }

  /** @param isFused whether a fused aggregate above does the plan's work */
  private SparkPlan rewrite(SparkPlan plan, SparkPlan parent, boolean isFused) {
    if (plan instanceof FileSourceScanExec scan) {
      return ColumnarScanRule.replace(scan, parent, isFused);
    }
    if (!isFused && plan instanceof BaseAggregateExec aggregate && Fusion.takesRows(aggregate)) {
      try {
        check(aggregate, parent);
        return new PlinthAggregateExec(rewrite(plan, parent, true));
      } catch (Declined why) {
        Reasons.note(plan, why);
      }
    }
    boolean isInside = isFused || plan instanceof PlinthAggregateExec;
    // Spark puts a projection between a scan and its filter to make `_metadata`.
    boolean isBetween = plan instanceof ProjectExec project && project.child() instanceof FileSourceScanExec;
    SparkPlan consumer = isBetween ? parent : plan;
    var children = Shims.list(plan.children()).stream().map(child -> rewrite(child, consumer, isInside)).toList();
    return plan.withNewChildren(Shims.seq(children));
  }

  private void check(BaseAggregateExec aggregate, SparkPlan parent) throws Declined {
    if (!Settings.aggregates(session.sessionState().conf())) {
      throw new Declined(Settings.AGGREGATES + " is false");
    }
    Fusion fusion = Fusion.of(aggregate);
    boolean isSorted = aggregate instanceof SortAggregateExec && !aggregate.groupingExpressions().isEmpty();
    if (isSorted && !(parent instanceof ShuffleExchangeExec)) {
      throw new Declined("the next operator needs the groups in order");
    }
    ReadSpec.check(fusion.scan());
    try {
      new DeviceQuery(fusion.query());
    } catch (LinkageError failure) {
      throw new Declined("the driver cannot load Plinth: " + failure.getMessage(), failure);
    }
  }
}
