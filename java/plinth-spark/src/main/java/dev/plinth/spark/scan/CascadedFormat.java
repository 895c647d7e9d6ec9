package dev.plinth.spark.scan;

import dev.plinth.spark.base.LineFormat;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.execution.datasources.FileFormat$;
import org.apache.spark.sql.execution.datasources.PartitionedFile;
import org.apache.spark.sql.execution.datasources.parquet.ParquetFileFormat;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import scala.Function1;
import scala.Option;
import scala.collection.Iterator;
import scala.collection.immutable.Map;

/**
 * Parquet as Spark reads it, except that a file with a Cascaded column keeps its rows. {@link CascadedSplit} sees to
 * that.
 */
@SuppressWarnings("unchecked") // Scala's bridges in the superclass.
public final class CascadedFormat extends LineFormat {
  private static final long serialVersionUID = 1;

  /** The spec of Plinth's scan, to share since making one takes a broadcast. Null if the scan stays with Spark. */
  private final transient Supplier<ReadSpec> known;

  public CascadedFormat(Supplier<ReadSpec> knownOrNull) {
    known = knownOrNull;
  }

  @Override
  protected Function1<PartitionedFile, Iterator<InternalRow>> around(
      Function1<PartitionedFile, Iterator<InternalRow>> bySpark,
      SparkSession session,
      StructType stored,
      StructType partitions,
      Map<String, String> options) {
    Option<Object> rowIndex = stored.getFieldIndex(ParquetFileFormat.ROW_INDEX_TEMPORARY_COLUMN_NAME());
    List<StructField> inFiles = new ArrayList<>(List.of(stored.fields()));
    int rowIndexPlace = rowIndex.isDefined() ? (int) rowIndex.get() : -1;
    if (rowIndex.isDefined()) {
      inFiles.remove(rowIndexPlace);
    }
    ReadSpec spec =
        known != null ? known.get() : ReadSpec.ofSparks(session, DataTypes.createStructType(inFiles), options);
    boolean isColumnar = options.apply(FileFormat$.MODULE$.OPTION_RETURNING_BATCH()).equals("true");
    int batchRows = session.sessionState().conf().parquetVectorizedReaderBatchSize();
    return new CascadedSplit.Opener(bySpark, spec, rowIndexPlace, partitions, isColumnar ? batchRows : 0);
  }

  /** Spark reuses an exchange where scans are equal. */
  @Override
  public boolean equals(Object other) {
    return other instanceof CascadedFormat;
  }

  @Override
  public int hashCode() {
    return CascadedFormat.class.getName().hashCode();
  }
}
