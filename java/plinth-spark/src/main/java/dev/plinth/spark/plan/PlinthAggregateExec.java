package dev.plinth.spark.plan;

import dev.plinth.spark.base.Declined;
import dev.plinth.spark.base.Scala;
import dev.plinth.spark.base.Settings;
import dev.plinth.spark.base.Shims;
import dev.plinth.spark.exec.Evaluation;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.KnownFloatingPointNormalized;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.SortOrder;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateExpression;
import org.apache.spark.sql.catalyst.optimizer.NormalizeNaNAndZero;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.aggregate.BaseAggregateExec;

/**
 * An aggregate in any mode. Plinth makes Spark's own buffers, so either may run either half. Results are then Spark's
 * expressions of those buffers, translated like any others.
 */
public final class PlinthAggregateExec extends PlinthExec {
  private static final long serialVersionUID = 1;

  PlinthAggregateExec(SparkPlan operator) {
    super(operator);
  }

  /** The groups come in no order, even where Spark would have sorted to find them. */
  @Override
  public scala.collection.immutable.List<SortOrder> outputOrdering() {
    return Scala.seq(List.of());
  }

  @Override
  void translate(Fragment to) throws Declined {
    BaseAggregateExec aggregate = (BaseAggregateExec) operator();
    if (aggregate.isStreaming()) {
      throw new Declined("it is part of a streaming aggregation");
    }
    if (BloomAggregates.areAllOf(aggregate)) {
      BloomAggregates.translate(to, aggregate);
      return;
    }
    to.take(children().head());
    to.loseOrder();
    List<AggregateCall> calls = new ArrayList<>();
    for (AggregateExpression each : Scala.list(aggregate.aggregateExpressions())) {
      calls.add(AggregateCall.of(each, to.newName(), Settings.floatSums(conf())));
    }
    nameBuffers(to, calls);
    List<Attribute> keys = group(to, calls);
    finish(to, keys, calls);
  }

  /** Spark finds the buffers that it merges by their places, at the end of the child's output. */
  private void nameBuffers(Fragment to, List<AggregateCall> calls) throws Declined {
    List<String> buffers = new ArrayList<>();
    calls.stream().filter(AggregateCall::takesBuffers).forEach(call -> buffers.addAll(call.bufferNames()));
    if (buffers.isEmpty()) {
      return;
    }
    List<Attribute> input = Scala.list(children().head().output());
    Map<String, Integer> columns = new LinkedHashMap<>();
    for (int index = 0; index < input.size(); index++) {
      String name = Evaluation.nameOf(input.get(index));
      int buffer = index - (input.size() - buffers.size());
      columns.put(buffer < 0 ? name : buffers.get(buffer), to.column(name));
    }
    for (AggregateCall call : calls) {
      call.addOwnBuffers(to, columns, input.subList(input.size() - buffers.size(), input.size()), buffers);
    }
    to.project(columns);
  }

  /** Gives the columns of the keys. */
  private List<Attribute> group(Fragment to, List<AggregateCall> calls) throws Declined {
    List<Attribute> columns = new ArrayList<>();
    Map<String, Integer> keys = new LinkedHashMap<>();
    for (NamedExpression key : Scala.list(((BaseAggregateExec) operator()).groupingExpressions())) {
      columns.add(key.toAttribute());
      keys.put(Evaluation.nameOf(key.toAttribute()), to.expression(withoutNormalizing((Expression) key)));
    }
    AggregateCall.Message message = new AggregateCall.Message();
    for (AggregateCall call : calls) {
      call.addTo(to, message);
    }
    if (keys.isEmpty() && calls.isEmpty()) {
      message.calls.add(TotalCall.ofRows(to.newName()));
    }
    to.add("aggregate", Map.of("keys", Fragment.pairs(keys), "calls", message.calls, "folds", message.folds));
    return columns;
  }

  /** Plinth always groups floats as Spark groups normalised ones. */
  private static Expression withoutNormalizing(Expression key) {
    boolean isWrapper =
        key instanceof Alias || key instanceof KnownFloatingPointNormalized || key instanceof NormalizeNaNAndZero;
    return isWrapper ? withoutNormalizing(key.children().head()) : key;
  }

  private void finish(Fragment to, List<Attribute> keys, List<AggregateCall> calls) throws Declined {
    Map<String, Integer> named = to.keeping(keys);
    for (AggregateCall call : calls) {
      call.nameOutputs(to, named);
    }
    to.project(named);

    BaseAggregateExec aggregate = (BaseAggregateExec) operator();
    List<Expression> results = Shims.expressionsOf(aggregate.resultExpressions());
    List<Attribute> columns = new ArrayList<>(keys);
    List<Expression> values = new ArrayList<>(keys);
    if (calls.stream().anyMatch(AggregateCall::givesResult)) {
      columns.addAll(Scala.list(aggregate.aggregateAttributes()));
      calls.forEach(call -> values.add(call.result()));
    } else if (!calls.isEmpty()) {
      // Where it gives buffers, Spark does not compute its result expressions, which only name those.
      calls.forEach(call -> values.addAll(call.buffers()));
      if (values.size() != results.size()) {
        throw new Declined("its output is not its keys and buffers");
      }
      to.project(Scala.list(output()), values);
      return;
    }
    to.project(columns, values);
    to.project(Scala.list(output()), results);
  }
}
