package dev.plinth.spark.plan;

import static java.util.stream.Collectors.toList;

import dev.plinth.spark.base.Declined;
import dev.plinth.spark.base.Scala;
import dev.plinth.spark.base.Settings;
import dev.plinth.spark.expr.SparkTypes;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.If;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateExpression;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateFunction;
import org.apache.spark.sql.catalyst.expressions.aggregate.Average;
import org.apache.spark.sql.catalyst.expressions.aggregate.Complete$;
import org.apache.spark.sql.catalyst.expressions.aggregate.DeclarativeAggregate;
import org.apache.spark.sql.catalyst.expressions.aggregate.Final$;
import org.apache.spark.sql.catalyst.expressions.aggregate.PartialMerge$;
import org.apache.spark.sql.catalyst.expressions.aggregate.Sum;

/** One aggregate function, and how its buffers in Plinth stand to Spark's. */
abstract class AggregateCall {
  final AggregateExpression aggregate;
  final AggregateFunction function;
  final String name;

  AggregateCall(AggregateExpression aggregate, String name) throws Declined {
    this.aggregate = aggregate;
    this.name = name;
    function = aggregate.aggregateFunction();
    for (Attribute buffer : Scala.list(function.aggBufferAttributes())) {
      SparkTypes.check(buffer.dataType());
    }
  }

  static AggregateCall of(AggregateExpression aggregate, String name, boolean takesFloatSums) throws Declined {
    AggregateFunction function = aggregate.aggregateFunction();
    boolean addsFloats =
        (function instanceof Sum || function instanceof Average) && SparkTypes.isFloat(function.dataType())
        || StateCall.isOfMoments(function);
    if (addsFloats && !takesFloatSums) {
      throw new Declined(function + " depends on the order of the rows, and " + Settings.FLOAT_SUMS + " is false");
    } else if (TotalCall.takes(function)) {
      return new TotalCall(aggregate, name);
    } else if (StateCall.foldOf(function) != null) {
      return new StateCall(aggregate, name);
    } else if (CollectionCall.takes(function)) {
      return new CollectionCall(aggregate, name);
    } else if (SketchCall.takes(function)) {
      return new SketchCall(aggregate, name);
    }
    throw new Declined("the aggregate " + function + " is not supported");
  }

  /** The two lists of an aggregate's message. */
  static final class Message {
    final List<Object> calls = new ArrayList<>();
    final List<Object> folds = new ArrayList<>();
  }

  abstract void addTo(Fragment to, Message message) throws Declined;

  /** Adds the columns that {@link #buffers} and {@link #result} name, from what the aggregate gives. */
  abstract void nameOutputs(Fragment to, Map<String, Integer> columns) throws Declined;

  /** Spark's buffers, from Plinth's. */
  abstract List<Expression> buffers();

  /** Adds any buffer that only Plinth has, given all those of Spark's and their names. */
  void addOwnBuffers(Fragment to, Map<String, Integer> columns, List<Attribute> all, List<String> names)
      throws Declined {}

  /** What Plinth calls each of Spark's buffers. */
  List<String> bufferNames() {
    return IntStream.range(0, function.aggBufferAttributes().size()).mapToObj(at -> name + "." + at).collect(toList());
  }

  Expression result() {
    return overBuffers(((DeclarativeAggregate) function).evaluateExpression(), buffers());
  }

  boolean takesBuffers() {
    return aggregate.mode() == PartialMerge$.MODULE$ || aggregate.mode() == Final$.MODULE$;
  }

  boolean givesResult() {
    return aggregate.mode() == Complete$.MODULE$ || aggregate.mode() == Final$.MODULE$;
  }

  /** One of the function's expressions, with some others in place of its buffers. */
  Expression overBuffers(Expression expression, List<? extends Expression> buffers) {
    int place = Scala.list(function.aggBufferAttributes()).indexOf(expression);
    return place >= 0 ? buffers.get(place) : expression.mapChildren(child -> overBuffers(child, buffers));
  }

  /** A row's value, or another where the aggregate's filter leaves the row out. */
  Expression filtered(Expression value, Expression otherwise) {
    return aggregate.filter().isDefined() ? new If(aggregate.filter().get(), value, otherwise) : value;
  }
}
