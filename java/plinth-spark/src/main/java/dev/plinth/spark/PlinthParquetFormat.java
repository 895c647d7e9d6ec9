package dev.plinth.spark;

import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.execution.datasources.FileFormat$;
import org.apache.spark.sql.execution.datasources.PartitionedFile;
import org.apache.spark.sql.execution.datasources.parquet.ParquetFileFormat;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.sources.Filter;
import org.apache.spark.sql.types.StructType;
import scala.Function1;
import scala.Option;
import scala.collection.Iterator;
import scala.collection.immutable.Map;
import scala.collection.immutable.Seq;

/** Parquet, for one scan, with each split read by Plinth or by Spark. {@link SplitIterator} says which. */
@SuppressWarnings("unchecked") // Scala's bridges in the superclass.
final class PlinthParquetFormat extends ParquetFileFormat {
  private static final long serialVersionUID = 1;

  private final boolean prefersPlinth;
  private final ScanFilter filter;
  private final Metrics metrics;

  PlinthParquetFormat(boolean prefersPlinth, ScanFilter filter, Metrics metrics) {
    this.prefersPlinth = prefersPlinth;
    this.filter = filter;
    this.metrics = metrics;
  }

  Metrics metrics() {
    return metrics;
  }

  @Override
  public Function1<PartitionedFile, Iterator<InternalRow>> buildReaderWithPartitionValues(
      SparkSession session,
      StructType dataSchema,
      StructType partitionSchema,
      StructType requiredSchema,
      Seq<Filter> filters,
      Map<String, String> options,
      Configuration hadoop) {
    var bySpark = super.buildReaderWithPartitionValues(
        session, dataSchema, partitionSchema, requiredSchema, filters, options, hadoop);
    var unfiltered = !prefersPlinth || filters.isEmpty()
        ? bySpark
        : super.buildReaderWithPartitionValues(
            session, dataSchema, partitionSchema, requiredSchema, Shims.seq(List.of()), options, hadoop);
    var shape = new ScanOutput(
        requiredSchema,
        partitionSchema,
        options.apply(FileFormat$.MODULE$.OPTION_RETURNING_BATCH()).equals("true"),
        session.sessionState().conf().parquetVectorizedReaderBatchSize());
    ReadSpec spec = ReadSpec.of(session, requiredSchema, options);
    return new ScanTask(new ScanTask.Job(prefersPlinth, spec, filter, shape, metrics, bySpark, unfiltered));
  }

  /** Generated code may assume no class of vector, since either reader's can come. */
  @Override
  public Option<Seq<String>> vectorTypes(StructType requiredSchema, StructType partitionSchema, SQLConf conf) {
    return Option.empty();
  }

  /** Spark reuses an exchange where scans are equal. They already compare the conditions that make the filter. */
  @Override
  public boolean equals(Object other) {
    return other instanceof PlinthParquetFormat that && prefersPlinth == that.prefersPlinth;
  }

  @Override
  public int hashCode() {
    return Boolean.hashCode(prefersPlinth);
  }
}
