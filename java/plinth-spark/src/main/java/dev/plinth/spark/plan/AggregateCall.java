package dev.plinth.spark.plan;

import static java.util.stream.Collectors.toList;

import dev.plinth.spark.base.Declined;
import dev.plinth.spark.base.Scala;
import dev.plinth.spark.base.Settings;
import dev.plinth.spark.base.Shims;
import dev.plinth.spark.exec.Evaluation;
import dev.plinth.spark.expr.Overflow;
import dev.plinth.spark.expr.SparkTypes;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.catalyst.expressions.Add;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeReference;
import org.apache.spark.sql.catalyst.expressions.Coalesce;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.If;
import org.apache.spark.sql.catalyst.expressions.IsNotNull;
import org.apache.spark.sql.catalyst.expressions.IsNull;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateExpression;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateFunction;
import org.apache.spark.sql.catalyst.expressions.aggregate.Average;
import org.apache.spark.sql.catalyst.expressions.aggregate.Complete$;
import org.apache.spark.sql.catalyst.expressions.aggregate.Count;
import org.apache.spark.sql.catalyst.expressions.aggregate.DeclarativeAggregate;
import org.apache.spark.sql.catalyst.expressions.aggregate.Final$;
import org.apache.spark.sql.catalyst.expressions.aggregate.Max;
import org.apache.spark.sql.catalyst.expressions.aggregate.Min;
import org.apache.spark.sql.catalyst.expressions.aggregate.PartialMerge$;
import org.apache.spark.sql.catalyst.expressions.aggregate.Sum;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;

/**
 * One aggregate function, and how its buffers in Plinth stand to Spark's.
 *
 * <p>They are the same, but for a sum of integers in ANSI mode. Plinth keeps that as it does {@code try_sum}, with a
 * second buffer that tells an overflow from no values. An expression then overflows in turn, as Spark's would have.
 */
final class AggregateCall {
  private final AggregateExpression aggregate;
  private final DeclarativeAggregate function;
  private final String name;
  private final String reduction;
  /** Plinth's buffers, by the last parts of their names. */
  private final Map<String, Attribute> outputs = new LinkedHashMap<>();
  /** How Spark adds two sums of integers, or null for any other function. */
  private final Expression addition;

  AggregateCall(AggregateExpression aggregate, String name, boolean takesFloatSums) throws Declined {
    AggregateFunction any = aggregate.aggregateFunction();
    List<String> buffers;
    if (any instanceof Count || any instanceof Min || any instanceof Max) {
      reduction = any instanceof Count ? "count" : any instanceof Min ? "min" : "max";
      buffers = List.of(reduction);
    } else if (any instanceof Sum || any instanceof Average) {
      reduction = any instanceof Sum ? "sum" : "mean";
      buffers = List.of("sum", any instanceof Sum ? "is_empty" : "count");
      if (!takesFloatSums && SparkTypes.isFloat(any.dataType())) {
        throw new Declined(any + " depends on the order of the rows, and " + Settings.FLOAT_SUMS + " is false");
      }
    } else {
      throw new Declined("the aggregate " + any + " is not supported");
    }
    this.aggregate = aggregate;
    this.name = name;
    function = (DeclarativeAggregate) any;
    boolean addsLongs = any instanceof Sum && any.dataType().equals(DataTypes.LongType);
    addition = addsLongs ? function.mergeExpressions().head().find(Add.class::isInstance).get() : null;
    List<DataType> types = SparkTypes.typesOf(Scala.list(function.aggBufferAttributes()));
    if (raises()) {
      types.add(DataTypes.BooleanType);
    }
    for (int index = 0; index < types.size(); index++) {
      SparkTypes.flat(types.get(index));
      outputs.put(buffers.get(index), Shims.attribute(buffers.get(index), types.get(index)));
    }
  }

  static Object ofRows(String name) {
    return Map.of("name", name, "reduction", "count", "of", "rows", "overflow", Overflow.RAISE);
  }

