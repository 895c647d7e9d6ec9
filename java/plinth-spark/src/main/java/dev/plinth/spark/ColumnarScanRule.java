package dev.plinth.spark;

import java.util.Optional;
import org.apache.spark.sql.execution.FileSourceScanExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.datasources.PartitioningAwareFileIndex;
import org.apache.spark.sql.execution.datasources.parquet.ParquetFileFormat;
import org.apache.spark.sql.internal.SQLConf;

/** Gives a Parquet scan to Plinth. One that stays with Spark gets Plinth's format too, to keep Cascaded columns' rows. */
final class ColumnarScanRule {
  private static final long LARGE_TABLE_BYTES = 1L << 30;
  private static final long LARGE_FILE_BYTES = 32L << 20;

  private ColumnarScanRule() {}

  /**
   * @param consumer the operator that takes its rows
   * @param isFused whether the scan runs only for the tasks that a fused aggregate has left to Spark
   */
  static SparkPlan replace(FileSourceScanExec scan, SparkPlan consumer, boolean isFused) {
    if (!(scan.relation().fileFormat() instanceof ParquetFileFormat format) || format instanceof PlinthParquetFormat) {
      return scan;
    }
    Metrics metrics = Metrics.create(scan.relation().sparkSession().sparkContext());
    if (!isFused) {
      try {
        check(scan);
        ScanFilter filter = ScanFilter.of(scan, consumer);
        return new PlinthScanExec(Shims.withFormat(scan, new PlinthParquetFormat(true, filter, metrics)));
      } catch (Declined why) {
        Reasons.note(scan, why);
      }
    }
    boolean isPlain = format.getClass() == ParquetFileFormat.class;
    return isPlain ? Shims.withFormat(scan, new PlinthParquetFormat(false, ScanFilter.NONE, metrics)) : scan;
  }

  private static void check(FileSourceScanExec scan) throws Declined {
    SQLConf conf = scan.relation().sparkSession().sessionState().conf();
    Optional<Boolean> setting = Settings.scans(conf);
    if (!setting.orElseGet(() -> isLarge(scan))) {
      String state = setting.isPresent() ? " is false" : " is not set, and the files are not large";
      throw new Declined(Settings.SCANS + state);
    }
    ReadSpec.check(scan);
    // Its other reader converts other types.
    if (!scan.relation().fileFormat().supportBatch(scan.relation().sparkSession(), scan.schema())) {
      throw new Declined("Spark's vectorized reader is off for these columns");
    }
  }

  /** Large tables of large files are where the scan is known to beat Spark's. This lists no files to find out. */
  private static boolean isLarge(FileSourceScanExec scan) {
    return scan.relation().location() instanceof PartitioningAwareFileIndex files
        && files.sizeInBytes() >= Math.max(LARGE_TABLE_BYTES, files.allFiles().size() * LARGE_FILE_BYTES);
  }
}
