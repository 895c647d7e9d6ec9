package dev.plinth.spark.plan;

import static java.util.stream.Collectors.toList;

import dev.plinth.spark.base.Declined;
import dev.plinth.spark.base.Scala;
import dev.plinth.spark.scan.ScanConditions;
import dev.plinth.spark.scan.ScanJob;
import dev.plinth.spark.scan.ScanMetrics;
import dev.plinth.spark.scan.ScannedTable;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.execution.ProjectExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.metric.SQLMetric;
import org.apache.spark.sql.internal.SQLConf;

/** A scan of Parquet files. Spark's own lists, prunes and splits them, and reads any split that Plinth cannot. */
public final class PlinthScanExec extends PlinthExec {
  private static final long serialVersionUID = 1;

  /** Spark's rules see its two lists as two more arguments, and so prepare their subqueries. */
  private final ScanFilter filter;
  /**
   * Whether it leaves out every row that it can. An aggregate selects its rows without copying them, which is quicker.
   */
  private final boolean isExact;

  private final boolean namesFiles;
  private ScanMetrics scanMetrics;
  private transient ScannedTable table;

  private PlinthScanExec(SparkPlan operator, ScanFilter filter, boolean isExact, boolean namesFiles) {
    super(operator);
    this.filter = filter;
    this.isExact = isExact;
    this.namesFiles = namesFiles;
  }

  /**
   * @param above the operators over it, from its parent up
   * @param namesFiles whether the plan asks which file a row is from
   */
  static PlinthScanExec of(SparkPlan scan, List<SparkPlan> above, boolean namesFiles) throws Declined {
    ScannedTable table = ScannedTable.of(scan);
    GeneratedColumns.check(table, above);
    // Spark puts a projection between a scan and its filter to make `_metadata`.
    var consumer = above.stream().skip(!above.isEmpty() && above.get(0) instanceof ProjectExec ? 1 : 0).findFirst();
    var planned = new PlinthScanExec(scan, ScanFilter.of(table, consumer.orElse(null)), true, namesFiles);
    planned.table = table;
    return planned;
  }

  /** The same scan under an aggregate. */
  PlinthExec onlyPruning() {
    return (PlinthExec) Operators.withTagsOf(this, new PlinthScanExec(operator(), filter, false, namesFiles));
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
    ScanConditions conditions = filter.conditions(table(), to.skippingFor(this), isExact);
    ScanJob job = new ScanJob(table().spec(), conditions, namesFiles, scanMetrics(), operatorMetrics());
    boolean isSizeFree = !conf().contains(SQLConf.FILES_MAX_PARTITION_BYTES().key())
        && !conf().contains(SQLConf.FILES_MIN_PARTITION_NUM().key());
    List<Attribute> constants = table().constants(to::uses);
    to.input(Stream.concat(table().stored().stream(), constants.stream()).collect(toList()),
        () -> table().feeds(job, constants, to.mayJoinSplits() && isSizeFree));
  }

  private synchronized ScannedTable table() {
    try {
      return table == null ? table = ScannedTable.of(operator()) : table;
    } catch (Declined why) {
      throw new IllegalStateException("a copy of a scan was declined", why);
    }
  }

  private synchronized ScanMetrics scanMetrics() {
    if (scanMetrics == null) {
      scanMetrics = new ScanMetrics(sparkContext());
    }
    return scanMetrics;
  }

  @Override
  public scala.collection.immutable.Map<String, SQLMetric> metrics() {
    Map<String, SQLMetric> all = new HashMap<>(ScannedTable.isOnDriver(operator()) ? table().metrics() : Map.of());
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
    return Operators.withTagsOf(
        this, new PlinthScanExec(operator().makeCopy(Arrays.copyOf(arguments, count)), terms, isExact, namesFiles));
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
