package dev.plinth.spark.plan;

import static java.util.stream.Collectors.toList;

import dev.plinth.spark.base.Declined;
import dev.plinth.spark.base.Scala;
import dev.plinth.spark.exec.Evaluation;
import dev.plinth.spark.exec.Feed;
import dev.plinth.spark.expr.Failures;
import dev.plinth.spark.expr.SparkTypes;
import dev.plinth.spark.shuffle.Broadcasts;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.SortOrder;
import org.apache.spark.sql.catalyst.optimizer.BuildLeft$;
import org.apache.spark.sql.catalyst.optimizer.BuildSide;
import org.apache.spark.sql.catalyst.plans.Cross$;
import org.apache.spark.sql.catalyst.plans.ExistenceJoin;
import org.apache.spark.sql.catalyst.plans.FullOuter$;
import org.apache.spark.sql.catalyst.plans.Inner$;
import org.apache.spark.sql.catalyst.plans.InnerLike;
import org.apache.spark.sql.catalyst.plans.JoinType;
import org.apache.spark.sql.catalyst.plans.LeftAnti$;
import org.apache.spark.sql.catalyst.plans.LeftOuter$;
import org.apache.spark.sql.catalyst.plans.LeftSemi$;
import org.apache.spark.sql.catalyst.plans.RightOuter$;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.joins.BaseJoinExec;
import org.apache.spark.sql.execution.joins.BroadcastHashJoinExec;
import org.apache.spark.sql.execution.joins.BroadcastNestedLoopJoinExec;
import org.apache.spark.sql.execution.joins.CartesianProductExec;

/** Any of Spark's joins, as a hash join. So a sort-merge join needs no sorts, and no join keeps an order. */
public final class PlinthJoinExec extends PlinthExec {
  private static final long serialVersionUID = 1;

  private static final Map<JoinType, String> KINDS = Map.of(
      Inner$.MODULE$, "inner",
      Cross$.MODULE$, "inner",
      LeftOuter$.MODULE$, "left_outer",
      RightOuter$.MODULE$, "right_outer",
      FullOuter$.MODULE$, "full_outer",
      LeftSemi$.MODULE$, "semi",
      LeftAnti$.MODULE$, "anti");

  PlinthJoinExec(SparkPlan operator) {
    super(operator);
  }

  @Override
  public scala.collection.immutable.List<SortOrder> outputOrdering() {
    return Scala.seq(List.of());
  }

  /** The place of the child that is broadcast, or -1. */
  static int broadcastSide(SparkPlan join) {
    BuildSide side = join instanceof BroadcastHashJoinExec ? ((BroadcastHashJoinExec) join).buildSide()
        : join instanceof BroadcastNestedLoopJoinExec ? ((BroadcastNestedLoopJoinExec) join).buildSide() : null;
    return side == null ? -1 : side == BuildLeft$.MODULE$ ? 0 : 1;
  }

  @Override
  void translate(Fragment to) throws Declined {
    BaseJoinExec join = (BaseJoinExec) operator();
    Map<String, Object> details = new HashMap<>(Map.of("kind", kind(), "builds_left", buildsLeft()));
    List<Attribute> given = Scala.list(output()).stream().filter(to::uses).collect(toList());
    if (!to.isTrial() && broadcastSide(operator()) >= 0) {
      BroadcastKeys.passDown(to, join, broadcastSide(operator()));
    }
    List<String> lefts = addSide(to, 0, Scala.list(join.leftKeys()), details);
    Fragment.Branch left = to.branch();
    List<String> rights = addSide(to, 1, Scala.list(join.rightKeys()), details);
    to.combineFeeds(left, join instanceof CartesianProductExec);
    to.loseOrder();
    details.put("left", left.operator);
    details.put("keys", keyPairs(to, lefts, rights));
    Expression condition = join.condition().isDefined() ? join.condition().get() : null;
    boolean filtersAfter = condition != null && !to.hasAllOf(condition) && join.joinType() instanceof InnerLike;
    if (condition != null && !filtersAfter) {
      details.put("condition", conditionOf(to, condition));
    }
    finish(to, details, filtersAfter ? Scala.list(output()).stream().filter(to::uses).collect(toList()) : given);
    if (filtersAfter) {
      to.add("filter", Map.of("condition", to.expression(condition)));
    }
  }

