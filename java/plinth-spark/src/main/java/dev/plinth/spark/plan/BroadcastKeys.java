package dev.plinth.spark.plan;

import static java.util.stream.Collectors.toList;

import dev.plinth.spark.base.Declined;
import dev.plinth.spark.base.Scala;
import dev.plinth.spark.exec.Evaluation;
import dev.plinth.spark.expr.Failures;
import dev.plinth.spark.shuffle.Broadcasts;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GreaterThanOrEqual;
import org.apache.spark.sql.catalyst.expressions.IsNotNull;
import org.apache.spark.sql.catalyst.expressions.LessThanOrEqual;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.plans.InnerLike;
import org.apache.spark.sql.catalyst.plans.LeftSemi$;
import org.apache.spark.sql.execution.FilterExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.exchange.Exchange;
import org.apache.spark.sql.execution.joins.BaseJoinExec;
import org.apache.spark.sql.types.DateType;
import org.apache.spark.sql.types.IntegerType;
import org.apache.spark.sql.types.LongType;
import org.apache.spark.sql.types.TimestampNTZType;
import org.apache.spark.sql.types.TimestampType;

/**
 * The keys of a broadcast join, passed down its other side to drop early the rows that it would drop. A scan skips what
 * lies outside their range. A join of two large sides, which may multiply its rows, first has a semi join with them.
 */
final class BroadcastKeys {
  /** The keys whose ranges are measured, which are all stored as an int or a long. */
  private static final List<Class<?>> INTEGER_TYPES =
      List.of(IntegerType.class, LongType.class, DateType.class, TimestampType.class, TimestampNTZType.class);

  private final PlinthBroadcastExec exchange;
  /** The exchange's columns, by the names that they have in this join. */
  private final List<Attribute> columns;

  private final List<Expression> builtKeys;
  private final SparkPlan probe;
  private final List<Expression> probeKeys;

  private BroadcastKeys(BaseJoinExec join, int built) {
    List<SparkPlan> sides = Scala.list(((SparkPlan) join).children());
    List<List<Expression>> keys = List.of(Scala.list(join.leftKeys()), Scala.list(join.rightKeys()));
    exchange = (PlinthBroadcastExec) Operators.unwrapped(sides.get(built));
    columns = Scala.list(sides.get(built).output());
    builtKeys = keys.get(built);
    probe = sides.get(1 - built);
    probeKeys = keys.get(1 - built);
  }

  /** @param built the place of the child that is broadcast */
  static void passDown(Fragment to, BaseJoinExec join, int built) throws Declined {
    SparkPlan plan = (SparkPlan) join;
    boolean dropsUnmatched = join.joinType() instanceof InnerLike || join.joinType() == LeftSemi$.MODULE$;
    boolean isPacked = Operators.unwrapped(plan.children().apply(built)) instanceof PlinthBroadcastExec;
    if (dropsUnmatched && isPacked && join.leftKeys().nonEmpty() && !plan.expressions().exists(Failures::mayFail)) {
      BroadcastKeys keys = new BroadcastKeys(join, built);
      keys.pruneScans(to);
      keys.reduceLowestJoin(to);
    }
  }

  /** Keeps those of the rows in hand that have one of the keys, with just these columns. */
  void addSemiJoin(Fragment to, List<Attribute> kept) throws Declined {
    List<String> lefts = to.columnsOf(probeKeys, kept);
    Fragment.Branch left = to.branch();
    to.source(columns, Broadcasts.ofPacked(exchange.packed()));
    List<String> rights = to.arrange(List.of(), builtKeys);
    to.combineFeeds(left, false);
    to.add("join",
        Map.of("kind", "semi", "left", left.operator, "builds_left", false, "broadcast", exchange.packed().id(),
            "keys", PlinthJoinExec.keyPairs(to, lefts, rights),
            "columns", kept.stream().map(Evaluation::nameOf).distinct().collect(toList())));
  }

  private void pruneScans(Fragment to) throws Declined {
    for (int index = 0; index < probeKeys.size(); index++) {
      Expression key = probeKeys.get(index);
      int place = Scala.seq(columns).indexWhere(builtKeys.get(index)::semanticEquals);
      boolean isMeasured = place >= 0 && INTEGER_TYPES.stream().anyMatch(it -> it.isInstance(key.dataType()));
      for (SparkPlan source : carriersOf(List.of(key), probe)) {
        if (isMeasured && source instanceof PlinthScanExec) {
          Broadcasts.rangeOf(exchange.packed(), columns, place)
              .ifPresent(range -> to.skippingFor((PlinthScanExec) source).add(isWithin(key, range[0], range[1])));
        }
      }
    }
  }

  /** A whole table most likely has every key, so only a part of one is worth the semi join. */
  private void reduceLowestJoin(Fragment to) {
    List<SparkPlan> path = carriersOf(probeKeys, probe);
    IntStream.range(1, path.size())
        .filter(side -> joinsLargeSides(path.get(side - 1)) && isFiltered(exchange))
        .max()
        .ifPresent(side -> to.reducersOf(path.get(side)).add(this));
  }

  /**
   * The operators from a plan down that give some keys as columns, for as long as a row that one of them dropped could
   * not have changed another, or have failed. A row that it leaves unmatched in an outer join has nulls for those keys.
   */
  private static List<SparkPlan> carriersOf(List<Expression> keys, SparkPlan plan) {
    List<SparkPlan> path = new ArrayList<>();
    if (keys.stream().allMatch(key -> key instanceof Attribute && plan.outputSet().contains((Attribute) key))) {
      path.add(plan);
      boolean passesRows =
          plan instanceof PlinthFilterExec || plan instanceof PlinthProjectExec || plan instanceof PlinthJoinExec;
      for (SparkPlan child : Scala.list(plan.children())) {
        // A join whose one side is left empty does not read the other.
        if (passesRows && !plan.expressions().exists(Failures::mayFail)
            && plan.children().forall(other -> other == child || !mayFailInStage(other))) {
          path.addAll(carriersOf(keys, child));
        }
      }
    }
    return path;
  }

  private static boolean mayFailInStage(SparkPlan plan) {
    return !(Operators.unwrapped(plan) instanceof Exchange)
        && (plan.expressions().exists(Failures::mayFail) || plan.children().exists(BroadcastKeys::mayFailInStage));
  }

  private static boolean joinsLargeSides(SparkPlan plan) {
    return plan instanceof PlinthJoinExec && PlinthJoinExec.broadcastSide(Operators.sparksOf(plan)) < 0;
  }

  private static boolean isFiltered(SparkPlan plan) {
    SparkPlan operator = Operators.sparksOf(Operators.unwrapped(plan));
    List<Expression> terms = operator instanceof FilterExec ? FilterTerms.of((FilterExec) operator) : List.of();
    return !terms.stream().allMatch(IsNotNull.class::isInstance)
        || operator.children().exists(BroadcastKeys::isFiltered);
  }

  private static Expression isWithin(Expression key, long least, long most) {
    return new And(new GreaterThanOrEqual(key, literal(least, key)), new LessThanOrEqual(key, literal(most, key)));
  }

  private static Literal literal(long value, Expression key) {
    return new Literal(
        key.dataType().defaultSize() == Long.BYTES ? (Object) value : (Object) (int) value, key.dataType());
  }
}
