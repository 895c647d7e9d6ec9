package dev.plinth.spark.plan;

import static java.util.stream.Collectors.toList;

import dev.plinth.spark.base.Declined;
import dev.plinth.spark.base.Scala;
import dev.plinth.spark.base.Shims;
import dev.plinth.spark.exec.Evaluation;
import dev.plinth.spark.expr.Overflow;
import dev.plinth.spark.expr.Parts;
import dev.plinth.spark.expr.SparkTypes;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.apache.spark.sql.catalyst.expressions.Add;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.Coalesce;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.If;
import org.apache.spark.sql.catalyst.expressions.IsNotNull;
import org.apache.spark.sql.catalyst.expressions.IsNull;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateExpression;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateFunction;
import org.apache.spark.sql.catalyst.expressions.aggregate.Average;
import org.apache.spark.sql.catalyst.expressions.aggregate.Count;
import org.apache.spark.sql.catalyst.expressions.aggregate.Max;
import org.apache.spark.sql.catalyst.expressions.aggregate.Min;
import org.apache.spark.sql.catalyst.expressions.aggregate.Sum;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.IntegralType;
import org.apache.spark.sql.types.NumericType;
import scala.Option;

/**
 * A count, a sum, a mean or an extreme.
 *
 * <p>Its buffers are Spark's, but for a sum of integers in ANSI mode. Plinth keeps that as it does {@code try_sum},
 * with a second buffer that tells an overflow from no values. An expression then overflows in turn, as Spark's would
 * have.
 */
final class TotalCall extends AggregateCall {
  /** No sum of fewer than 2^63 longs overflows a sum of these. */
  private static final DecimalType WIDE = new DecimalType(DecimalType.MAX_PRECISION() - 10, 0);

  private final String reduction;
  /** Plinth's buffers, by the last parts of their names. */
  private final Map<String, Attribute> outputs = new LinkedHashMap<>();
  /** How Spark adds two sums of integers, or null for any other function. */
  private final Expression addition;

  TotalCall(AggregateExpression aggregate, String name) throws Declined {
    super(aggregate, name);
    reduction = function instanceof Average ? "mean" : function.getClass().getSimpleName().toLowerCase(Locale.ROOT);
    boolean adds = function instanceof Sum || function instanceof Average;
    List<String> buffers = adds ? List.of("sum", function instanceof Sum ? "is_empty" : "count") : List.of(reduction);
    boolean addsLongs = function instanceof Sum && function.dataType().equals(DataTypes.LongType);
    addition = addsLongs ? ((Sum) function).mergeExpressions().head().find(Add.class::isInstance).get() : null;
    List<DataType> types = SparkTypes.typesOf(Scala.list(function.aggBufferAttributes()));
    if (raises()) {
      types.add(DataTypes.BooleanType);
    }
    for (int index = 0; index < types.size(); index++) {
      outputs.put(buffers.get(index), Shims.attribute(buffers.get(index), types.get(index)));
    }
  }

  static boolean takes(AggregateFunction function) {
    return function instanceof Count
        || (function instanceof Min || function instanceof Max) && !SparkTypes.isNested(function.dataType())
        || (function instanceof Sum || function instanceof Average) && function.dataType() instanceof NumericType;
  }

  static Object ofRows(String name) {
    return Map.of("name", name, "reduction", "count", "of", "rows", "overflow", Overflow.RAISE);
  }

  @Override
  List<String> bufferNames() {
    return outputs.keySet().stream().limit(function.aggBufferAttributes().size()).map(this::nameOf).collect(toList());
  }

  @Override
  void addOwnBuffers(Fragment to, Map<String, Integer> columns, List<Attribute> all, List<String> names)
      throws Declined {
    if (raises() && takesBuffers()) {
      columns.put(nameOf("is_empty"), to.expression(new IsNull(all.get(names.indexOf(nameOf("sum"))))));
    }
  }

  @Override
  void addTo(Fragment to, Message message) throws Declined {
    message.calls.add(message(to));
  }

  private Object message(Fragment to) throws Declined {
    Expression values = values();
    Object of;
    if (takesBuffers()) {
      of = Map.of("buffers", SparkTypes.message(function instanceof Count ? DataTypes.LongType : values.dataType()));
    } else if (countsEveryRow(values)) {
      return ofRows(name);
    } else {
      of = Map.of("expression", to.expression(values));
    }
    // A sum of decimals that overflows is null in Spark's buffer in every mode, and only its result may fail.
    return Map.of("name", name, "reduction", reduction, "of", of, "overflow", sumOverflow());
  }

  @Override
  void nameOutputs(Fragment to, Map<String, Integer> columns) {
    outputs.forEach((buffer, column) -> columns.put(Evaluation.nameOf(column), to.column(nameOf(buffer))));
  }

  /** What a window is to measure, and of what. It measures just the rows if that is null. */
  Map.Entry<String, Expression> inWindows() {
    Expression values = values();
    if (countsEveryRow(values)) {
      return null;
    } else if (outputs.containsKey("sum") && values.dataType() instanceof IntegralType) {
      values = new Cast(values, addition != null ? WIDE : DataTypes.DoubleType, Option.empty());
    }
    return Map.entry(outputs.containsKey("sum") ? "sum" : reduction, values);
  }

  /** Does what {@link #nameOutputs} does, from the count and the value that a window gives. */
  void nameWindowOutputs(Parts parts, int count, int value, Map<String, Integer> columns) throws Declined {
    int isEmpty = parts.call("=", count, parts.integer(0));
    for (Map.Entry<String, Attribute> output : outputs.entrySet()) {
      DataType type = output.getValue().dataType();
      int own = output.getKey().equals("count") ? count : output.getKey().equals("is_empty") ? isEmpty : value;
      if (output.getKey().equals("sum")) {
        own = parts.cast(value, type, sumOverflow());
        own = outputs.size() > 1 ? parts.call("if", isEmpty, parts.number(0, type), own) : own;
      }
      columns.put(Evaluation.nameOf(output.getValue()), own);
    }
  }

  @Override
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

  private boolean countsEveryRow(Expression values) {
    return function instanceof Count && values instanceof Literal && !values.nullable();
  }

  private Overflow sumOverflow() {
    return addition != null && Overflow.of(addition) == Overflow.WRAP ? Overflow.WRAP : Overflow.NULL;
  }

  private boolean raises() {
    return addition != null && Overflow.of(addition) == Overflow.RAISE;
  }

  private String nameOf(String buffer) {
    return name + "." + buffer;
  }
}