  /** The keys of a join's message, given the names of their columns. */
  static List<Object> keyPairs(Fragment to, List<String> lefts, List<String> rights) {
    return IntStream.range(0, lefts.size())
        .mapToObj(at -> List.of(to.column(lefts.get(at)), to.column(rights.get(at)), false))
        .collect(toList());
  }

  private JoinType joinType() {
    return ((BaseJoinExec) operator()).joinType();
  }

  private String kind() throws Declined {
    JoinType type = joinType();
    if (operator() instanceof BroadcastHashJoinExec && ((BroadcastHashJoinExec) operator()).isNullAwareAntiJoin()) {
      return "null_aware_anti";
    } else if (!KINDS.containsKey(type) && !(type instanceof ExistenceJoin)) {
      throw new Declined("a " + type.sql() + " join is not supported");
    }
    return KINDS.getOrDefault(type, "existence");
  }

  private boolean buildsLeft() {
    int broadcast = broadcastSide(operator());
    return broadcast < 0 ? Sizes.of(children().head()) < Sizes.of(children().last()) : broadcast == 0;
  }

  /** Whether what a broadcast row gives depends on all of the other side, as for the unmatched of an outer join. */
  private boolean needsOneTask() {
    JoinType type = joinType();
    boolean leftGives = !(type instanceof InnerLike) && type != RightOuter$.MODULE$;
    boolean rightGives = type == RightOuter$.MODULE$ || type == FullOuter$.MODULE$;
    return broadcastSide(operator()) == 0 ? leftGives : broadcastSide(operator()) == 1 && rightGives;
  }

  /** Gives the names of its keys' columns. */
  private List<String> addSide(Fragment to, int side, List<Expression> keys, Map<String, Object> details)
      throws Declined {
    SparkPlan child = children().apply(side);
    List<Attribute> columns = to.usedOf(child);
    if (to.isTrial() || side != broadcastSide(operator()) && !needsOneTask()) {
      to.take(child);
      for (BroadcastKeys above : to.reducersOf(child)) {
        above.addSemiJoin(to, columns);
      }
    } else if (side != broadcastSide(operator())) {
      to.input(Scala.list(child.output()), () -> Feed.gather(Fragment.batchesOf(child)));
    } else {
      SparkPlan exchange = Operators.unwrapped(child);
      boolean isPacked = exchange instanceof PlinthBroadcastExec;
      Broadcast<Object> rows = isPacked ? ((PlinthBroadcastExec) exchange).packed() : child.executeBroadcast();
      List<Attribute> all = Scala.list(child.output());
      to.source(all, isPacked ? Broadcasts.ofPacked(rows) : Broadcasts.ofSparks(rows, SparkTypes.typesOf(all)));
      details.put("broadcast", rows.id());
    }
    return to.columnsOf(keys, columns);
  }

  private int conditionOf(Fragment to, Expression condition) throws Declined {
    JoinType type = joinType();
    if (!to.hasAllOf(condition)) {
      throw new Declined("only Spark can compute all of its condition");
    } else if (Failures.mayFail(condition)
        && (type == LeftSemi$.MODULE$ || type == LeftAnti$.MODULE$ || type instanceof ExistenceJoin)) {
      throw new Declined(condition + " may fail, and Spark stops computing it at a row's first match");
    }
    return to.expression(condition);
  }

  /** Plinth has a name of its own for the column of an existence join. */
  private void finish(Fragment to, Map<String, Object> details, List<Attribute> given) {
    JoinType type = joinType();
    String flag = type instanceof ExistenceJoin ? Evaluation.nameOf(((ExistenceJoin) type).exists()) : null;
    Map<String, String> names = new LinkedHashMap<>();
    given.stream().map(Evaluation::nameOf).forEach(name -> names.put(name, name.equals(flag) ? "exists" : name));
    details.put("columns", List.copyOf(names.values()));
    to.add("join", details);
    if (flag != null) {
      Map<String, Integer> columns = new LinkedHashMap<>();
      names.forEach((name, own) -> columns.put(name, to.column(own)));
      to.project(columns);
    }
  }
}
