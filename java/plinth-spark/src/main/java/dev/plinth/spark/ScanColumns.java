package dev.plinth.spark;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.BoundReference;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.execution.FileSourceScanExec;
import org.apache.spark.sql.execution.datasources.PartitionedFile;
import org.apache.spark.sql.types.StructType;

/**
 * The output of a file scan: the columns in the files, then the partition values, then the fields of {@code _metadata}.
 * The last two kinds are constant in a split.
 */
record ScanColumns(List<Attribute> output, StructType stored, int partitionColumns) implements Serializable {
  static ScanColumns of(FileSourceScanExec scan) {
    List<Attribute> output = new ArrayList<>(Shims.list(scan.output()));
    return new ScanColumns(output, scan.requiredSchema(), scan.relation().partitionSchema().size());
  }

  /** The name in the files, if it is a column that they hold. */
  Optional<String> storedName(Attribute column) {
    int index = indexOf(column);
    return index < stored.size() ? Optional.of(stored.fields()[index].name()) : Optional.empty();
  }

  /** Whether it has one value for a whole split. A subquery does too. */
  boolean isConstant(Expression expression) {
    return expression.find(part -> part instanceof Attribute column && storedName(column).isPresent()).isEmpty();
  }

  /** Has Spark evaluate expressions that are constant in a split. */
  List<Object> evaluate(List<Expression> constants, PartitionedFile split) {
    InternalRow row = new GenericInternalRow(output.size());
    for (int index = stored.size(); index < output.size(); index++) {
      int position = index - stored.size();
      Attribute column = output.get(index);
      row.update(
          index,
          position < partitionColumns
              ? split.partitionValues().get(position, column.dataType())
              : Shims.metadataValue(column.name(), split));
    }
    return constants.stream().map(constant -> bind(constant).eval(row)).toList();
  }

  private Expression bind(Expression expression) {
    return expression instanceof Attribute column
        ? new BoundReference(indexOf(column), column.dataType(), true)
        : expression.mapChildren(this::bind);
  }

  private int indexOf(Attribute column) {
    for (int index = 0; index < output.size(); index++) {
      if (output.get(index).exprId().equals(column.exprId())) {
        return index;
      }
    }
    throw new IllegalArgumentException(column + " is not among " + output);
  }
}
