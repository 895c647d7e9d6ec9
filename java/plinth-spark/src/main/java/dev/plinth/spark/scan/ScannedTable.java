package dev.plinth.spark.scan;

import dev.plinth.spark.base.Declined;
import dev.plinth.spark.exec.Feed;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.execution.FileSourceScanExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.datasources.v2.BatchScanExec;
import org.apache.spark.sql.execution.metric.SQLMetric;
import org.apache.spark.sql.types.StructType;

/**
 * Where a scan's rows come from, on the driver. Spark or the table's own library lists, prunes and splits its files.
 */
public interface ScannedTable {
  /** Declines a scan whose rows Plinth might get wrong. */
  static ScannedTable of(SparkPlan scan) throws Declined {
    if (scan instanceof FileSourceScanExec) {
      return new FileTable((FileSourceScanExec) scan);
    }
    try {
      return new IcebergTable((BatchScanExec) scan);
    } catch (LinkageError unseen) {
      throw new Declined("Plinth cannot load Iceberg's classes; give Spark both jars in the same way", unseen);
    }
  }

  /** Whether an operator is a scan of a kind that Plinth may read. */
  static boolean isScan(SparkPlan plan) {
    return plan instanceof FileSourceScanExec
        || plan instanceof BatchScanExec
            && ((BatchScanExec) plan).scan().getClass().getName().startsWith("org.apache.iceberg.");
  }

  /** A copy of a scan that has gone to an executor has left its table behind. */
  static boolean isOnDriver(SparkPlan scan) {
    return (scan instanceof BatchScanExec ? ((BatchScanExec) scan).scan()
        : ((FileSourceScanExec) scan).relation()) != null;
  }

  /** The scan's columns that are in the files. */
  List<Attribute> stored();

  /** The same, as they are to be found there. */
  StructType storedSchema();

  /** Columns that Spark's reader makes for each row, and Plinth does not. Nothing may need their values. */
  default List<Attribute> generated() {
    return List.of();
  }

  /** A column that is 0 in the rows that have not been deleted, which are all that Plinth gives. */
  default Optional<Attribute> deletedFlag() {
    return Optional.empty();
  }

  /** Those of a filter's terms by which Spark's reader may skip rows. */
  List<Expression> pushedDown(List<Expression> terms);

  /** Whether Spark's reader can take over in the middle of a split. */
  boolean isResumable();

  /** Made once, when it is first asked for. Most copies of a scan are only shown, and never need it. */
  ReadSpec spec();

  /** What Spark counts on the driver. */
  Map<String, SQLMetric> metrics();

  /** The used columns that are constant in a split, such as partition values. */
  List<Attribute> constants(Predicate<Attribute> isUsed);

  /** @param mayJoinSplits whether nothing depends on which task has a row */
  RDD<Feed> feeds(ScanJob job, List<Attribute> constants, boolean mayJoinSplits);
}
