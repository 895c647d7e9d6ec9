package dev.plinth.spark.plan;

import dev.plinth.spark.base.Declined;
import dev.plinth.spark.base.Scala;
import dev.plinth.spark.base.Shims;
import dev.plinth.spark.exec.Feed;
import dev.plinth.spark.exec.PartitionRdd;
import dev.plinth.spark.exec.Program;
import dev.plinth.spark.shuffle.Broadcasts;
import dev.plinth.spark.shuffle.ExchangeMetrics;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.plans.logical.Statistics;
import org.apache.spark.sql.catalyst.plans.physical.BroadcastMode;
import org.apache.spark.sql.catalyst.plans.physical.IdentityBroadcastMode$;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.exchange.BroadcastExchangeExec;
import org.apache.spark.sql.execution.metric.SQLMetric;
import org.apache.spark.sql.types.DataTypes;
import scala.Tuple2;
import scala.collection.Iterator;
import scala.concurrent.Future;

/**
 * A broadcast of rows that are on the device. They travel packed, by an exchange of Spark's own whose rows are those
 * bytes. If a join of Spark's or its partition pruning wants them too, a second one unpacks them and builds its table.
 */
public final class PlinthBroadcastExec extends BroadcastExchangeExec {
  private static final long serialVersionUID = 1;

  private final transient BroadcastExchangeExec packing;
  private final transient BroadcastExchangeExec forSpark;
  private ExchangeMetrics own;

  public PlinthBroadcastExec(BroadcastMode mode, SparkPlan child) {
    super(mode, child);
    packing = new BroadcastExchangeExec(IdentityBroadcastMode$.MODULE$, new PackedRows(this::pack));
    forSpark = new BroadcastExchangeExec(mode, new GivenRows(Scala.list(child.output()), this::unpack));
  }

  Set<String> tryOut() throws Declined {
    return Fragment.tryOut(Scala.list(output()), this::addTo);
  }

  private void addTo(Fragment to) throws Declined {
    to.allowJoinedSplits();
    to.use(Scala.list(output()));
    to.take(child());
    Dealing.intoOne(to, Scala.list(output()));
  }

  private RDD<InternalRow> pack() {
    return Broadcasts.pack(Fragment.run(this::addTo, ownMetrics()), ownMetrics());
  }

  private RDD<InternalRow> unpack() {
    Program.Source rows = Broadcasts.ofPacked(packed());
    RDD<Integer> oneTask = JavaSparkContext.fromSparkContext(sparkContext()).parallelize(List.of(0), 1).rdd();
    RDD<Feed> feeds = PartitionRdd.ofFeeds(oneTask, (parent, split, context) -> task -> rows.open(task, null));
    return Fragment.downloadFeeds(Scala.list(output()), feeds, null).rows();
  }

  /** Waits for an array of rows, each of some packed bytes. */
  Broadcast<Object> packed() {
    return executeQuery(packing::executeBroadcast);
  }

  @Override
  public <T> Broadcast<T> doExecuteBroadcast() {
    packed();
    return forSpark.executeBroadcast();
  }

  @Override
  public java.util.concurrent.Future<Broadcast<Object>> relationFuture() {
    return packing.relationFuture();
  }

  @Override
  public Future<Broadcast<Object>> completionFuture() {
    return packing.completionFuture();
  }

  @Override
  public String jobTag() {
    return packing.jobTag();
  }

  private synchronized ExchangeMetrics ownMetrics() {
    if (own == null) {
      own = new ExchangeMetrics(sparkContext());
    }
    return own;
  }

  @Override
  public scala.collection.immutable.Map<String, SQLMetric> metrics() {
    return Scala.map(ownMetrics().asMap());
  }

  @Override
  public Statistics runtimeStatistics() {
    return ownMetrics().statistics();
  }

  @Override
  public BroadcastExchangeExec withNewChildInternal(SparkPlan child) {
    return new PlinthBroadcastExec(mode(), child);
  }

  @Override
  public SparkPlan doCanonicalize() {
    return new PlinthBroadcastExec(mode().canonicalized(), child().canonicalized());
  }

  @Override
  public boolean canEqual(Object other) {
    return other instanceof PlinthBroadcastExec;
  }

  /** Spark's own way to collect rows compresses them, and first spends milliseconds on the bytecode of its closures. */
  private static final class PackedRows extends GivenRows {
    private static final long serialVersionUID = 1;

    PackedRows(Supplier<RDD<InternalRow>> rows) {
      super(List.of(Shims.attribute("packed", DataTypes.BinaryType)), rows);
    }

    @Override
    public Tuple2<Object, Iterator<InternalRow>> executeCollectIterator() {
      List<InternalRow> rows = Broadcasts.collect(execute());
      return new Tuple2<>((long) rows.size(), Scala.iterator(rows.iterator()));
    }
  }
}
