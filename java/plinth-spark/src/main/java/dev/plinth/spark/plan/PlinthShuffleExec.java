package dev.plinth.spark.plan;

import dev.plinth.spark.base.LineShuffle;
import dev.plinth.spark.base.Scala;
import dev.plinth.spark.exec.Feed;
import dev.plinth.spark.exec.HostBatches;
import dev.plinth.spark.shuffle.Shuffle;
import org.apache.spark.MapOutputStatistics;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.plans.logical.Statistics;
import org.apache.spark.sql.catalyst.plans.physical.Partitioning;
import org.apache.spark.sql.execution.ShufflePartitionSpec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.exchange.ShuffleExchangeExec;
import org.apache.spark.sql.execution.exchange.ShuffleOrigin;
import org.apache.spark.sql.execution.metric.SQLMetric;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import scala.Option;
import scala.concurrent.Future;
import scala.concurrent.Promise;

/**
 * A shuffle of rows that are on the device. Whoever reads it, Plinth or Spark, gets them in its own form. As in a
 * {@link PlinthExec}, Spark's own exchange never runs, but holds the child and the partitioning.
 */
public final class PlinthShuffleExec extends LineShuffle {
  private static final long serialVersionUID = 1;

  private final ShuffleExchangeExec exchange;
  private Shuffle.Metrics shuffleMetrics;
  private transient volatile Shuffle shuffle;
  private transient Future<MapOutputStatistics> statistics;
  /** Its jobs have this tag. */
  private final String tag = "plinth shuffle " + id();
  private volatile boolean isCancelled;

  PlinthShuffleExec(SparkPlan exchange) {
    this.exchange = (ShuffleExchangeExec) exchange;
  }

  private Shuffle shuffle() {
    synchronized (tag) {
      if (shuffle == null) {
        shuffle = new Dealing(exchange).start(shuffleMetrics(), conf());
      }
      return shuffle;
    }
  }

  private synchronized Shuffle.Metrics shuffleMetrics() {
    if (shuffleMetrics == null) {
      shuffleMetrics = new Shuffle.Metrics(sparkContext());
    }
    return shuffleMetrics;
  }

  @Override
  public scala.collection.immutable.Map<String, SQLMetric> metrics() {
    return Scala.map(shuffleMetrics().asMap());
  }

  /** A new thread inherits the session and the properties of the query. */
  @Override
  protected synchronized Future<MapOutputStatistics> submit() {
    if (statistics == null) {
      Promise<MapOutputStatistics> promise = Promise.apply();
      Thread thread = new Thread(() -> {
        try {
          sparkContext().addJobTag(tag);
          promise.completeWith(executeQuery(this::mapOutputStatisticsFuture));
          cancelIfAsked();
        } catch (Throwable failure) {
          promise.tryFailure(failure);
        }
      }, "plinth-shuffle");
      thread.setDaemon(true);
      thread.start();
      statistics = promise.future();
    }
    return statistics;
  }

  @Override
  public void cancelShuffleJob(Option<String> reason) {
    isCancelled = true;
    cancelIfAsked();
  }

  private void cancelIfAsked() {
    if (isCancelled) {
      sparkContext().cancelJobsWithTag(tag);
    }
  }

  @Override
  public Future<MapOutputStatistics> mapOutputStatisticsFuture() {
    return numMappers() == 0 ? Future.successful(null) : sparkContext().submitMapStage(shuffle().dependency());
  }

  @Override
  public RDD<ColumnarBatch> getShuffleRDD(ShufflePartitionSpec[] shares) {
    return batchesOf(shuffle().read(shares));
  }

  @Override
  public RDD<ColumnarBatch> doExecuteColumnar() {
    return batchesOf(shuffle().read());
  }

  @Override
  public RDD<InternalRow> doExecute() {
    return batchesOf(shuffle().read()).rows();
  }

  private HostBatches.Rdd batchesOf(RDD<Feed> feeds) {
    return Fragment.downloadFeeds(Scala.list(output()), feeds, feeds);
  }

  @Override
  public boolean supportsColumnar() {
    return true;
  }

  @Override
  public boolean supportsRowBased() {
    return true;
  }

  @Override
  public int numMappers() {
    return shuffle().dependency().rdd().getNumPartitions();
  }

  @Override
  public int numPartitions() {
    return shuffle().dependency().partitioner().numPartitions();
  }

  @Override
  public int shuffleId() {
    return shuffle().dependency().shuffleId();
  }

  @Override
  public Statistics runtimeStatistics() {
    return shuffleMetrics().own.statistics();
  }

  @Override
  public Option<Object> advisoryPartitionSize() {
    return exchange.advisoryPartitionSize();
  }

  @Override
  public ShuffleOrigin shuffleOrigin() {
    return exchange.shuffleOrigin();
  }

  @Override
  public Partitioning outputPartitioning() {
    return exchange.outputPartitioning();
  }

  @Override
  public SparkPlan child() {
    return exchange.child();
  }

  @Override
  public SparkPlan withNewChildInternal(SparkPlan child) {
    return new PlinthShuffleExec(exchange.withNewChildInternal(child));
  }

  @Override
  public SparkPlan makeCopy(Object[] arguments) {
    return Operators.withTagsOf(this, new PlinthShuffleExec(exchange.makeCopy(arguments)));
  }

  @Override
  public SparkPlan clone() {
    return Operators.withTagsOf(this, new PlinthShuffleExec(exchange.clone()));
  }

  @Override
  public SparkPlan doCanonicalize() {
    return new PlinthShuffleExec(exchange.canonicalized());
  }

  @Override
  @SuppressWarnings({"rawtypes", "unchecked"})
  public scala.collection.immutable.List jsonFields() {
    return exchange.jsonFields();
  }

  @Override
  public int productArity() {
    return exchange.productArity();
  }

  @Override
  public Object productElement(int index) {
    return exchange.productElement(index);
  }

  @Override
  public boolean canEqual(Object other) {
    return other instanceof PlinthShuffleExec;
  }

  @Override
  public boolean equals(Object other) {
    return canEqual(other) && exchange.equals(((PlinthShuffleExec) other).exchange);
  }

  @Override
  public int hashCode() {
    return exchange.hashCode() + 1;
  }
}
