package dev.plinth.spark.plan;

import dev.plinth.spark.base.Declined;
import dev.plinth.spark.base.Scala;
import dev.plinth.spark.base.Shims;
import dev.plinth.spark.exec.Evaluation;
import dev.plinth.spark.expr.Parts;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateExpression;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateFunction;
import org.apache.spark.sql.catalyst.expressions.aggregate.CentralMomentAgg;
import org.apache.spark.sql.catalyst.expressions.aggregate.Covariance;
import org.apache.spark.sql.catalyst.expressions.aggregate.DeclarativeAggregate;
import org.apache.spark.sql.catalyst.expressions.aggregate.First;
import org.apache.spark.sql.catalyst.expressions.aggregate.Last;
import org.apache.spark.sql.catalyst.expressions.aggregate.Max;
import org.apache.spark.sql.catalyst.expressions.aggregate.MaxBy;
import org.apache.spark.sql.catalyst.expressions.aggregate.Min;
import org.apache.spark.sql.catalyst.expressions.aggregate.MinBy;
import org.apache.spark.sql.catalyst.expressions.aggregate.PearsonCorrelation;

/**
 * An aggregate whose buffers Plinth merges as one struct, by a fold of Plinth's exec/aggregate/folds.rs. A row's own
 * struct is what Spark's expressions make of the first buffers and that row.
 */
final class StateCall extends AggregateCall {
  private static final Map<Class<?>, String> FOLDS = Map.of(First.class, "first", Last.class, "last", MinBy.class,
      "min_by", MaxBy.class, "max_by", Min.class, "min_by", Max.class, "max_by");

  private final DeclarativeAggregate declared;
  private final List<Attribute> outputs = new ArrayList<>();

  StateCall(AggregateExpression aggregate, String name) throws Declined {
    super(aggregate, name);
    declared = (DeclarativeAggregate) function;
    Scala.list(function.aggBufferAttributes())
        .forEach(buffer -> outputs.add(Shims.attribute(buffer.name(), buffer.dataType())));
  }

  /** Null if there is none. */
  static String foldOf(AggregateFunction function) {
    return isOfMoments(function) ? "moments" : FOLDS.get(function.getClass());
  }

  static boolean isOfMoments(AggregateFunction function) {
    return isOfOneVariable(function) || function instanceof Covariance || function instanceof PearsonCorrelation;
  }

  static boolean isOfOneVariable(AggregateFunction function) {
    return function instanceof CentralMomentAgg && function.aggBufferAttributes().size() == 3;
  }

  @Override
  void addTo(Fragment to, Message message) throws Declined {
    List<Expression> initial = Scala.list(declared.initialValues());
    int[] fields = new int[initial.size()];
    for (int index = 0; index < fields.length; index++) {
      Expression own = overBuffers(declared.updateExpressions().apply(index), initial);
      fields[index] =
          takesBuffers() ? to.column(bufferNames().get(index)) : to.expression(filtered(own, initial.get(index)));
    }
    // An extreme is its own key.
    message.folds.add(List.of(
        name, foldOf(function), to.parts().struct(fields.length == 1 ? new int[] {fields[0], fields[0]} : fields)));
  }

  @Override
  void nameOutputs(Fragment to, Map<String, Integer> columns) throws Declined {
    Parts parts = to.parts();
    for (int index = 0; index < outputs.size(); index++) {
      Object initial = declared.initialValues().apply(index).eval(null);
      int field = parts.field(to.column(name), index);
      columns.put(Evaluation.nameOf(outputs.get(index)),
          initial == null ? field
                          : parts.call("coalesce", field, parts.literal(initial, outputs.get(index).dataType())));
    }
  }

  @Override
  List<Expression> buffers() {
    return new ArrayList<>(outputs);
  }
}
