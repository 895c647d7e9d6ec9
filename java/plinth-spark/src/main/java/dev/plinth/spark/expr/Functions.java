package dev.plinth.spark.expr;

import dev.plinth.spark.base.Declined;
import dev.plinth.spark.base.Scala;
import java.util.Objects;
import java.util.stream.IntStream;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.CaseWhen;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.Coalesce;
import org.apache.spark.sql.catalyst.expressions.Empty2Null;
import org.apache.spark.sql.catalyst.expressions.EqualNullSafe;
import org.apache.spark.sql.catalyst.expressions.EqualTo;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GreaterThan;
import org.apache.spark.sql.catalyst.expressions.GreaterThanOrEqual;
import org.apache.spark.sql.catalyst.expressions.Greatest;
import org.apache.spark.sql.catalyst.expressions.If;
import org.apache.spark.sql.catalyst.expressions.In;
import org.apache.spark.sql.catalyst.expressions.InSet;
import org.apache.spark.sql.catalyst.expressions.IsNaN;
import org.apache.spark.sql.catalyst.expressions.IsNotNull;
import org.apache.spark.sql.catalyst.expressions.IsNull;
import org.apache.spark.sql.catalyst.expressions.KnownFloatingPointNormalized;
import org.apache.spark.sql.catalyst.expressions.KnownNotNull;
import org.apache.spark.sql.catalyst.expressions.KnownNullable;
import org.apache.spark.sql.catalyst.expressions.Least;
import org.apache.spark.sql.catalyst.expressions.LessThan;
import org.apache.spark.sql.catalyst.expressions.LessThanOrEqual;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.Murmur3Hash;
import org.apache.spark.sql.catalyst.expressions.NaNvl;
import org.apache.spark.sql.catalyst.expressions.Not;
import org.apache.spark.sql.catalyst.expressions.Or;
import org.apache.spark.sql.catalyst.expressions.SparkPartitionID;
import org.apache.spark.sql.catalyst.expressions.XxHash64;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.unsafe.types.UTF8String;

/** Gathers every kind of function into one {@link Table}. Comparisons, conditions and hashes are translated here. */
final class Functions {
  private static final int SPARKS_SEED = 42;
  private static final Table TABLE = new Table();

  static {
    addLogic(TABLE);
    NumberFunctions.addTo(TABLE);
    StringFunctions.addTo(TABLE);
    TimeFunctions.addTo(TABLE);
    NestedFunctions.addTo(TABLE);
    TABLE.add(Cast.class, Casts::translate);
  }

  private Functions() {}

  static int translate(Expression expression, Translator to) throws Declined {
    return TABLE.translate(expression, to);
  }

  private static void addLogic(Table table) {
    table.call(And.class, "and");
    table.call(Or.class, "or");
    table.call(Not.class, "not");
    table.call(EqualTo.class, "=");
    table.call(EqualNullSafe.class, "equal_null");
    table.call(LessThan.class, "<");
    table.call(LessThanOrEqual.class, "<=");
    table.call(GreaterThan.class, ">");
    table.call(GreaterThanOrEqual.class, ">=");
    table.call(IsNull.class, "isnull");
    table.call(IsNotNull.class, "isnotnull");
    table.call(IsNaN.class, "isnan");
    table.call(NaNvl.class, "nanvl");
    table.call(If.class, "if");
    table.call(Coalesce.class, "coalesce");
    table.call(Least.class, "least");
    table.call(Greatest.class, "greatest");
    table.callIf(In.class, "in", in -> !in.list().isEmpty());
    table.callIf(Murmur3Hash.class, "hash", hash -> hash.seed() == SPARKS_SEED && hash.children().nonEmpty());
    table.callIf(XxHash64.class, "xxhash64", hash -> hash.seed() == SPARKS_SEED && hash.children().nonEmpty());
    table.add(Literal.class, (literal, to) -> to.parts().literal(literal.value(), literal.dataType()));
    table.add(KnownNotNull.class, (known, to) -> to.operands(known)[0]);
    table.add(KnownNullable.class, (known, to) -> to.operands(known)[0]);
    table.add(KnownFloatingPointNormalized.class, (known, to) -> to.operands(known)[0]);
    table.add(SparkPartitionID.class, (id, to) -> to.partitionId(id));
    table.add(Empty2Null.class, Functions::emptyToNull);
    table.add(CaseWhen.class, Functions::caseWhen);
    table.add(InSet.class, Functions::inSet);
  }

  /** The operands are pairs of a condition and a value, and then perhaps the value for all other rows. */
  private static int caseWhen(CaseWhen choice, Translator to) throws Declined {
    int[] operands = to.operands(choice);
    int end = operands.length / 2 * 2;
    int chosen = end < operands.length ? operands[end] : to.parts().nullOf(choice.dataType());
    for (int index = end - 2; index >= 0; index -= 2) {
      chosen = to.parts().call("if", operands[index], operands[index + 1], chosen);
    }
    return chosen;
  }

  private static int emptyToNull(Empty2Null value, Translator to) throws Declined {
    int text = to.operands(value)[0];
    int isEmpty = to.parts().call("=", text, to.parts().literal(UTF8String.EMPTY_UTF8, value.dataType()));
    return to.parts().call("if", isEmpty, to.parts().nullOf(value.dataType()), text);
  }

  private static int inSet(InSet in, Translator to) throws Declined {
    Table.require(!in.hset().isEmpty() && !SparkTypes.isNested(in.child().dataType()), in);
    Table.require(!SparkTypes.isFloat(in.child().dataType()) || Objects.equals(holds(in, 0.0), holds(in, -0.0)), in);
    IntStream.Builder operands = IntStream.builder().add(to.operands(in)[0]);
    for (Object item : Scala.list(in.hset())) {
      operands.add(to.parts().literal(item, in.child().dataType()));
    }
    return to.parts().call("in", operands.build().toArray());
  }

  /** Whether a set of floats tells the two zeros apart is up to Scala's collections, so Spark is asked. */
  private static Object holds(InSet in, double zero) {
    Object value = in.child().dataType().equals(DataTypes.FloatType) ? (Object) (float) zero : (Object) zero;
    return in.withNewChildInternal(new Literal(value, in.child().dataType())).eval(null);
  }
}
