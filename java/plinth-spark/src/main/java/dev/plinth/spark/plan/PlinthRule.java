package dev.plinth.spark.plan;

import static java.util.stream.Collectors.toList;

import dev.plinth.spark.base.Declined;
import dev.plinth.spark.base.Scala;
import dev.plinth.spark.base.Settings;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.InputFileBlockLength;
import org.apache.spark.sql.catalyst.expressions.InputFileBlockStart;
import org.apache.spark.sql.catalyst.expressions.InputFileName;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.execution.FileSourceScanExec;
import org.apache.spark.sql.execution.FilterExec;
import org.apache.spark.sql.execution.GlobalLimitExec;
import org.apache.spark.sql.execution.LocalLimitExec;
import org.apache.spark.sql.execution.ProjectExec;
import org.apache.spark.sql.execution.SortExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.UnionExec;
import org.apache.spark.sql.execution.adaptive.QueryStageExec;
import org.apache.spark.sql.execution.aggregate.BaseAggregateExec;
import org.apache.spark.sql.execution.aggregate.HashAggregateExec;
import org.apache.spark.sql.execution.aggregate.ObjectHashAggregateExec;
import org.apache.spark.sql.execution.aggregate.SortAggregateExec;
import org.apache.spark.sql.execution.exchange.Exchange;
import org.apache.spark.sql.internal.SQLConf;

/**
 * Gives Plinth the operators of a physical plan that it can run, where that pays. It may meet the same plan again.
 *
 * <p>From the leaves up, each operator is tried if its rows would already be on the device. Then from the root down,
 * each run of such operators is kept if it has an aggregate or a large scan.
 */
public final class PlinthRule extends Rule<SparkPlan> {
  /** Plinth's operator for each class of Spark's, but for the scan. */
  private static final Map<Class<?>, Function<SparkPlan, PlinthExec>> OPERATORS = Map.of(
      FilterExec.class, PlinthFilterExec::new,
      ProjectExec.class, PlinthProjectExec::new,
      LocalLimitExec.class, PlinthLimitExec::new,
      GlobalLimitExec.class, PlinthLimitExec::new,
      UnionExec.class, PlinthUnionExec::new,
      HashAggregateExec.class, PlinthAggregateExec::new,
      ObjectHashAggregateExec.class, PlinthAggregateExec::new,
      SortAggregateExec.class, PlinthAggregateExec::new);

  private static final Set<Class<?>> FILE_NAMES =
      Set.of(InputFileName.class, InputFileBlockStart.class, InputFileBlockLength.class);

  private final SparkSession session;
  private final boolean isEarly;

  private PlinthRule(SparkSession session, boolean isEarly) {
    this.session = session;
    this.isEarly = isEarly;
  }

  /** For a plan that is about to run. */
  public static PlinthRule forStages(SparkSession session) {
    return new PlinthRule(session, false);
  }

  /**
   * For one that adaptive execution has yet to work on. Its rules know Spark's classes, so what is above an exchange
   * waits.
   */
  public static PlinthRule forWholePlans(SparkSession session) {
    return new PlinthRule(session, true);
  }

  @Override
  public SparkPlan apply(SparkPlan plan) {
    if (!Settings.enabled(conf())) {
      return plan;
    }
    var namesFiles = plan.find(operator -> operator.expressions().exists(PlinthRule::namesFile));
    return new Candidate(plan, null, true, namesFiles.isDefined()).decide(false, false);
  }

  @Override
  public SQLConf conf() {
    return session.sessionState().conf();
  }

  private static boolean namesFile(Expression expression) {
    return expression.find(part -> FILE_NAMES.contains(part.getClass())).isDefined();
  }

  /** An operator of the plan, and what Plinth could make of it. */
  private final class Candidate {
    private final SparkPlan plan;
    private final Candidate parent;
    private final List<Candidate> children = new ArrayList<>();
    private final boolean isAboveExchange;
    /** Null if it must stay with Spark. */
    private PlinthExec taken;
    /** Why it would not pay as the top of a fragment, or null if it would. */
    private String loss;

    private Set<String> callOuts = Set.of();

    /** @param needsOrder whether something above may rely on the order that it states for its rows */
    Candidate(SparkPlan plan, Candidate parent, boolean needsOrder, boolean namesFiles) {
      this.plan = plan;
      this.parent = parent;
      boolean reorders = plan instanceof Exchange || plan instanceof SortExec || plan instanceof HashAggregateExec;
      boolean childrenNeedOrder =
          !reorders && (needsOrder || plan.requiredChildOrdering().exists(order -> order.nonEmpty()));
      Scala.list(plan.children())
          .forEach(child -> children.add(new Candidate(child, this, childrenNeedOrder, namesFiles)));
      isAboveExchange = plan instanceof Exchange || plan instanceof QueryStageExec
          || children.stream().anyMatch(it -> it.isAboveExchange);
      try {
        taken = plan instanceof PlinthExec ? (PlinthExec) plan : propose(needsOrder, namesFiles);
      } catch (Declined why) {
        Reasons.note(plan, why.getMessage());
      }
    }

