package dev.plinth.spark;

import static dev.plinth.Expr.col;
import static dev.plinth.Expr.lit;

import dev.plinth.Batch;
import dev.plinth.Column;
import dev.plinth.DataType;
import dev.plinth.DataType.Kind;
import dev.plinth.DeviceStream;
import dev.plinth.Expr;
import dev.plinth.GroupBy;
import dev.plinth.Reduction;
import dev.plinth.Scalar;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.KnownFloatingPointNormalized;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateExpression;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateFunction;
import org.apache.spark.sql.catalyst.expressions.aggregate.Average;
import org.apache.spark.sql.catalyst.expressions.aggregate.Count;
import org.apache.spark.sql.catalyst.expressions.aggregate.Max;
import org.apache.spark.sql.catalyst.expressions.aggregate.Min;
import org.apache.spark.sql.catalyst.expressions.aggregate.Sum;
import org.apache.spark.sql.catalyst.optimizer.NormalizeNaNAndZero;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.DecimalType;

/**
 * Asks Plinth for what makes up the rows of Spark's partial aggregate: the keys, then each function's buffer.
 *
 * <pre>
 * count       count
 * min, max    the value, or null
 * sum         the sum, or null; for decimals and try_sum of integers, the sum or 0, and isEmpty
 * avg         the sum or 0, and the count; the sum is a double unless it is a decimal
 * </pre>
 *
 * <p>Further aggregates, which Spark never sees, show whether the order of the rows could have mattered.
 */
final class PartialResults {
  /** Up to here a double holds every integer. */
  private static final long MOST_EXACT_DOUBLE = 1L << 53;

  /** A column of Spark's rows, made from the Catalyst value in one column of Plinth's result. */
  record Output(org.apache.spark.sql.types.DataType type, String column, UnaryOperator<Object> convert) {}

  private interface Check {
    void run(DeviceStream stream, Batch result) throws Declined;
  }

  private final Translator translator;
  private final GroupBy.Builder builder;
  private final boolean floatSums;
  private final List<Output> outputs = new ArrayList<>();
  private final List<Check> checks = new ArrayList<>();
  private int names;

  PartialResults(Translator translator, GroupBy.Builder builder, boolean floatSums) {
    this.translator = translator;
    this.builder = builder;
    this.floatSums = floatSums;
  }

  List<Output> outputs() {
    return outputs;
  }

  void check(DeviceStream stream, Batch result) throws Declined {
    for (Check check : checks) {
      check.run(stream, result);
    }
  }

  void addKey(Expression key) throws Declined {
    Expression value = key;
    // Plinth always groups floats as Spark groups normalised ones.
    if (key instanceof KnownFloatingPointNormalized known && known.child() instanceof NormalizeNaNAndZero normal) {
      value = normal.child();
    } else if (Functions.isFloat(key)) {
      throw new Declined("the key " + key + " is a float that Spark has not normalised");
    }
    String name = newName("key " + key);
    builder.key(name, translator.column(value));
    outputs.add(new Output(key.dataType(), name, PartialResults::withUsualNan));
  }

  /** Has a value computed for every row, so that it overflows wherever it does in Spark. */
  void addEvaluation(Expression value) throws Declined {
    aggregate(value.toString(), Reduction.count(), translator.column(value));
  }

  void addAggregate(AggregateExpression aggregate) throws Declined {
    AggregateFunction function = aggregate.aggregateFunction();
    Optional<Expr> filter =
        aggregate.filter().isDefined() ? Optional.of(translator.column(aggregate.filter().get())) : Optional.empty();
    if (function instanceof Count) {
      addCount(function, filter);
    } else if (function instanceof Min || function instanceof Max) {
      addExtreme(function, values(function, filter));
    } else if (function instanceof Sum) {
      addSum(function, values(function, filter));
    } else if (function instanceof Average) {
      addAverage(function, values(function, filter));
    } else {
      throw new Declined("the aggregate " + function + " is not supported");
    }
  }

  private Expr values(AggregateFunction function, Optional<Expr> filter) throws Declined {
    Expression child = function.children().head();
    Kind kind = SparkTypes.flat(child.dataType()).kind();
    if (filter.isPresent() && (kind == Kind.STRING || kind == Kind.BINARY)) {
      throw new Declined("a FILTER clause on " + function + " is not supported");
    }
    Expr values = translator.column(child);
    return filter.map(condition -> where(condition, values)).orElse(values);
  }

  private void addCount(AggregateFunction count, Optional<Expr> filter) throws Declined {
    List<Expr> conditions = new ArrayList<>(filter.stream().toList());
    for (Expression child : Shims.list(count.children())) {
      if (!(child instanceof Literal literal && literal.value() != null)) {
        conditions.add(translator.column(child).isNotNull());
      }
    }
    String name = newName(count.toString());
    conditions.stream()
        .reduce(Expr::and)
        .ifPresentOrElse(
            all -> builder.aggregate(name, Reduction.count(), where(all, lit(true))), () -> builder.countRows(name));
    outputs.add(new Output(DataTypes.LongType, name, value -> value));
  }

