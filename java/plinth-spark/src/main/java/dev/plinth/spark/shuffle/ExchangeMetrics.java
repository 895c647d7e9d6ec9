package dev.plinth.spark.shuffle;

import dev.plinth.spark.base.Shims;
import java.io.Serializable;
import java.util.Map;
import org.apache.spark.SparkContext;
import org.apache.spark.sql.catalyst.plans.logical.Statistics;
import org.apache.spark.sql.execution.metric.SQLMetric;
import scala.Option;
import scala.math.BigInt;

/** What a shuffle or a broadcast shows in Spark's UI, and tells adaptive execution. */
public final class ExchangeMetrics implements Serializable {
  private static final long serialVersionUID = 1;

  private final SQLMetric rows;
  private final SQLMetric bytes;
  private final SQLMetric spilled;

  public ExchangeMetrics(SparkContext spark) {
    rows = Shims.countMetric(spark, "number of output rows");
    bytes = Shims.sizeMetric(spark, "data size");
    spilled = Shims.sizeMetric(spark, "spill size");
  }

  public Map<String, SQLMetric> asMap() {
    return Map.of("numOutputRows", rows, "dataSize", bytes, "spillSize", spilled);
  }

  public long bytes() {
    return Math.max(0, bytes.value());
  }

  /** The bytes are plain ones, since Spark chooses its joins by them. */
  public Statistics statistics() {
    return new Statistics(
        BigInt.apply(bytes()), Option.apply(BigInt.apply(rows.value())), Statistics.apply$default$3(), false);
  }

  void add(long moreRows, long moreBytes, long moreSpilled) {
    rows.add(moreRows);
    bytes.add(moreBytes);
    spilled.add(moreSpilled);
  }
}
