package dev.plinth.spark.scan;

import static java.util.stream.Collectors.toList;

import dev.plinth.spark.base.Declined;
import dev.plinth.spark.base.Scala;
import dev.plinth.spark.base.Shims;
import dev.plinth.spark.exec.Feed;
import dev.plinth.spark.exec.PartitionRdd;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.FileSourceScanExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.datasources.FileFormat;
import org.apache.spark.sql.execution.datasources.FilePartition;
import org.apache.spark.sql.execution.datasources.parquet.ParquetFileFormat;
import org.apache.spark.sql.execution.metric.SQLMetric;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/** A scan of Spark's own over files: plain Parquet, or a Delta table. */
public final class FileTable implements ScannedTable {
  private static final String ROW_INDEX = ParquetFileFormat.ROW_INDEX_TEMPORARY_COLUMN_NAME();
  /** The metrics of Spark's scan that its own tasks would have set. */
  private static final Set<String> OF_TASKS = Set.of("numOutputRows", "scanTime");

  private final FileSourceScanExec scan;
  /** Null for plain Parquet. */
  private final Delta delta;

  private final List<Attribute> stored = new ArrayList<>();
  private final List<Attribute> generated = new ArrayList<>();
  private final StructType storedSchema;
  private ReadSpec spec;
  private FileSourceScanExec withRowIndex;

  FileTable(FileSourceScanExec scan) throws Declined {
    this.scan = scan;
    FileFormat format = scan.relation().fileFormat();
    // Any other subclass may delete rows or rename columns as it reads.
    boolean isPlain = format.getClass() == ParquetFileFormat.class || format instanceof CascadedFormat;
    delta = isPlain ? null : Delta.of(format);
    if (scan.logicalLink().exists(LogicalPlan::isStreaming)) {
      throw new Declined("a stream counts its input in Spark's own scan");
    }
    StructType inFiles = new StructType();
    for (StructField field : scan.requiredSchema().fields()) {
      Attribute column = scan.output().apply(stored.size() + generated.size());
      boolean isGenerated = field.name().equals(ROW_INDEX) || delta != null && Delta.generates(column);
      (isGenerated ? generated : stored).add(column);
      inFiles = isGenerated ? inFiles : inFiles.add(field);
    }
    storedSchema = delta == null ? inFiles : Delta.inFiles(format, inFiles);
  }

  /** A scan that stays with Spark still keeps the rows of Cascaded columns. */
  public static SparkPlan leftToSpark(FileSourceScanExec scan) {
    boolean isSparks = scan.relation().fileFormat().getClass() == ParquetFileFormat.class;
    return isSparks ? Shims.withFormat(scan, new CascadedFormat(null)) : scan;
  }

  @Override
  public List<Attribute> stored() {
    return stored;
  }

  @Override
  public StructType storedSchema() {
    return storedSchema;
  }

  @Override
  public List<Attribute> generated() {
    return generated;
  }

  @Override
  public Optional<Attribute> deletedFlag() {
    return generated.stream().filter(Delta::isDeletedFlag).findAny();
  }

  @Override
  public List<Expression> pushedDown(List<Expression> terms) {
    return Scala.list(scan.dataFilters());
  }

  @Override
  public boolean isResumable() {
    return true;
  }

  @Override
  public synchronized ReadSpec spec() {
    if (spec == null) {
      spec = ReadSpec.ofSparks(scan.relation().sparkSession(), storedSchema, scan.relation().options());
    }
    return spec;
  }

  @Override
  public Map<String, SQLMetric> metrics() {
    Map<String, SQLMetric> all = new HashMap<>(Scala.javaMap(withRowIndex().metrics()));
    all.keySet().removeAll(OF_TASKS);
    return all;
  }

  @Override
  public List<Attribute> constants(Predicate<Attribute> isUsed) {
    return Scala.list(scan.output()).stream().filter(it -> !stored.contains(it) && isUsed.test(it)).collect(toList());
  }

  @Override
  public RDD<Feed> feeds(ScanJob job, List<Attribute> constants, boolean mayJoinSplits) {
    RDD<InternalRow> files = withRowIndex().inputRDD();
    FileSplits splits = new FileSplits(withRowIndex(), stored, constants, delta, job.spec);
    RDD<InternalRow> tasks = mayJoinSplits && !scan.bucketedScan() ? new JoinedSplits(files) : files;
    return PartitionRdd.ofFeeds(tasks, (parent, split, context) ->
        task -> new ScanRows(task, job, splits.constantTypes(), splits.of((FilePartition) split, parent, context)));
  }

  /** Spark's reader can go on from any row of a split if it numbers them. */
  private synchronized FileSourceScanExec withRowIndex() {
    if (withRowIndex == null) {
      withRowIndex = delta == null ? Shims.withFormat(scan, new CascadedFormat(this::spec)) : withoutFlagFilter();
      if (scan.requiredSchema().getFieldIndex(ROW_INDEX).isEmpty()) {
        withRowIndex = Shims.withColumn(withRowIndex, Shims.attribute(ROW_INDEX, DataTypes.LongType));
      }
    }
    return withRowIndex;
  }

  /** Delta chose the files before it added that filter, and for any others it would run a job to choose them again. */
  private FileSourceScanExec withoutFlagFilter() {
    List<Expression> filters = Scala.list(scan.dataFilters());
    boolean hadOne = filters.removeIf(filter -> filter.references().toSeq().exists(Delta::isDeletedFlag));
    return hadOne ? Shims.withDataFilters(scan, filters) : scan;
  }
}