  private void addExtreme(AggregateFunction function, Expr values) {
    Reduction reduction = function instanceof Min ? Reduction.min() : Reduction.max();
    String extreme = aggregate(function.toString(), reduction, values);
    outputs.add(new Output(function.dataType(), extreme, value -> value));
    if (Functions.isFloat(function)) {
      // To Spark the two zeros are equal, and it keeps whichever comes first.
      Expr zeros = where(values.eq(lit(0)), values);
      Function<Reduction, Expr> zero = each -> where(col(extreme).eq(lit(0)), col(aggregate("zero", each, zeros)));
      Expr least = zero.apply(Reduction.min());
      Expr greatest = zero.apply(Reduction.max());
      checks.add((stream, result) -> {
        if (!reduce(stream, result, least, Reduction.min()).equals(reduce(stream, result, greatest, Reduction.max()))) {
          throw new Declined(function + " is zero, and its sign depends on the order of the rows");
        }
      });
    }
  }

  private void addSum(AggregateFunction function, Expr values) throws Declined {
    String sum = sum(function, values);
    var type = function.dataType();
    if (function.aggBufferAttributes().size() == 1) {
      outputs.add(new Output(type, sum, total -> total instanceof Double real ? fromZero(real) : total));
    } else {
      Object zero = zeroOf(type);
      outputs.add(new Output(type, sum, total -> total == null ? zero : total));
      outputs.add(new Output(DataTypes.BooleanType, sum, total -> total == null));
    }
  }

  private void addAverage(AggregateFunction function, Expr values) throws Declined {
    String sum = sum(function, values);
    var type = function.aggBufferAttributes().head().dataType();
    Object zero = zeroOf(type);
    UnaryOperator<Object> asBuffer =
        type instanceof DecimalType ? total -> total : total -> fromZero(((Number) total).doubleValue());
    outputs.add(new Output(type, sum, total -> total == null ? zero : asBuffer.apply(total)));
    outputs.add(new Output(DataTypes.LongType, aggregate("count", Reduction.count(), values), count -> count));
  }

  /**
   * Spark adds row by row, so it can overflow, or round in a double, on its way to a total that fits. No running sum is
   * beyond both the sum of the positive values and that of the negative ones, and Plinth fails if those overflow.
   */
  private String sum(AggregateFunction function, Expr values) throws Declined {
    Expression child = function.children().head();
    if (Functions.isFloat(child) && !floatSums) {
      throw new Declined(function + " depends on the order of the rows, and " + Settings.FLOAT_SUMS + " is false");
    }
    boolean isInDouble = function instanceof Average && !(child.dataType() instanceof DecimalType);
    if (!Functions.isFloat(child)) {
      Expr above = col(aggregate(function + " above 0", Reduction.sum(), where(values.gt(lit(0)), values)));
      Expr below = col(aggregate(function + " below 0", Reduction.sum(), where(values.lt(lit(0)), values)));
      if (isInDouble && !floatSums) {
        declineIfAny(
            above.gt(lit(MOST_EXACT_DOUBLE)).or(below.lt(lit(-MOST_EXACT_DOUBLE))),
            function + " passes 2^53, so Spark's rounding depends on the order of the rows");
      }
    }
    return aggregate(function.toString(), Reduction.sum(), values);
  }

  private void declineIfAny(Expr conditionOnGroups, String reason) {
    checks.add((stream, result) -> {
      Scalar any = reduce(stream, result, conditionOnGroups, Reduction.any());
      if (!any.isNull() && any.asBoolean()) {
        throw new Declined(reason);
      }
    });
  }

  private String aggregate(String description, Reduction reduction, Expr values) {
    String name = newName(description);
    builder.aggregate(name, reduction, values);
    return name;
  }

  /** Plinth's errors quote these names. */
  private String newName(String description) {
    return names++ + ": " + description;
  }

  private static Expr where(Expr condition, Expr value) {
    return condition.ifElse(value, Expr.nullOf(DataType.of(Kind.NULL)));
  }

  private static Scalar reduce(DeviceStream stream, Batch result, Expr values, Reduction reduction) {
    try (Column column = stream.evaluate(result, values)) {
      return stream.reduce(column, reduction).get(0);
    }
  }

  private static Object zeroOf(org.apache.spark.sql.types.DataType type) {
    if (type instanceof DecimalType decimal) {
      return Decimal.apply(0L, decimal.precision(), decimal.scale());
    }
    return type.equals(DataTypes.LongType) ? (Object) 0L : (Object) 0.0;
  }

  /** Spark's sums start from 0.0, so none is -0.0. */
  private static Object fromZero(double sum) {
    return sum + 0.0;
  }

  /** Spark compares keys by their bits. */
  private static Object withUsualNan(Object key) {
    if (key instanceof Double real && real.isNaN()) {
      return Double.NaN;
    }
    return key instanceof Float real && real.isNaN() ? (Object) Float.NaN : key;
  }
}
