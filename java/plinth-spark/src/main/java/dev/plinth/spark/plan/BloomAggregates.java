package dev.plinth.spark.plan;

import static java.util.stream.Collectors.toList;

import dev.plinth.spark.base.Declined;
import dev.plinth.spark.base.Scala;
import dev.plinth.spark.base.Shims;
import dev.plinth.spark.exec.Blooms;
import java.util.List;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateExpression;
import org.apache.spark.sql.catalyst.expressions.aggregate.BloomFilterAggregate;
import org.apache.spark.sql.catalyst.expressions.aggregate.Final$;
import org.apache.spark.sql.catalyst.expressions.aggregate.Partial$;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.aggregate.BaseAggregateExec;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataTypes;

/** Either half of the aggregate that makes some of Spark's runtime Bloom filters. */
final class BloomAggregates {
  private BloomAggregates() {}

  static boolean areAllOf(BaseAggregateExec aggregate) {
    var calls = aggregate.aggregateExpressions();
    return aggregate.groupingExpressions().isEmpty() && calls.nonEmpty()
        && calls.forall(call -> call.aggregateFunction() instanceof BloomFilterAggregate);
  }

  static void translate(Fragment to, BaseAggregateExec aggregate) throws Declined {
    List<AggregateExpression> calls = Scala.list(aggregate.aggregateExpressions());
    var functions = calls.stream().map(call -> (BloomFilterAggregate) call.aggregateFunction()).collect(toList());
    SparkPlan child = ((SparkPlan) aggregate).children().head();
    List<Attribute> output = Scala.list(((SparkPlan) aggregate).output());
    if (calls.stream().allMatch(call -> call.mode() == Final$.MODULE$) && child.output().size() == calls.size()) {
      to.input(Scala.list(aggregate.aggregateAttributes()), () -> Blooms.merge(Fragment.batchesOf(child), functions));
      to.project(output, Shims.expressionsOf(aggregate.resultExpressions()));
      return;
    }
    List<Expression> values = functions.stream().map(BloomFilterAggregate::child).collect(toList());
    if (calls.stream().anyMatch(call -> call.mode() != Partial$.MODULE$ || call.filter().isDefined())
        || values.stream().anyMatch(value -> !value.dataType().equals(DataTypes.LongType))) {
      throw new Declined("only the Bloom filters that Spark adds to a join are supported");
    }
    Fragment.Steps items = of -> {
      of.allowJoinedSplits();
      of.use(values);
      of.take(child);
      of.arrange(List.of(), values);
    };
    if (to.isTrial()) {
      Fragment.tryOut(List.of(), items);
    }
    to.input(output, () -> Blooms.fill(Fragment.run(items), functions));
  }
}
