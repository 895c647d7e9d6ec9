package dev.plinth.spark.plan;

import static java.util.stream.Collectors.toList;

import dev.plinth.spark.base.Declined;
import dev.plinth.spark.base.Settings;
import dev.plinth.spark.base.Shims;
import dev.plinth.spark.exec.Evaluation;
import dev.plinth.spark.expr.Failures;
import dev.plinth.spark.expr.Overflow;
import dev.plinth.spark.expr.Parts;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.CumeDist;
import org.apache.spark.sql.catalyst.expressions.DenseRank;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.FrameLessOffsetWindowFunction;
import org.apache.spark.sql.catalyst.expressions.If;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.NTile;
import org.apache.spark.sql.catalyst.expressions.NthValue;
import org.apache.spark.sql.catalyst.expressions.PercentRank;
import org.apache.spark.sql.catalyst.expressions.Rank;
import org.apache.spark.sql.catalyst.expressions.RankLike;
import org.apache.spark.sql.catalyst.expressions.RowNumber;
import org.apache.spark.sql.catalyst.expressions.RowNumberLike;
import org.apache.spark.sql.catalyst.expressions.SortOrder;
import org.apache.spark.sql.catalyst.expressions.SpecifiedWindowFrame;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateExpression;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateFunction;
import org.apache.spark.sql.catalyst.expressions.aggregate.DeclarativeAggregate;
import org.apache.spark.sql.catalyst.expressions.aggregate.First;
import org.apache.spark.sql.catalyst.expressions.aggregate.Last;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;

/**
 * Some functions over one window, on their way into a fragment. A projection computes what they take, Plinth's window
 * gives a count and a value for each frame, and another projection makes Spark's buffers or results of those.
 */
final class Windows {
  private final Fragment to;
  private final Parts parts;
  private final List<SortOrder> order;
  private final List<Object> keys;
  private final int partitioning;
  private final Map<String, Integer> inputs;
  private final Map<String, Integer> outputs;
  private final List<Object> calls = new ArrayList<>();

  Windows(Fragment to, List<Attribute> kept, List<Expression> partition, List<SortOrder> order) throws Declined {
    this.to = to;
    this.order = order.size() == 1 ? List.of(Frames.widened(order.get(0))) : order;
    parts = to.parts();
    inputs = to.keeping(kept);
    outputs = to.keeping(kept);
    partitioning = partition.size();
    List<SortOrder> all =
        Stream.concat(partition.stream().map(Sorts::ascending), this.order.stream()).collect(toList());
    List<String> names = new ArrayList<>();
    for (SortOrder key : all) {
      names.add(input(key.child()));
    }
    keys = Sorts.keys(to, all, names);
  }

  /** Gives what its result is once the window is {@linkplain #finish finished}. A rank needs no frame. */
  Expression add(Expression function, SpecifiedWindowFrame frame) throws Declined {
    if (function instanceof RankLike || function instanceof RowNumberLike) {
      return output(function.dataType(), parts.cast(rank(function), function.dataType(), Overflow.WRAP));
    } else if (function instanceof FrameLessOffsetWindowFunction) {
      return neighbour((FrameLessOffsetWindowFunction) function);
    }
    List<Object> edges = Frames.edges(frame, order, this::input);
    if (function instanceof NthValue) {
      NthValue nth = (NthValue) function;
      return picked(nth.input(), ((Number) nth.offset().eval(null)).longValue(), nth.ignoreNulls(), edges);
    } else if (!(function instanceof AggregateExpression)) {
      throw new Declined(function + " is not supported");
    }
    return aggregate((AggregateExpression) function, edges);
  }

  void finish() {
    to.project(inputs);
    to.add("window", Map.of("keys", keys, "partitioning", partitioning, "calls", calls));
    to.project(outputs);
  }

  private String input(Expression values) throws Declined {
    String name = to.newName();
    inputs.put(name, to.expression(values));
    return name;
  }

  private Attribute output(DataType type, int place) {
    Attribute column = Shims.attribute("window", type);
    outputs.put(Evaluation.nameOf(column), place);
    return column;
  }

  /** Gives the name that its columns start with. */
  private String measure(Object measure, List<Object> frame) {
    String name = to.newName();
    calls.add(Map.of("name", name, "measure", measure, "frame", frame));
    return name;
  }

  private int rows(List<Object> frame) {
    return to.column(measure("rows", frame) + ".count");
  }

