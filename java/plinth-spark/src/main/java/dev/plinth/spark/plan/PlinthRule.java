package dev.plinth.spark.plan;

import static java.util.stream.Collectors.toList;

import dev.plinth.spark.base.Declined;
import dev.plinth.spark.base.Scala;
import dev.plinth.spark.base.Settings;
import dev.plinth.spark.base.Shims;
import dev.plinth.spark.scan.FileTable;
import dev.plinth.spark.scan.ScannedTable;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.InputFileBlockLength;
import org.apache.spark.sql.catalyst.expressions.InputFileBlockStart;
import org.apache.spark.sql.catalyst.expressions.InputFileName;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.execution.CollectLimitExec;
import org.apache.spark.sql.execution.CollectTailExec;
import org.apache.spark.sql.execution.ColumnarToRowExec;
import org.apache.spark.sql.execution.FileSourceScanExec;
import org.apache.spark.sql.execution.InputAdapter;
import org.apache.spark.sql.execution.LimitExec;
import org.apache.spark.sql.execution.LocalTableScanExec;
import org.apache.spark.sql.execution.SortExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.TakeOrderedAndProjectExec;
import org.apache.spark.sql.execution.WholeStageCodegenExec;
import org.apache.spark.sql.execution.adaptive.AQEShuffleReadExec;
import org.apache.spark.sql.execution.adaptive.QueryStageExec;
import org.apache.spark.sql.execution.aggregate.BaseAggregateExec;
import org.apache.spark.sql.execution.aggregate.HashAggregateExec;
import org.apache.spark.sql.execution.aggregate.SortAggregateExec;
import org.apache.spark.sql.execution.command.DataWritingCommandExec;
import org.apache.spark.sql.execution.datasources.WriteFilesExec;
import org.apache.spark.sql.execution.exchange.BroadcastExchangeExec;
import org.apache.spark.sql.execution.exchange.Exchange;
import org.apache.spark.sql.execution.exchange.ShuffleExchangeExec;
import org.apache.spark.sql.execution.joins.BaseJoinExec;
import org.apache.spark.sql.execution.joins.SortMergeJoinExec;
import org.apache.spark.sql.internal.SQLConf;

/**
 * Gives Plinth the operators of a physical plan that it can run, where that pays. It may meet the same plan again.
 *
 * <p>From the leaves up, each operator is tried if its rows would already be on the device. Then from the root down,
 * each run of such operators is kept, but for a top that would only have Spark compute its expressions.
 */
public final class PlinthRule extends Rule<SparkPlan> {
  /** These only hand rows on, so it is no fallback that they are Spark's. */
  private static final List<Class<?>> PASS_THROUGH = List.of(AQEShuffleReadExec.class, ColumnarToRowExec.class,
      CollectLimitExec.class, CollectTailExec.class, WholeStageCodegenExec.class, InputAdapter.class,
      DataWritingCommandExec.class);

  private static final Set<Class<?>> FILE_NAMES =
      Set.of(InputFileName.class, InputFileBlockStart.class, InputFileBlockLength.class);

  private final SparkSession session;
  private final Phase phase;

  private enum Phase {
    /** Before adaptive execution has made its stages. */
    EARLY,
    /** For {@code explain}, on a plan that has not started. */
    PREVIEW,
    /** On a stage that is about to run. Only now is a fallback an error in a strict query. */
    FINAL
  }

  private PlinthRule(SparkSession session, Phase phase) {
    this.session = session;
    this.phase = phase;
  }

  /** For a plan that is about to run. */
  public static PlinthRule forStages(SparkSession session) {
    return new PlinthRule(session, Phase.FINAL);
  }

  /**
   * For one that adaptive execution has yet to work on. Its rules know Spark's classes, so joins, exchanges and what
   * is above them wait.
   */
  public static PlinthRule forWholePlans(SparkSession session) {
    return new PlinthRule(session, Phase.EARLY);
  }

  /** What a plan would become, for the stages that adaptive execution has yet to start. */
  static SparkPlan preview(SparkPlan plan) {
    return new PlinthRule(plan.session(), Phase.PREVIEW).apply(plan);
  }

  @Override
  public SparkPlan apply(SparkPlan plan) {
    if (!Settings.enabled(conf())) {
      return plan;
    }
    var namesFiles = plan.find(operator -> operator.expressions().exists(PlinthRule::namesFile));
    return new Candidate(plan, null, namesFiles.isDefined()).decide(false, false, true);
  }

  @Override
  public SQLConf conf() {
    return session.sessionState().conf();
  }

  /** Whether an input is only what is left of a stage that has no rows, or of queries that became subqueries. */
  private static boolean isLeftOver(SparkPlan input, SparkPlan consumer) {
    return input.nodeName().equals("EmptyRelation")
        || input instanceof LocalTableScanExec && ((LocalTableScanExec) input).rows().isEmpty()
        || input.nodeName().equals("Scan OneRowRelation") && consumer.subqueries().nonEmpty();
  }

