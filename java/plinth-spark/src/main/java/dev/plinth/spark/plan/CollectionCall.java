package dev.plinth.spark.plan;

import dev.plinth.spark.base.Declined;
import dev.plinth.spark.base.Shims;
import dev.plinth.spark.exec.Evaluation;
import dev.plinth.spark.expr.Parts;
import dev.plinth.spark.expr.SparkTypes;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateExpression;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateFunction;
import org.apache.spark.sql.catalyst.expressions.aggregate.CollectList;
import org.apache.spark.sql.catalyst.expressions.aggregate.CollectSet;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.MapType;

/** {@code collect_list} or {@code collect_set}. Spark's buffer is the bytes of an unsafe row that has the array. */
final class CollectionCall extends AggregateCall {
  private final Attribute output;

  CollectionCall(AggregateExpression aggregate, String name) throws Declined {
    super(aggregate, name);
    SparkTypes.check(function.dataType());
    output = Shims.attribute(name, givesResult() ? function.dataType() : DataTypes.BinaryType);
  }

  /** Spark's sets keep every NaN, and hold binary as arrays. */
  static boolean takes(AggregateFunction function) {
    boolean isPlainSet = function instanceof CollectSet
        && !function.dataType().existsRecursively(
            type -> SparkTypes.isFloat(type) || type.equals(DataTypes.BinaryType));
    return (function instanceof CollectList || isPlainSet) && !((ArrayType) function.dataType()).containsNull()
        && !function.dataType().existsRecursively(MapType.class::isInstance);
  }

  @Override
  void addTo(Fragment to, Message message) throws Declined {
    Parts parts = to.parts();
    int none = parts.nullOf(function.dataType());
    int lists;
    if (takesBuffers()) {
      lists = parts.field(parts.call("from_unsafe", to.column(bufferNames().get(0)), parts.struct(none)), 0);
    } else {
      Expression child = function.children().head();
      int value = to.expression(filtered(child, new Literal(null, child.dataType())));
      lists = parts.call("if", parts.call("isnull", value), none, parts.call("array", value));
    }
    message.folds.add(List.of(name, function instanceof CollectSet ? "set" : "list", lists));
  }

  @Override
  void nameOutputs(Fragment to, Map<String, Integer> columns) throws Declined {
    Parts parts = to.parts();
    int lists = parts.call("coalesce", to.column(name), parts.array(function.dataType()));
    columns.put(Evaluation.nameOf(output), givesResult() ? lists : parts.call("to_unsafe", parts.struct(lists)));
  }

  @Override
  List<Expression> buffers() {
    return List.of(output);
  }

  @Override
  Expression result() {
    return output;
  }
}
