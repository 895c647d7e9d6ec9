package dev.plinth.spark.exec;

import dev.plinth.Execution;
import dev.plinth.spark.base.Shims;
import java.io.Serializable;
import java.util.Map;
import org.apache.spark.SparkContext;
import org.apache.spark.sql.execution.metric.SQLMetric;

/** What every operator of Plinth's shows in Spark's UI. Each task adds to a copy of its own. */
public final class OperatorMetrics implements Serializable {
  private static final long serialVersionUID = 1;

  private final SQLMetric outputRows;
  private final SQLMetric time;
  private final SQLMetric tasks;
  private final SQLMetric fallbacks;

  public OperatorMetrics(SparkContext spark) {
    outputRows = Shims.countMetric(spark, "number of output rows");
    time = Shims.nanosecondMetric(spark, "GPU time");
    tasks = Shims.countMetric(spark, "tasks run by Plinth");
    fallbacks = Shims.countMetric(spark, "tasks that fell back");
  }

  public Map<String, SQLMetric> asMap() {
    return Map.of("numOutputRows", outputRows, "deviceTime", time, "tasks", tasks, "fallbacks", fallbacks);
  }

  /** However often it is called, a task counts once. */
  public void noteFallback() {
    fallbacks.set(1L);
  }

  void noteTask() {
    tasks.set(1L);
  }

  void add(Execution.Metrics work) {
    outputRows.add(work.rows());
    time.add(work.nanoseconds());
  }
}
