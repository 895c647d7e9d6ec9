package dev.plinth.spark.plan;

import dev.plinth.spark.base.Declined;
import dev.plinth.spark.base.Shims;
import dev.plinth.spark.exec.Evaluation;
import dev.plinth.spark.expr.Parts;
import dev.plinth.spark.expr.SparkTypes;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.lang3.ArrayUtils;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateExpression;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateFunction;
import org.apache.spark.sql.catalyst.expressions.aggregate.HyperLogLogPlusPlus;
import org.apache.spark.sql.catalyst.util.HyperLogLogPlusPlusHelper;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;

/**
 * {@code approx_count_distinct}, whose buffers are the words of a sketch. Plinth merges sketches as sets of codes,
 * which rust/plinth/src/compute/map/buffers.rs describes. It corrects an estimate by Spark's own tables.
 */
final class SketchCall extends AggregateCall {
  /** Each word is a column, so finer sketches than those of 2^12 registers stay with Spark. */
  private static final int MOST_WORDS = 410;
  private static final int LEAST_BITS = 4;
  private static final DataType CODES = DataTypes.createArrayType(DataTypes.IntegerType);

  /** The sketch has 2^bits registers. */
  private final int bits;
  private final List<Expression> outputs = new ArrayList<>();

  SketchCall(AggregateExpression aggregate, String name) throws Declined {
    super(aggregate, name);
    int words = function.aggBufferAttributes().size();
    bits = Integer.numberOfTrailingZeros(Integer.highestOneBit(words * HyperLogLogPlusPlusHelper.REGISTERS_PER_WORD()));
    IntStream.range(0, givesResult() ? 1 : words)
        .forEach(any -> outputs.add(Shims.attribute(name, DataTypes.LongType)));
  }

  static boolean takes(AggregateFunction function) {
    return function instanceof HyperLogLogPlusPlus && function.aggBufferAttributes().size() <= MOST_WORDS;
  }

  @Override
  void addTo(Fragment to, Message message) throws Declined {
    Parts parts = to.parts();
    int codes;
    if (takesBuffers()) {
      codes = parts.call("sketch_codes", bufferNames().stream().mapToInt(to::column).toArray());
    } else {
      Expression child = function.children().head();
      SparkTypes.check(child.dataType());
      int value = to.expression(filtered(child, new Literal(null, child.dataType())));
      int code = parts.call("sketch_code", parts.call("xxhash64", value), parts.integer(bits));
      codes = parts.call("if", parts.call("isnull", value), parts.nullOf(CODES), parts.call("array", code));
    }
    message.folds.add(List.of(name, "set", codes));
  }

  @Override
  void nameOutputs(Fragment to, Map<String, Integer> columns) throws Declined {
    Parts parts = to.parts();
    int codes = parts.call("coalesce", to.column(name), parts.array(CODES));
    int[] values = IntStream.range(0, function.aggBufferAttributes().size())
                       .map(at -> parts.call("sketch_word", codes, parts.integer(at)))
                       .toArray();
    if (givesResult()) {
      values = new int[] {parts.call("sketch_estimate", ArrayUtils.insert(0, values, parts.table(table())))};
    }
    for (int index = 0; index < values.length; index++) {
      columns.put(Evaluation.nameOf((Attribute) outputs.get(index)), values[index]);
    }
  }

  private byte[] table() {
    double registers = 1 << bits;
    double alpha = bits < 7 ? new double[] {0.673, 0.697, 0.709}[bits - LEAST_BITS] : 0.7213 / (1 + 1.079 / registers);
    double[] head = {registers, alpha * registers * registers,
        HyperLogLogPlusPlusHelper.THRESHOLDS()[bits - LEAST_BITS], 2.5 * registers};
    var parts = Stream.of(head, HyperLogLogPlusPlusHelper.RAW_ESTIMATE_DATA()[bits - LEAST_BITS],
        HyperLogLogPlusPlusHelper.BIAS_DATA()[bits - LEAST_BITS]);
    return Parts.bytesOf(parts.flatMapToDouble(DoubleStream::of).mapToLong(Double::doubleToLongBits).toArray());
  }

  @Override
  List<Expression> buffers() {
    return outputs;
  }

  @Override
  Expression result() {
    return outputs.get(0);
  }
}
