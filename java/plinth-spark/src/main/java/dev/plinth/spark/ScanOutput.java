package dev.plinth.spark;

import java.io.Serializable;
import java.util.Arrays;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.execution.RowToColumnConverter;
import org.apache.spark.sql.execution.vectorized.ColumnVectorUtils;
import org.apache.spark.sql.execution.vectorized.ConstantColumnVector;
import org.apache.spark.sql.execution.vectorized.OnHeapColumnVector;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarBatch;

/** What Spark expects of a split's reader: the files' columns and then the partition values, in batches or as rows. */
record ScanOutput(StructType stored, StructType partitions, boolean isColumnar, int batchRows) implements Serializable {
  StructType schema() {
    Stream<StructField> fields = Stream.concat(Stream.of(stored.fields()), Stream.of(partitions.fields()));
    return new StructType(fields.toArray(StructField[]::new));
  }

  ColumnarBatch batch(ColumnVector[] storedVectors, InternalRow partitionValues, int rows) {
    ColumnVector[] vectors = Arrays.copyOf(storedVectors, stored.size() + partitions.size(), ColumnVector[].class);
    for (int index = 0; index < partitions.size(); index++) {
      var constant = new ConstantColumnVector(rows, partitions.fields()[index].dataType());
      ColumnVectorUtils.populate(constant, partitionValues, index);
      vectors[stored.size() + index] = constant;
    }
    return new ColumnarBatch(vectors, rows);
  }

  /** A copy of one of Spark's batches, from a row on. */
  ColumnarBatch rest(ColumnarBatch batch, int firstRow) {
    OnHeapColumnVector[] vectors = OnHeapColumnVector.allocateColumns(batch.numRows() - firstRow, schema());
    RowToColumnConverter converter = new RowToColumnConverter(schema());
    for (int row = firstRow; row < batch.numRows(); row++) {
      converter.convert(batch.getRow(row), vectors);
    }
    return new ColumnarBatch(vectors, batch.numRows() - firstRow);
  }
}
