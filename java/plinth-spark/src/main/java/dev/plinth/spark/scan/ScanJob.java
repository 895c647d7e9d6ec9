package dev.plinth.spark.scan;

import static java.util.stream.Collectors.toList;

import dev.plinth.spark.base.Scala;
import dev.plinth.spark.base.Shims;
import dev.plinth.spark.exec.Feed;
import dev.plinth.spark.exec.OperatorMetrics;
import dev.plinth.spark.exec.PartitionRdd;
import dev.plinth.spark.exec.SparkRows;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.execution.FileSourceScanExec;
import org.apache.spark.sql.execution.datasources.FilePartition;
import org.apache.spark.sql.execution.datasources.PartitionedFile;
import org.apache.spark.sql.types.DataType;

/** What all the tasks of one scan share. */
public final class ScanJob implements Serializable {
  private static final long serialVersionUID = 1;

  final ReadSpec spec;
  final ScanConditions conditions;
  final ScanMetrics metrics;
  final OperatorMetrics operatorMetrics;
  /** Whether something above asks which file a row is from, so that no batch may span two. */
  final boolean namesFiles;

  /** The columns in the files, then the row index, then the partition values, then the fields of {@code _metadata}. */
  private final List<Attribute> bySpark;

  private final int partitionColumns;
  /** The places there of the constant columns that the plan uses. */
  private final int[] constants;

  /**
   * @param scan Spark's own scan, with a last stored column for each row's index in its file
   * @param isUsed whether the plan uses a column that is constant in a split
   */
  public ScanJob(
      FileSourceScanExec scan,
      Predicate<Attribute> isUsed,
      ReadSpec spec,
      ScanConditions conditions,
      boolean namesFiles,
      ScanMetrics metrics,
      OperatorMetrics operatorMetrics) {
    this.spec = spec;
    this.conditions = conditions;
    this.namesFiles = namesFiles;
    this.metrics = metrics;
    this.operatorMetrics = operatorMetrics;
    bySpark = Scala.list(scan.output());
    partitionColumns = scan.relation().partitionSchema().size();
    constants = IntStream.range(rowIndex() + 1, bySpark.size()).filter(at -> isUsed.test(bySpark.get(at))).toArray();
  }

  /** The columns in the files, and then the constant ones that the plan uses. */
  public List<Attribute> output() {
    List<Attribute> output = new ArrayList<>(bySpark.subList(0, rowIndex()));
    IntStream.of(constants).mapToObj(bySpark::get).forEach(output::add);
    return output;
  }

  /**
   * @param files the RDD of the same scan
   * @param mayJoinSplits whether nothing depends on which task has a row
   */
  public RDD<Feed> over(RDD<InternalRow> files, boolean mayJoinSplits) {
    RDD<InternalRow> tasks = mayJoinSplits ? new JoinedSplits(files) : files;
    return PartitionRdd.ofFeeds(
        tasks, (parent, split, context) -> task -> new ScanRows(task, this, parent, (FilePartition) split));
  }

  List<DataType> constantTypes() {
    return IntStream.of(constants).mapToObj(place -> bySpark.get(place).dataType()).collect(toList());
  }

  /** As Catalyst's values. */
  Object[] constantsOf(PartitionedFile split) {
    return IntStream.of(constants).mapToObj(place -> constantAt(place, split)).toArray();
  }

  /** The {@link #output} of those of Spark's own rows whose index is at least {@code firstRow}. */
  Iterator<InternalRow> outputFrom(scala.collection.Iterator<?> items, long firstRow) {
    UnsafeProjection toOutput = UnsafeProjection.create(Scala.seq(output()), Scala.seq(bySpark));
    var rows = Scala.iterator(SparkRows.rowsOf(items)).filter(row -> row.getLong(rowIndex()) >= firstRow);
    return Scala.javaIterator(rows.<InternalRow>map(toOutput::apply));
  }

  private Object constantAt(int place, PartitionedFile split) {
    Attribute column = bySpark.get(place);
    int ordinal = place - rowIndex() - 1;
    return ordinal < partitionColumns
        ? split.partitionValues().get(ordinal, column.dataType())
        : Shims.metadataValue(column.name(), split);
  }

  private int rowIndex() {
    return spec.columns.size();
  }
}
