package dev.plinth.spark.expr;

import dev.plinth.spark.base.Declined;
import org.apache.spark.sql.catalyst.expressions.ArrayContains;
import org.apache.spark.sql.catalyst.expressions.ArrayJoin;
import org.apache.spark.sql.catalyst.expressions.ArrayMax;
import org.apache.spark.sql.catalyst.expressions.ArrayMin;
import org.apache.spark.sql.catalyst.expressions.ArrayPosition;
import org.apache.spark.sql.catalyst.expressions.CreateArray;
import org.apache.spark.sql.catalyst.expressions.CreateNamedStruct;
import org.apache.spark.sql.catalyst.expressions.ElementAt;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GetArrayItem;
import org.apache.spark.sql.catalyst.expressions.GetMapValue;
import org.apache.spark.sql.catalyst.expressions.GetStructField;
import org.apache.spark.sql.catalyst.expressions.MapKeys;
import org.apache.spark.sql.catalyst.expressions.MapValues;
import org.apache.spark.sql.catalyst.expressions.Size;
import org.apache.spark.sql.catalyst.expressions.SortArray;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.MapType;

/** Functions of structs, arrays and maps. */
final class NestedFunctions {
  private NestedFunctions() {}

  static void addTo(Table table) {
    table.add(GetStructField.class, (field, to) -> to.parts().field(to.operand(field.child()), field.ordinal()));
    table.callIf(CreateNamedStruct.class, "named_struct", struct -> struct.children().nonEmpty());
    table.add(CreateArray.class, (array, to) -> to.parts().array(array.dataType(), to.operands(array)));
    table.add(Size.class, NestedFunctions::size);
    table.add(GetArrayItem.class,
        (item, to) -> to.parts().call(item.failOnError() ? "element" : "try_element", to.operands(item)));
    table.add(ElementAt.class, NestedFunctions::elementAt);
    table.callIf(GetMapValue.class, "element_at", value -> isFlat(value.key()));
    table.call(MapKeys.class, "map_keys");
    table.call(MapValues.class, "map_values");
    table.callIf(ArrayContains.class, "array_contains", search -> isFlat(search.right()));
    table.callIf(ArrayPosition.class, "array_position", search -> isFlat(search.right()));
    table.call(ArrayJoin.class, "array_join");
    table.callIf(ArrayMin.class, "array_min", NestedFunctions::isFlat);
    table.callIf(ArrayMax.class, "array_max", NestedFunctions::isFlat);
    // Spark sorts floats by a comparison of its own, in which the zeros differ.
    table.add(SortArray.class, (sort, to) -> {
      Table.constant(sort.ascendingOrder(), sort);
      Table.require(!sort.dataType().existsRecursively(SparkTypes::isFloat), sort);
      return to.parts().call("sort_array", to.operands(sort));
    });
  }

  private static boolean isFlat(Expression value) {
    return !SparkTypes.isNested(value.dataType());
  }

  private static int size(Size size, Translator to) throws Declined {
    int count = to.parts().call("size", to.operands(size));
    return size.legacySizeOfNull() ? to.parts().call("coalesce", count, to.parts().integer(-1)) : count;
  }

  /** The place 0 is an error in either mode. */
  private static int elementAt(ElementAt element, Translator to) throws Declined {
    Table.require(isFlat(element.right()) && element.defaultValueOutOfBound().isEmpty(), element);
    Parts parts = to.parts();
    int[] operands = to.operands(element);
    if (element.failOnError() || element.left().dataType() instanceof MapType) {
      return parts.call("element_at", operands);
    }
    int isZero = parts.call("=", operands[1], parts.integer(0));
    return parts.call(
        "try_element_at", operands[0], parts.call("if", isZero, parts.failure(DataTypes.IntegerType), operands[1]));
  }
}
