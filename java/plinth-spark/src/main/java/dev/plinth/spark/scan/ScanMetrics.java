package dev.plinth.spark.scan;

import dev.plinth.ReadMetrics;
import dev.plinth.spark.base.Shims;
import java.io.Serializable;
import java.util.Map;
import org.apache.spark.SparkContext;
import org.apache.spark.sql.execution.metric.SQLMetric;

/** What a scan shows in Spark's UI, beside what every operator does. */
public final class ScanMetrics implements Serializable {
  private static final long serialVersionUID = 1;

  private final SQLMetric scannedRows;
  private final SQLMetric bytesRead;
  private final SQLMetric rowGroupsSkipped;
  private final SQLMetric readTime;
  private final SQLMetric peakMemory;

  public ScanMetrics(SparkContext spark) {
    scannedRows = Shims.countMetric(spark, "rows scanned");
    bytesRead = Shims.sizeMetric(spark, "bytes read");
    rowGroupsSkipped = Shims.countMetric(spark, "row groups skipped");
    readTime = Shims.nanosecondMetric(spark, "file system time");
    peakMemory = Shims.sizeMetric(spark, "peak device memory");
  }

  public Map<String, SQLMetric> asMap() {
    return Map.of(
        "scannedRows", scannedRows,
        "bytesRead", bytesRead,
        "rowGroupsSkipped", rowGroupsSkipped,
        "readTime", readTime,
        "peakDeviceMemory", peakMemory);
  }

  void addRead(long bytes, long nanos) {
    bytesRead.add(bytes);
    readTime.add(nanos);
  }

  void add(ReadMetrics read) {
    scannedRows.add(read.rows());
    rowGroupsSkipped.add(read.rowGroupsSkippedByStatistics());
    rowGroupsSkipped.add(read.rowGroupsSkippedByBloomFilter());
    rowGroupsSkipped.add(read.rowGroupsSkippedByDictionary());
    peakMemory.set(Math.max(peakMemory.value(), read.peakBytes()));
  }
}