    /** Null where there is nothing to say. */
    private PlinthExec propose(boolean needsOrder, boolean namesFiles) throws Declined {
      if (plan instanceof FileSourceScanExec) {
        return proposeScan((FileSourceScanExec) plan, namesFiles);
      } else if (!OPERATORS.containsKey(plan.getClass())) {
        return null;
      }
      boolean isAggregate = plan instanceof BaseAggregateExec;
      List<Candidate> onDevice = inputs().stream().filter(input -> input.taken != null).collect(toList());
      if (isEarly && isAboveExchange || onDevice.isEmpty() && !Settings.rows(conf())) {
        if (isAggregate && onDevice.isEmpty() && !Settings.rows(conf())) {
          throw new Declined("its rows come from Spark's " + inputs().get(0).plan.nodeName());
        }
        return null;
      }
      check(needsOrder);
      SparkPlan overInputs = plan.withNewChildren(Scala.seq(inputs().stream().map(it -> it.plan).collect(toList())));
      PlinthExec proposal = OPERATORS.get(plan.getClass()).apply(overInputs);
      callOuts = Fragment.tryOut(proposal);
      boolean pays = isAggregate || Settings.rows(conf()) || onDevice.stream().anyMatch(input -> input.loss == null);
      if (!isAggregate && !callOuts.isEmpty()) {
        loss = String.join("; ", callOuts);
      } else if (!pays) {
        loss = "nothing under it is Plinth's";
      }
      return proposal;
    }

    private PlinthExec proposeScan(FileSourceScanExec scan, boolean namesFiles) throws Declined {
      // Spark puts a projection between a scan and its filter to make `_metadata`.
      Candidate consumer = parent != null && parent.plan instanceof ProjectExec ? parent.parent : parent;
      PlinthExec proposal = PlinthScanExec.of(scan, consumer == null ? null : consumer.plan, namesFiles);
      Gpus.check(session.sparkContext());
      Fragment.tryOut(proposal);
      try {
        PlinthScanExec.checkPaysAlone(scan);
      } catch (Declined why) {
        loss = why.getMessage();
      }
      return proposal;
    }

    private void check(boolean needsOrder) throws Declined {
      if (plan instanceof BaseAggregateExec && !Settings.aggregates(conf())) {
        throw new Declined(Settings.AGGREGATES + " is false");
      } else if (plan instanceof BaseAggregateExec && needsOrder && plan.outputOrdering().nonEmpty()) {
        throw new Declined("the next operator may need the groups in order");
      }
      Gpus.check(session.sparkContext());
      PlinthProjectExec.checkIsEager(plan, parent == null ? null : parent.plan);
      for (Candidate child : children) {
        PlinthProjectExec.checkIsEager(child.plan, plan);
      }
    }

    /** Its children, if it is Plinth's. Only Spark's way of grouping needs a sort by the keys. */
    private List<Candidate> inputs() {
      boolean skipsSort = plan instanceof SortAggregateExec
          && children.get(0).plan instanceof SortExec
          && !((SortExec) children.get(0).plan).global();
      return skipsSort ? children.get(0).children : children;
    }

    /** @param isSelected whether only filters and projections stand between it and an aggregate of Plinth's */
    SparkPlan decide(boolean feedsPlinth, boolean isSelected) {
      if (taken == null || loss != null && !feedsPlinth) {
        if (taken != null) {
          Reasons.note(plan, loss);
        }
        return plan instanceof FileSourceScanExec
            ? PlinthScanExec.leftToSpark((FileSourceScanExec) plan)
            : plan.withNewChildren(decideAll(children, false, false));
      } else if (taken != plan) {
        taken.copyTagsFrom(plan);
      }
      if (!callOuts.isEmpty()) {
        Reasons.noteCallOuts(taken, String.join("; ", callOuts));
      }
      if (taken instanceof PlinthScanExec) {
        return isSelected ? ((PlinthScanExec) taken).onlyPruning() : taken;
      }
      boolean selects = taken instanceof PlinthAggregateExec || isSelected && !(taken instanceof PlinthUnionExec);
      return taken.withNewChildren(decideAll(inputs(), true, selects));
    }

    private scala.collection.immutable.List<SparkPlan> decideAll(
        List<Candidate> all, boolean feedsPlinth, boolean isSelected) {
      return Scala.seq(all.stream().map(each -> each.decide(feedsPlinth, isSelected)).collect(toList()));
    }
  }
}