  boolean takesBuffers() {
    return aggregate.mode() == PartialMerge$.MODULE$ || aggregate.mode() == Final$.MODULE$;
  }

  boolean givesResult() {
    return aggregate.mode() == Complete$.MODULE$ || aggregate.mode() == Final$.MODULE$;
  }

  /** What Plinth calls each of Spark's buffers. */
  List<String> bufferNames() {
    return outputs.keySet().stream().limit(function.aggBufferAttributes().size()).map(this::nameOf).collect(toList());
  }

  /** Adds the buffer that only Plinth has, if it takes one, given all those of Spark's and their names. */
  void addEmptiness(Fragment to, Map<String, Integer> columns, List<Attribute> all, List<String> names)
      throws Declined {
    if (raises() && takesBuffers()) {
      columns.put(nameOf("is_empty"), to.expression(new IsNull(all.get(names.indexOf(nameOf("sum"))))));
    }
  }

  Object message(Fragment to) throws Declined {
    Expression values = values();
    Object of;
    if (takesBuffers()) {
      of = Map.of("buffers", SparkTypes.message(function instanceof Count ? DataTypes.LongType : values.dataType()));
    } else if (function instanceof Count && values instanceof Literal && !values.nullable()) {
      return ofRows(name);
    } else {
      of = Map.of("expression", to.expression(values));
    }
    // A sum of decimals that overflows is null in Spark's buffer in every mode, and only its result may fail.
    boolean wraps = addition != null && Overflow.of(addition) == Overflow.WRAP;
    return Map.of("name", name, "reduction", reduction, "of", of, "overflow", wraps ? Overflow.WRAP : Overflow.NULL);
  }

  /** Adds the columns that give its buffers the names by which expressions know them. */
  void nameOutputs(Fragment to, Map<String, Integer> columns) {
    outputs.forEach((buffer, column) -> columns.put(Evaluation.nameOf(column), to.column(nameOf(buffer))));
  }

  /** Spark's buffers, from Plinth's. */
  List<Expression> buffers() {
    if (!raises()) {
      return new ArrayList<>(outputs.values());
    }
    Attribute sum = outputs.get("sum");
    Literal most = new Literal(Long.MAX_VALUE, DataTypes.LongType);
    Expression checked =
        new Coalesce(Scala.seq(List.of(sum, addition.withNewChildren(Scala.seq(List.of(most, most))))));
    return List.of(new If(outputs.get("is_empty"), new Literal(null, DataTypes.LongType), checked));
  }

  Expression result() {
    return overBuffers(function.evaluateExpression(), Scala.list(function.aggBufferAttributes()), buffers());
  }

  private static Expression overBuffers(Expression expression, List<AttributeReference> old, List<Expression> buffers) {
    int place = old.indexOf(expression);
    return place >= 0 ? buffers.get(place) : expression.mapChildren(child -> overBuffers(child, old, buffers));
  }

  /** What it takes of each row. That is null for a row that it leaves out. */
  private Expression values() {
    List<Expression> children = Scala.list(function.children());
    Expression values = children.size() == 1 ? children.get(0) : Literal.TrueLiteral();
    List<Expression> conditions = new ArrayList<>();
    if (aggregate.filter().isDefined() && !takesBuffers()) {
      conditions.add(aggregate.filter().get());
    }
    if (function instanceof Count && (children.size() != 1 || !conditions.isEmpty())) {
      children.forEach(child -> conditions.add(new IsNotNull(child)));
      values = Literal.TrueLiteral();
    }
    return conditions.isEmpty() ? values
                                : new If(FilterTerms.joined(conditions), values, new Literal(null, values.dataType()));
  }

  private boolean raises() {
    return addition != null && Overflow.of(addition) == Overflow.RAISE;
  }

  private String nameOf(String buffer) {
    return name + "." + buffer;
  }
}
