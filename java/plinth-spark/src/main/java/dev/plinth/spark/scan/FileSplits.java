package dev.plinth.spark.scan;

import static java.util.stream.Collectors.toList;

import dev.plinth.ParquetFile;
import dev.plinth.spark.base.Declined;
import dev.plinth.spark.base.Scala;
import dev.plinth.spark.base.Shims;
import dev.plinth.spark.exec.SparkRows;
import dev.plinth.spark.expr.SparkTypes;
import java.io.IOException;
import java.io.Serializable;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.spark.TaskContext;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.CatalystTypeConverters;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.execution.FileSourceScanExec;
import org.apache.spark.sql.execution.datasources.FilePartition;
import org.apache.spark.sql.execution.datasources.PartitionedFile;
import org.apache.spark.sql.execution.datasources.parquet.ParquetFileFormat;
import org.apache.spark.sql.types.DataType;
import scala.Function1;

/** The splits of a {@link FileTable}, for its tasks. */
final class FileSplits implements Serializable {
  private static final long serialVersionUID = 1;

  /**
   * The columns that Spark's reader reads or makes, then the partition values, then the fields of {@code _metadata}.
   */
  private final List<Attribute> bySpark;

  private final int rowIndex;
  private final int firstPartitionValue;
  private final int firstMetadata;
  private final List<Attribute> stored;
  private final List<Attribute> constants;
  private final Map<String, Function1<PartitionedFile, Object>> metadata;
  private final Delta delta;
  private final ReadSpec spec;

  /** @param scan Spark's own, with a column for each row's index in its file */
  FileSplits(FileSourceScanExec scan, List<Attribute> stored, List<Attribute> constants, Delta deltaOrNull,
      ReadSpec spec) {
    bySpark = Scala.list(scan.output());
    rowIndex = scan.requiredSchema().fieldIndex(ParquetFileFormat.ROW_INDEX_TEMPORARY_COLUMN_NAME());
    firstPartitionValue = scan.requiredSchema().size();
    firstMetadata = firstPartitionValue + scan.relation().partitionSchema().size();
    metadata = new HashMap<>(Scala.javaMap(scan.relation().fileFormat().fileConstantMetadataExtractors()));
    this.stored = stored;
    this.constants = constants;
    delta = deltaOrNull;
    this.spec = spec;
  }

  /** A split that Spark's reader has failed on, for Plinth to read without its constant columns. */
  static DataSplit alone(PartitionedFile file, ReadSpec spec) {
    return new Plain(file, spec);
  }

  List<DataType> constantTypes() {
    return SparkTypes.typesOf(constants);
  }

  /** @param files the RDD of Spark's scan */
  List<DataSplit> of(FilePartition partition, RDD<InternalRow> files, TaskContext context) {
    return Stream.of(partition.files()).map(file -> new Plain(file, spec) {
      @Override
      Object[] constants() {
        return constants.stream().map(column -> valueOf(column, file)).toArray();
      }

      @Override
      BitSet deleted(ParquetFile opened) throws Declined {
        return delta == null ? new BitSet() : delta.deletedRows(file, spec.hadoop());
      }

      @Override
      Iterator<InternalRow> bySpark(long firstRow) {
        return outputFrom(files.compute(new FilePartition(partition.index(), new PartitionedFile[] {file}), context),
            firstRow);
      }
    }).collect(toList());
  }

  private Object valueOf(Attribute column, PartitionedFile file) {
    int place = bySpark.indexOf(column);
    if (place < firstPartitionValue) {
      return Shims.zeroOf(column.dataType());
    }
    return place < firstMetadata ? file.partitionValues().get(place - firstPartitionValue, column.dataType())
                                 : CatalystTypeConverters.convertToCatalyst(metadata.get(column.name()).apply(file));
  }

  private Iterator<InternalRow> outputFrom(scala.collection.Iterator<?> items, long firstRow) {
    List<Attribute> output = Stream.concat(stored.stream(), constants.stream()).collect(toList());
    UnsafeProjection toOutput = UnsafeProjection.create(Scala.seq(output), Scala.seq(bySpark));
    var rows = Scala.iterator(SparkRows.rowsOf(items)).filter(row -> row.getLong(rowIndex) >= firstRow);
    return Scala.javaIterator(rows.<InternalRow>map(toOutput::apply));
  }

  private static class Plain extends DataSplit {
    private final PartitionedFile file;
    private final ReadSpec spec;

    Plain(PartitionedFile file, ReadSpec spec) {
      super(file.urlEncodedPath(), file.start(), file.length());
      this.file = file;
      this.spec = spec;
    }

    @Override
    FileSource open(ReadAhead ahead) throws IOException {
      return FileSource.of(file.toPath(), spec.hadoop(), ahead);
    }

    @Override
    boolean isResumable() {
      return true;
    }

    @Override
    Iterator<InternalRow> bySpark(long firstRow) {
      throw new IllegalStateException("Spark has failed on " + path);
    }
  }
}
