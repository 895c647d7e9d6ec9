package dev.plinth.spark.plan;

import dev.plinth.spark.base.Declined;
import dev.plinth.spark.base.Scala;
import dev.plinth.spark.expr.Failures;
import dev.plinth.spark.shuffle.Broadcasts;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GreaterThanOrEqual;
import org.apache.spark.sql.catalyst.expressions.LessThanOrEqual;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.plans.InnerLike;
import org.apache.spark.sql.catalyst.plans.LeftSemi$;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.joins.BaseJoinExec;
import org.apache.spark.sql.types.DateType;
import org.apache.spark.sql.types.IntegerType;
import org.apache.spark.sql.types.LongType;
import org.apache.spark.sql.types.TimestampNTZType;
import org.apache.spark.sql.types.TimestampType;

/** Has the scan under a broadcast join skip the rows whose keys lie outside the range of the broadcast ones. */
final class KeyRanges {
  /** The keys whose ranges are measured, which are all stored as an int or a long. */
  private static final List<Class<?>> INTEGER_TYPES =
      List.of(IntegerType.class, LongType.class, DateType.class, TimestampType.class, TimestampNTZType.class);

  private KeyRanges() {}

  /** @param built the place of the child that is broadcast */
  static void pruneProbe(Fragment to, BaseJoinExec join, int built) throws Declined {
    SparkPlan plan = (SparkPlan) join;
    SparkPlan exchange = Operators.unwrapped(plan.children().apply(built));
    boolean dropsUnmatched = join.joinType() instanceof InnerLike || join.joinType() == LeftSemi$.MODULE$;
    if (!dropsUnmatched || !(exchange instanceof PlinthBroadcastExec) || plan.expressions().exists(Failures::mayFail)) {
      return;
    }
    List<Attribute> columns = Scala.list(plan.children().apply(built).output());
    List<List<Expression>> keys = List.of(Scala.list(join.leftKeys()), Scala.list(join.rightKeys()));
    for (int index = 0; index < keys.get(0).size(); index++) {
      Expression key = keys.get(1 - built).get(index);
      int place = Scala.seq(columns).indexWhere(keys.get(built).get(index)::semanticEquals);
      Optional<PlinthScanExec> scan = scanOf(plan.children().apply(1 - built), key);
      if (place >= 0 && scan.isPresent() && INTEGER_TYPES.stream().anyMatch(it -> it.isInstance(key.dataType()))) {
        Broadcasts.rangeOf(((PlinthBroadcastExec) exchange).packed(), columns, place)
            .ifPresent(range -> to.skippingFor(scan.get()).add(isWithin(key, range[0], range[1])));
      }
    }
  }

  /** The scan that a key is a column of, if no row that it skips could have changed another, or have failed. */
  private static Optional<PlinthScanExec> scanOf(SparkPlan plan, Expression key) {
    if (!(key instanceof Attribute) || !plan.outputSet().contains((Attribute) key)) {
      return Optional.empty();
    } else if (plan instanceof PlinthScanExec) {
      return Optional.of((PlinthScanExec) plan);
    }
    boolean passesRows =
        plan instanceof PlinthFilterExec || plan instanceof PlinthProjectExec || plan instanceof PlinthJoinExec;
    return passesRows && !plan.expressions().exists(Failures::mayFail)
        ? Scala.list(plan.children()).stream().flatMap(child -> scanOf(child, key).stream()).findFirst()
        : Optional.empty();
  }

  private static Expression isWithin(Expression key, long least, long most) {
    return new And(new GreaterThanOrEqual(key, literal(least, key)), new LessThanOrEqual(key, literal(most, key)));
  }

  private static Literal literal(long value, Expression key) {
    return new Literal(
        key.dataType().defaultSize() == Long.BYTES ? (Object) value : (Object) (int) value, key.dataType());
  }
}
