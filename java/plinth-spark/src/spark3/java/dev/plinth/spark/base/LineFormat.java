package dev.plinth.spark.base;

import org.apache.hadoop.conf.Configuration;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.execution.datasources.PartitionedFile;
import org.apache.spark.sql.execution.datasources.parquet.ParquetFileFormat;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.sources.Filter;
import org.apache.spark.sql.types.StructType;
import scala.Function1;
import scala.Option;
import scala.collection.Iterator;
import scala.collection.Seq;
import scala.collection.immutable.Map;

/** Parquet, with the methods whose signatures differ among the lines of Spark. These are those of Spark 3.5. */
@SuppressWarnings("unchecked") // Scala's bridges in the superclass.
public abstract class LineFormat extends ParquetFileFormat {
  private static final long serialVersionUID = 1;

  protected abstract Function1<PartitionedFile, Iterator<InternalRow>> around(
      Function1<PartitionedFile, Iterator<InternalRow>> bySpark,
      SparkSession session,
      StructType stored,
      StructType partitions,
      Map<String, String> options);

  @Override
  public Function1<PartitionedFile, Iterator<InternalRow>> buildReaderWithPartitionValues(
      SparkSession session,
      StructType all,
      StructType partitions,
      StructType stored,
      Seq<Filter> filters,
      Map<String, String> options,
      Configuration hadoop) {
    Configuration lean = new LeanConfiguration(hadoop);
    var bySpark = super.buildReaderWithPartitionValues(session, all, partitions, stored, filters, options, lean);
    return around(bySpark, session, stored, partitions, options);
  }

  /** Generated code may assume no class of vector, since either reader's can come. */
  @Override
  public Option<Seq<String>> vectorTypes(StructType stored, StructType partitions, SQLConf conf) {
    return Option.empty();
  }
}
