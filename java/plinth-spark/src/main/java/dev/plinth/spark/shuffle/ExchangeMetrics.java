package dev.plinth.spark.shuffle;

import dev.plinth.spark.base.Shims;
import dev.plinth.spark.exec.OperatorMetrics;
import java.io.Serializable;
import java.util.HashMap;
import java.util.Map;
import org.apache.spark.SparkContext;
import org.apache.spark.sql.catalyst.plans.logical.Statistics;
import org.apache.spark.sql.execution.metric.SQLMetric;
import scala.Option;
import scala.math.BigInt;

/** What a shuffle or a broadcast shows in Spark's UI, and tells adaptive execution. */
public final class ExchangeMetrics implements Serializable {
  private static final long serialVersionUID = 1;

  /** Those of the operator that deals the rows. It gives none, so they are counted here. */
  public final OperatorMetrics dealing;

  private final SQLMetric rows;
  private final SQLMetric bytes;
  private final SQLMetric spilled;

  public ExchangeMetrics(SparkContext spark) {
    dealing = new OperatorMetrics(spark);
    rows = dealing.asMap().get("numOutputRows");
    bytes = Shims.sizeMetric(spark, "data size");
    spilled = Shims.sizeMetric(spark, "spill size");
  }

  public Map<String, SQLMetric> asMap() {
    Map<String, SQLMetric> all = new HashMap<>(Map.of("dataSize", bytes, "spillSize", spilled));
    all.putAll(dealing.asMap());
    return all;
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
