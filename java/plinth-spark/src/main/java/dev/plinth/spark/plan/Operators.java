package dev.plinth.spark.plan;

import static java.util.Map.entry;

import java.util.Map;
import java.util.function.Function;
import org.apache.spark.sql.execution.ExpandExec;
import org.apache.spark.sql.execution.FilterExec;
import org.apache.spark.sql.execution.GenerateExec;
import org.apache.spark.sql.execution.GlobalLimitExec;
import org.apache.spark.sql.execution.LocalLimitExec;
import org.apache.spark.sql.execution.ProjectExec;
import org.apache.spark.sql.execution.SortExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.TakeOrderedAndProjectExec;
import org.apache.spark.sql.execution.UnionExec;
import org.apache.spark.sql.execution.adaptive.AQEShuffleReadExec;
import org.apache.spark.sql.execution.adaptive.QueryStageExec;
import org.apache.spark.sql.execution.aggregate.HashAggregateExec;
import org.apache.spark.sql.execution.aggregate.ObjectHashAggregateExec;
import org.apache.spark.sql.execution.aggregate.SortAggregateExec;
import org.apache.spark.sql.execution.exchange.ReusedExchangeExec;
import org.apache.spark.sql.execution.joins.BroadcastHashJoinExec;
import org.apache.spark.sql.execution.joins.BroadcastNestedLoopJoinExec;
import org.apache.spark.sql.execution.joins.CartesianProductExec;
import org.apache.spark.sql.execution.joins.ShuffledHashJoinExec;
import org.apache.spark.sql.execution.joins.SortMergeJoinExec;
import org.apache.spark.sql.execution.window.WindowExec;
import org.apache.spark.sql.execution.window.WindowGroupLimitExec;

/** Which of Spark's operators Plinth has a counterpart for, and how to tell the two apart in a plan. */
final class Operators {
  /** Plinth's operator for each class of Spark's, but for scans and exchanges. */
  private static final Map<Class<?>, Function<SparkPlan, PlinthExec>> COUNTERPARTS = Map.ofEntries(
      entry(FilterExec.class, PlinthFilterExec::new),
      entry(ProjectExec.class, PlinthProjectExec::new),
      entry(LocalLimitExec.class, PlinthLimitExec::new),
      entry(GlobalLimitExec.class, PlinthLimitExec::new),
      entry(UnionExec.class, PlinthUnionExec::new),
      entry(HashAggregateExec.class, PlinthAggregateExec::new),
      entry(ObjectHashAggregateExec.class, PlinthAggregateExec::new),
      entry(SortAggregateExec.class, PlinthAggregateExec::new),
      entry(ExpandExec.class, PlinthExpandExec::new),
      entry(GenerateExec.class, PlinthGenerateExec::new),
      entry(WindowExec.class, PlinthWindowExec::new),
      entry(WindowGroupLimitExec.class, PlinthGroupLimitExec::new),
      entry(SortExec.class, PlinthSortExec::new),
      entry(TakeOrderedAndProjectExec.class, PlinthTopExec::new),
      entry(BroadcastHashJoinExec.class, PlinthJoinExec::new),
      entry(ShuffledHashJoinExec.class, PlinthJoinExec::new),
      entry(SortMergeJoinExec.class, PlinthJoinExec::new),
      entry(BroadcastNestedLoopJoinExec.class, PlinthJoinExec::new),
      entry(CartesianProductExec.class, PlinthJoinExec::new));

  private Operators() {}

  static boolean hasCounterpart(SparkPlan sparks) {
    return COUNTERPARTS.containsKey(sparks.getClass());
  }

  /** The operator must {@linkplain #hasCounterpart have one}. */
  static PlinthExec counterpartOf(SparkPlan sparks) {
    return COUNTERPARTS.get(sparks.getClass()).apply(sparks);
  }

  /** The operator of Spark's that a {@link PlinthExec} holds, or else the plan itself. */
  static SparkPlan sparksOf(SparkPlan plan) {
    return plan instanceof PlinthExec ? ((PlinthExec) plan).operator() : plan;
  }

  static boolean isPlinths(SparkPlan plan) {
    return plan instanceof PlinthExec || plan instanceof PlinthShuffleExec || plan instanceof PlinthBroadcastExec
        || plan instanceof PlinthWriteExec;
  }

  /** Whether it is Plinth's, or reads an exchange of Plinth's. */
  static boolean givesDeviceRows(SparkPlan plan) {
    return isPlinths(unwrapped(plan));
  }

  /** The exchange that a plan stands for, or else the plan itself. */
  static SparkPlan unwrapped(SparkPlan plan) {
    if (plan instanceof QueryStageExec) {
      return unwrapped(((QueryStageExec) plan).plan());
    } else if (plan instanceof ReusedExchangeExec) {
      return ((ReusedExchangeExec) plan).child();
    }
    return plan instanceof AQEShuffleReadExec ? unwrapped(plan.children().head()) : plan;
  }

  /** Gives a copy of an operator the tags of the original, such as its logical plan and why it stays with Spark. */
  static SparkPlan withTagsOf(SparkPlan original, SparkPlan copy) {
    copy.copyTagsFrom(original);
    return copy;
  }
}
