package dev.plinth.spark.plan;

import dev.plinth.spark.base.Declined;
import dev.plinth.spark.base.Scala;
import dev.plinth.spark.base.Shims;
import dev.plinth.spark.scan.CascadedFormat;
import dev.plinth.spark.scan.ReadSpec;
import dev.plinth.spark.scan.ScanConditions;
import dev.plinth.spark.scan.ScanJob;
import dev.plinth.spark.scan.ScanMetrics;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.FileSourceScanExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.datasources.FileFormat;
import org.apache.spark.sql.execution.datasources.parquet.ParquetFileFormat;
import org.apache.spark.sql.execution.metric.SQLMetric;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.DataTypes;

/** A scan of plain Parquet files. Spark's own lists, prunes and splits them, and reads any split that Plinth cannot. */
public final class PlinthScanExec extends PlinthExec {
  private static final long serialVersionUID = 1;
  /** The metrics of Spark's scan that its own tasks would have set. */
  private static final Set<String> OF_TASKS = Set.of("numOutputRows", "scanTime");

  /** Spark's rules see its two lists as two more arguments, and so prepare their subqueries. */
  private final ScanFilter filter;
  /**
   * Whether it leaves out every row that it can. An aggregate selects its rows without copying them, which is quicker.
   */
  private final boolean isExact;

  private final boolean namesFiles;
  private ScanMetrics scanMetrics;
  private transient ReadSpec spec;
  private transient FileSourceScanExec withRowIndex;

  private PlinthScanExec(SparkPlan operator, ScanFilter filter, boolean isExact, boolean namesFiles) {
    super(operator);
    this.filter = filter;
    this.isExact = isExact;
    this.namesFiles = namesFiles;
  }

  /**
   * @param consumer the operator that takes its rows
   * @param namesFiles whether the plan asks which file a row is from
   */
  static PlinthScanExec of(FileSourceScanExec scan, SparkPlan consumer, boolean namesFiles) throws Declined {
    // A subclass, such as a table format's, may delete rows or rename columns as it reads.
    if (!isPlainParquet(scan)) {
      throw new Declined("the format is " + scan.relation().fileFormat().getClass().getName() + ", not plain Parquet");
    } else if (scan.requiredSchema().getFieldIndex(ParquetFileFormat.ROW_INDEX_TEMPORARY_COLUMN_NAME()).isDefined()) {
      throw new Declined("_metadata.row_index is not supported");
    } else if (scan.logicalLink().exists(LogicalPlan::isStreaming)) {
      throw new Declined("a stream counts its input in Spark's own scan");
    }
    return new PlinthScanExec(scan, ScanFilter.of(scan, consumer), true, namesFiles);
  }

  /** A scan that stays with Spark still keeps the rows of Cascaded columns. */
  static SparkPlan leftToSpark(FileSourceScanExec scan) {
    boolean isSparks = scan.relation().fileFormat().getClass() == ParquetFileFormat.class;
    return isSparks ? Shims.withFormat(scan, new CascadedFormat(null)) : scan;
  }

  private static boolean isPlainParquet(FileSourceScanExec scan) {
    FileFormat format = scan.relation().fileFormat();
    return format.getClass() == ParquetFileFormat.class || format instanceof CascadedFormat;
  }

  /** The same scan under an aggregate. */
  PlinthExec onlyPruning() {
    return (PlinthExec) withOwnTags(new PlinthScanExec(operator(), filter, false, namesFiles));
  }

  @Override
  PlinthExec running(SparkPlan other) {
    return new PlinthScanExec(other, filter, isExact, namesFiles);
  }

  @Override
  void translate(Fragment to) throws Declined {
    if (to.isTrial()) {
      to.input(Scala.list(output()), null);
      return;
    }
    FileSourceScanExec bySpark = withRowIndex();
    ScanConditions conditions = filter.conditions((FileSourceScanExec) operator(), to.skippingFor(this), isExact);
    ScanJob job = new ScanJob(bySpark, to::uses, spec(), conditions, namesFiles, scanMetrics(), operatorMetrics());
    boolean isSizeFree = !conf().contains(SQLConf.FILES_MAX_PARTITION_BYTES().key())
        && !conf().contains(SQLConf.FILES_MIN_PARTITION_NUM().key());
    to.input(
        job.output(), () -> job.over(bySpark.inputRDD(), to.mayJoinSplits() && isSizeFree && !bySpark.bucketedScan()));
  }

  /** Spark's reader can go on from any row of a split if it numbers them. */
  private synchronized FileSourceScanExec withRowIndex() {
    if (withRowIndex == null) {
      FileSourceScanExec scan = (FileSourceScanExec) operator();
      Attribute rowIndex = Shims.attribute(ParquetFileFormat.ROW_INDEX_TEMPORARY_COLUMN_NAME(), DataTypes.LongType);
      withRowIndex = Shims.withColumn(Shims.withFormat(scan, new CascadedFormat(this::spec)), rowIndex);
    }
    return withRowIndex;
  }

  /** Most copies of a scan are only shown, and never need one. */
  private synchronized ReadSpec spec() {
    if (spec == null) {
      FileSourceScanExec scan = (FileSourceScanExec) operator();
      spec = new ReadSpec(scan.relation().sparkSession(), scan.requiredSchema(), scan.relation().options());
    }
    return spec;
  }

  private synchronized ScanMetrics scanMetrics() {
    if (scanMetrics == null) {
      scanMetrics = new ScanMetrics(sparkContext());
    }
    return scanMetrics;
  }

  /** A scan's relation stays on the driver. */
  @Override
  public scala.collection.immutable.Map<String, SQLMetric> metrics() {
    Map<String, SQLMetric> all = new HashMap<>();
    if (((FileSourceScanExec) operator()).relation() != null) {
      all.putAll(Scala.javaMap(withRowIndex().metrics()));
      all.keySet().removeAll(OF_TASKS);
    }
    all.putAll(operatorMetrics().asMap());
    all.putAll(scanMetrics().asMap());
    return Scala.map(all);
  }

  @Override
  public int productArity() {
    return super.productArity() + 2;
  }

  @Override
  public Object productElement(int index) {
    int own = index - super.productArity();
    return own < 0 ? super.productElement(index) : Scala.seq(own == 0 ? filter.skipping : filter.hazard);
  }

  @Override
  @SuppressWarnings("unchecked")
  public SparkPlan makeCopy(Object[] arguments) {
    int count = super.productArity();
    var terms = new ScanFilter(
        Scala.list((scala.collection.Iterable<Expression>) arguments[count]),
        Scala.list((scala.collection.Iterable<Expression>) arguments[count + 1]));
    return withOwnTags(
        new PlinthScanExec(operator().makeCopy(Arrays.copyOf(arguments, count)), terms, isExact, namesFiles));
  }

  /** Scans that are otherwise equal may skip different rows, but only under filters that differ too. */
  @Override
  public SparkPlan doCanonicalize() {
    return new PlinthScanExec(operator().canonicalized(), new ScanFilter(List.of(), List.of()), isExact, namesFiles);
  }

  /** Spark keeps the old operator if a rule's new one equals it. */
  @Override
  public boolean equals(Object other) {
    if (!super.equals(other)) {
      return false;
    }
    PlinthScanExec that = (PlinthScanExec) other;
    return filter.skipping.equals(that.filter.skipping) && filter.hazard.equals(that.filter.hazard)
        && isExact == that.isExact;
  }

  @Override
  public int hashCode() {
    return super.hashCode() + filter.skipping.size();
  }
}
