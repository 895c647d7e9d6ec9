package dev.plinth.spark;

import java.io.Serializable;
import java.util.Map;
import org.apache.spark.SparkContext;
import org.apache.spark.sql.execution.metric.SQLMetric;

/** What one operator shows in Spark's UI. Each task adds to a copy of its own. */
record Metrics(
    SQLMetric outputRows,
    SQLMetric scannedRows,
    SQLMetric bytesRead,
    SQLMetric rowGroupsSkipped,
    SQLMetric readTime,
    SQLMetric waitTime,
    SQLMetric deviceTime,
    SQLMetric peakMemory,
    SQLMetric tasks,
    SQLMetric retries,
    SQLMetric fallbacks)
    implements Serializable {

  static Metrics create(SparkContext spark) {
    return new Metrics(
        Shims.countMetric(spark, "number of output rows"),
        Shims.countMetric(spark, "rows scanned"),
        Shims.sizeMetric(spark, "bytes read"),
        Shims.countMetric(spark, "row groups skipped"),
        Shims.nanosecondMetric(spark, "file system time"),
        Shims.nanosecondMetric(spark, "time waiting for the GPU"),
        Shims.nanosecondMetric(spark, "GPU time"),
        Shims.sizeMetric(spark, "peak device memory"),
        Shims.countMetric(spark, "tasks run by Plinth"),
        Shims.countMetric(spark, "retries with smaller batches"),
        Shims.countMetric(spark, "tasks that fell back"));
  }

  Map<String, SQLMetric> asMap() {
    return Map.ofEntries(
        Map.entry("numOutputRows", outputRows),
        Map.entry("scannedRows", scannedRows),
        Map.entry("bytesRead", bytesRead),
        Map.entry("rowGroupsSkipped", rowGroupsSkipped),
        Map.entry("readTime", readTime),
        Map.entry("waitTime", waitTime),
        Map.entry("deviceTime", deviceTime),
        Map.entry("peakDeviceMemory", peakMemory),
        Map.entry("tasks", tasks),
        Map.entry("retries", retries),
        Map.entry("fallbacks", fallbacks));
  }
}