  private int rank(Expression function) throws Declined {
    int one = parts.integer(1);
    if (function instanceof RowNumber) {
      return rows(Frames.UP_TO_ROW);
    } else if (function instanceof Rank) {
      return parts.call("+", rows(Frames.BEFORE_PEERS), one);
    } else if (function instanceof DenseRank) {
      return to.column(measure("leaders", Frames.UP_TO_ROW) + ".count");
    } else if (function instanceof PercentRank) {
      return parts.call(
          "/", rows(Frames.BEFORE_PEERS), parts.call("greatest", parts.call("-", rows(Frames.WHOLE), one), one));
    } else if (function instanceof CumeDist) {
      return parts.call("/", rows(Frames.UP_TO_PEERS), rows(Frames.WHOLE));
    } else if (function instanceof NTile) {
      return parts.call("+", tile(parts.integer((Integer) ((NTile) function).buckets().eval(null))), one);
    }
    throw new Declined(function + " is not supported");
  }

  /** Counted from 0. The rows that are left over make the first tiles one longer. */
  private int tile(int tiles) {
    int one = parts.integer(1);
    int all = rows(Frames.WHOLE);
    int row = parts.call("-", rows(Frames.UP_TO_ROW), one);
    int size = parts.call("div", all, tiles);
    int amongLong = parts.call("div", row, parts.call("+", size, one));
    return parts.call(
        "greatest", amongLong, parts.call("try_div", parts.call("-", row, parts.call("%", all, tiles)), size));
  }

  /** {@code lead} and {@code lag}. Spark computes the value and the default only where it takes them. */
  private Expression neighbour(FrameLessOffsetWindowFunction function) throws Declined {
    long offset = ((Number) function.offset().eval(null)).longValue();
    if (offset == 0) {
      return function.input();
    }
    List<Object> frame =
        offset > 0 ? List.of(Frames.row(1), Frames.WHOLE.get(1)) : List.of(Frames.WHOLE.get(0), Frames.row(0));
    String name = measure(nth(function.input(), offset, function.ignoreNulls()), frame);
    Attribute value = output(function.dataType(), to.column(name + ".value"));
    Expression otherwise = Shims.defaultOf(function);
    if (otherwise instanceof Literal && ((Literal) otherwise).value() == null) {
      return value;
    }
    return new If(
        output(DataTypes.BooleanType, parts.call(">=", to.column(name + ".count"), parts.bigint(Math.abs(offset)))),
        value, otherwise);
  }

  private Object nth(Expression values, long place, boolean skipsNulls) throws Declined {
    if (Failures.mayFail(values)) {
      throw new Declined(values + " may fail, and Spark computes it only for the rows that it takes");
    }
    return Map.of("nth", Map.of("values", input(values), "place", place, "skips_nulls", skipsNulls));
  }

  private Expression picked(Expression values, long place, boolean skipsNulls, List<Object> frame) throws Declined {
    return output(values.dataType(), to.column(measure(nth(values, place, skipsNulls), frame) + ".value"));
  }

  private Expression aggregate(AggregateExpression aggregate, List<Object> frame) throws Declined {
    AggregateCall call = AggregateCall.of(aggregate, to.newName(), Settings.floatSums(SQLConf.get()));
    AggregateFunction function = call.function;
    if (aggregate.filter().isDefined()) {
      throw new Declined("a filter on " + function + " is not supported in a window");
    } else if (call instanceof TotalCall) {
      Map.Entry<String, Expression> measured = ((TotalCall) call).inWindows();
      String name = measure(measured == null ? "rows" : Map.of(measured.getKey(), input(measured.getValue())), frame);
      ((TotalCall) call).nameWindowOutputs(parts, to.column(name + ".count"), to.column(name + ".value"), outputs);
      return call.result();
    } else if (function instanceof First) {
      return picked(((First) function).child(), 1, ((First) function).ignoreNulls(), frame);
    } else if (function instanceof Last) {
      return picked(((Last) function).child(), -1, ((Last) function).ignoreNulls(), frame);
    } else if (StateCall.isOfOneVariable(function)) {
      String name = measure(Map.of("variance", input(function.children().head())), frame);
      int count = parts.cast(to.column(name + ".count"), DataTypes.DoubleType, Overflow.RAISE);
      Attribute squares = output(DataTypes.DoubleType, parts.call("*", count, to.column(name + ".value")));
      // No result needs the mean.
      var buffers = List.of(output(DataTypes.DoubleType, count), new Literal(null, DataTypes.DoubleType), squares);
      return call.overBuffers(((DeclarativeAggregate) function).evaluateExpression(), buffers);
    }
    throw new Declined("the aggregate " + function + " is not supported in a window");
  }
}