  private static boolean namesFile(Expression expression) {
    return expression.find(part -> FILE_NAMES.contains(part.getClass())).isDefined();
  }

  /** An operator of the plan, and what Plinth could make of it. */
  private final class Candidate {
    private final SparkPlan plan;
    private final Candidate parent;
    private final List<Candidate> children = new ArrayList<>();
    /** Whether it or one under it is what adaptive execution may yet change. */
    private final boolean isUnsettled;
    /** Null if it must stay with Spark. */
    private SparkPlan taken;
    /** Why it would not pay as the top of a fragment, or null if it would. */
    private String whyNotAtTop;

    /** Why Spark would compute some of its expressions, in the middle of the fragment. */
    private Set<String> callOuts = Set.of();

    Candidate(SparkPlan plan, Candidate parent, boolean namesFiles) {
      this.plan = plan;
      this.parent = parent;
      Scala.list(plan.children()).forEach(child -> children.add(new Candidate(child, this, namesFiles)));
      isUnsettled = plan instanceof Exchange || plan instanceof QueryStageExec || plan instanceof BaseJoinExec
          || plan instanceof TakeOrderedAndProjectExec || plan instanceof WriteFilesExec
          || children.stream().anyMatch(it -> it.isUnsettled);
      try {
        taken = Operators.isPlinths(plan) ? plan : phase == Phase.EARLY && isUnsettled ? null : propose(namesFiles);
      } catch (Declined why) {
        stay(why.getMessage());
      }
    }

    private void stay(String reason) {
      Reasons.note(plan, reason);
      if (phase == Phase.FINAL) {
        Settings.allowFallback(conf(), Reasons.describe(plan));
      }
    }

    private boolean isOnDevice() {
      return taken != null || Operators.givesDeviceRows(plan);
    }

    /** Plinth's operator, or null if this one stays with Spark and that is no fallback to report. */
    private SparkPlan propose(boolean namesFiles) throws Declined {
      boolean isExchange =
          plan.getClass() == ShuffleExchangeExec.class || plan.getClass() == BroadcastExchangeExec.class;
      boolean isWrite = plan.getClass() == WriteFilesExec.class;
      if (ScannedTable.isScan(plan)) {
        return proposeScan(namesFiles);
      } else if (!isExchange && !isWrite && !Operators.hasCounterpart(plan)) {
        if (children.stream().anyMatch(Candidate::isOnDevice)
            && PASS_THROUGH.stream().noneMatch(it -> it.isInstance(plan))) {
          throw new Declined("Plinth has no such operator");
        }
        return null;
      }
      // A broadcast side is small, so it does not decide.
      List<Candidate> large = new ArrayList<>(inputs());
      if (PlinthJoinExec.broadcastSide(plan) >= 0) {
        large.remove(PlinthJoinExec.broadcastSide(plan));
      }
      List<Candidate> onDevice =
          large.stream().filter(it -> it.isOnDevice() || isLeftOver(it.plan, plan)).collect(toList());
      if (onDevice.isEmpty() && !Settings.rows(conf())) {
        if (plan instanceof BaseAggregateExec || plan instanceof BaseJoinExec || Settings.strict(conf())) {
          throw new Declined("its rows come from Spark's " + Operators.unwrapped(large.get(0).plan).nodeName());
        }
        return null;
      }
      check(isExchange);
      SparkPlan overInputs = plan.withNewChildren(Scala.seq(inputs().stream().map(it -> it.plan).collect(toList())));
      SparkPlan proposal = tryOut(overInputs);
      boolean isHeavy =
          isExchange || isWrite || plan instanceof BaseJoinExec || plan instanceof TakeOrderedAndProjectExec;
      boolean paysAlone = plan instanceof BaseAggregateExec || isHeavy && Settings.scans(conf());
      if (!paysAlone && !isHeavy && !callOuts.isEmpty()) {
        whyNotAtTop = String.join("; ", callOuts);
      } else if (!paysAlone && !Settings.rows(conf()) && onDevice.stream().allMatch(it -> it.whyNotAtTop != null)) {
        whyNotAtTop = "nothing under it is Plinth's";
      }
      return proposal;
    }

    private SparkPlan tryOut(SparkPlan operator) throws Declined {
      if (operator instanceof ShuffleExchangeExec) {
        callOuts = new Dealing((ShuffleExchangeExec) operator).tryOut();
        return new PlinthShuffleExec(operator);
      } else if (operator instanceof BroadcastExchangeExec) {
        var proposal = new PlinthBroadcastExec(((BroadcastExchangeExec) operator).mode(), operator.children().head());
        callOuts = proposal.tryOut();
        return proposal;
      } else if (operator instanceof WriteFilesExec) {
        return PlinthWriteExec.of((WriteFilesExec) operator);
      }
      PlinthExec proposal = Operators.counterpartOf(operator);
      callOuts = Fragment.tryOut(proposal);
      return proposal;
    }

    private PlinthExec proposeScan(boolean namesFiles) throws Declined {
      var above = Stream.iterate(parent, Objects::nonNull, it -> it.parent).map(it -> it.plan).collect(toList());
      PlinthExec proposal = PlinthScanExec.of(plan, above, namesFiles);
      Gpus.check(session.sparkContext());
      Fragment.tryOut(proposal);
      whyNotAtTop = Settings.scans(conf()) || Settings.strict(conf()) ? null : Settings.SCANS + " is false";
      return proposal;
    }

    private void check(boolean isExchange) throws Declined {
      if (plan instanceof BaseAggregateExec && !Settings.aggregates(conf())) {
        throw new Declined(Settings.AGGREGATES + " is false");
      } else if (isExchange && !Settings.shuffles(conf())) {
        throw new Declined(Settings.SHUFFLES + " is false");
      } else if (plan instanceof WriteFilesExec && !Settings.writes(conf())) {
        throw new Declined(Settings.WRITES + " is false");
      }
      Gpus.check(session.sparkContext());
      PlinthProjectExec.checkIsEager(plan, parent == null ? null : parent.plan);
      for (Candidate child : children) {
        PlinthProjectExec.checkIsEager(child.plan, plan);
      }
    }

    /** Its children, if it is Plinth's. Only Spark's ways of grouping and joining need a sort by the keys. */
    private List<Candidate> inputs() {
      boolean skipsSorts = plan instanceof SortAggregateExec || plan instanceof SortMergeJoinExec;
      return children.stream()
          .map(child -> skipsSorts && child.isLocalSort() ? child.children.get(0) : child)
          .collect(toList());
    }

    private boolean isLocalSort() {
      SparkPlan operator = Operators.sparksOf(plan);
      return operator instanceof SortExec && !((SortExec) operator).global();
    }

    /**
     * The plan that takes its place.
     *
     * @param feedsPlinth whether the operator above it is Plinth's
     * @param isUnderAggregate whether only filters and projections stand between it and an aggregate of Plinth's
     * @param needsOrder whether something above may rely on the order that it states for its rows
     */
    SparkPlan decide(boolean feedsPlinth, boolean isUnderAggregate, boolean needsOrder) {
      if (taken == null || whyNotAtTop != null && !feedsPlinth) {
        return leave(needsOrder);
      } else if (taken != plan) {
        taken.copyTagsFrom(plan);
      }
      if (!callOuts.isEmpty()) {
        Reasons.noteCallOuts(taken, String.join("; ", callOuts));
      }
      if (phase == Phase.FINAL && Reasons.callsOut(taken)) {
        Settings.allowFallback(conf(), Reasons.describe(taken));
      }
      if (taken instanceof PlinthScanExec) {
        return isUnderAggregate ? ((PlinthScanExec) taken).onlyPruning() : taken;
      }
      boolean passesRows = taken instanceof PlinthFilterExec || taken instanceof PlinthProjectExec;
      boolean putsUnderAggregate = taken instanceof PlinthAggregateExec || isUnderAggregate && passesRows;
      boolean asksOrder = taken instanceof PlinthLimitExec || taken instanceof PlinthWindowExec
          || taken instanceof PlinthGroupLimitExec || taken instanceof PlinthWriteExec;
      SparkPlan whole = taken.withNewChildren(
          decideAll(inputs(), true, putsUnderAggregate, passesRows && needsOrder || asksOrder));
      boolean losesOrder = taken instanceof PlinthAggregateExec || taken instanceof PlinthJoinExec;
      return needsOrder && losesOrder && plan.outputOrdering().nonEmpty() ? sorted(whole) : whole;
    }

    private SparkPlan leave(boolean needsOrder) {
      if (taken != null) {
        stay(whyNotAtTop);
      }
      if (plan instanceof FileSourceScanExec) {
        return FileTable.leftToSpark((FileSourceScanExec) plan);
      }
      boolean reorders = plan instanceof Exchange || plan instanceof SortExec || plan instanceof HashAggregateExec;
      boolean asks = plan instanceof LimitExec || plan instanceof WriteFilesExec
          || plan.requiredChildOrdering().exists(order -> order.nonEmpty());
      return plan.withNewChildren(decideAll(children, false, false, !reorders && (needsOrder || asks)));
    }

    /** Puts rows in the order that Spark's operator would have given. */
    private SparkPlan sorted(SparkPlan rows) {
      SortExec sort = Shims.localSort(Scala.list(plan.outputOrdering()), rows);
      try {
        return tryOut(sort);
      } catch (Declined lacking) {
        return sort;
      }
    }

    private scala.collection.immutable.List<SparkPlan> decideAll(
        List<Candidate> all, boolean feedsPlinth, boolean isUnderAggregate, boolean needsOrder) {
      return Scala.seq(all.stream().map(it -> it.decide(feedsPlinth, isUnderAggregate, needsOrder)).collect(toList()));
    }
  }
}
