package dev.plinth.spark.shuffle;

import dev.plinth.spark.base.Scala;
import dev.plinth.spark.base.Settings;
import dev.plinth.spark.exec.Feed;
import dev.plinth.spark.exec.PartitionRdd;
import java.io.Serializable;
import java.util.HashMap;
import java.util.Iterator;
import java.util.Map;
import org.apache.spark.HashPartitioner;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.SparkContext;
import org.apache.spark.rdd.DeterministicLevel;
import org.apache.spark.rdd.RDD;
import org.apache.spark.shuffle.ShuffleHandle;
import org.apache.spark.shuffle.ShuffleWriteProcessor;
import org.apache.spark.shuffle.sort.BypassMergeSortShuffleHandle;
import org.apache.spark.shuffle.sort.SerializedShuffleHandle;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.execution.ShufflePartitionSpec;
import org.apache.spark.sql.execution.ShuffledRowRDD;
import org.apache.spark.sql.execution.ShuffledRowRDDPartition;
import org.apache.spark.sql.execution.UnsafeRowSerializer;
import org.apache.spark.sql.execution.exchange.ShuffleExchangeExec;
import org.apache.spark.sql.execution.metric.SQLMetric;
import org.apache.spark.sql.execution.metric.SQLShuffleReadMetricsReporter;
import org.apache.spark.sql.execution.metric.SQLShuffleWriteMetricsReporter;
import org.apache.spark.sql.internal.SQLConf;
import scala.Enumeration;
import scala.Option;
import scala.Product2;
import scala.reflect.ClassTag;
import scala.reflect.ClassTag$;

/**
 * One shuffle, on the driver. A <i>resident</i> one leaves each task's rows on its device, for {@link Resident} to
 * serve. A <i>stored</i> one packs them, and sends those bytes through Spark's own shuffle.
 */
public final class Shuffle {
  private final ShuffleDependency<Object, InternalRow, InternalRow> dependency;
  private final boolean isResident;
  private final Metrics metrics;

  /** Spark's own counts of the blocks that it writes and fetches, beside Plinth's. */
  public static final class Metrics implements Serializable {
    private static final long serialVersionUID = 1;

    public final ExchangeMetrics own;
    private final scala.collection.immutable.Map<String, SQLMetric> written;
    private final scala.collection.immutable.Map<String, SQLMetric> read;

    public Metrics(SparkContext spark) {
      own = new ExchangeMetrics(spark);
      written = SQLShuffleWriteMetricsReporter.createShuffleWriteMetrics(spark);
      read = SQLShuffleReadMetricsReporter.createShuffleReadMetrics(spark);
    }

    public Map<String, SQLMetric> asMap() {
      Map<String, SQLMetric> all = new HashMap<>(own.asMap());
      all.putAll(Scala.javaMap(written));
      all.putAll(Scala.javaMap(read));
      return all;
    }
  }

  /**
   * @param dealers the feeds of a fragment that ends with an exchange
   * @param dependsOnOrder whether a row's partition depends on the rows before it
   */
  public Shuffle(RDD<Feed> dealers, int partitions, boolean dependsOnOrder, Metrics metrics, SQLConf conf) {
    this.metrics = metrics;
    isResident = Settings.resident(conf) && LineResidence.isAvailable();
    ExchangeMetrics own = metrics.own;
    // Null for a stored shuffle. The tasks test this, since naming a field would send them the whole object.
    int[] stale = isResident ? Leases.takeStale() : null;
    var records = new MapRdd(dealers, dependsOnOrder, (parent, split, context) -> {
      Feed dealer = parent.iterator(split, context).next();
      return stale == null ? MapOutput.recordsOf(dealer, partitions, context, own)
                           : Resident.recordOf(stale, () -> MapOutput.of(dealer, partitions, context, own));
    });
    var writer = isResident ? LineResidence.writer() : ShuffleExchangeExec.createShuffleWriteProcessor(metrics.written);
    dependency = new Dependency(records, partitions, writer);
    if (isResident) {
      Leases.add(dealers.context(), dependency.shuffleId(), own);
    }
  }

  public ShuffleDependency<Object, InternalRow, InternalRow> dependency() {
    return dependency;
  }

  /** A feed for each partition. */
  public RDD<Feed> read() {
    return feedsOf(new ShuffledRowRDD(dependency, metrics.read));
  }

  /** A feed for each of the shares that adaptive execution has chosen. */
  public RDD<Feed> read(ShufflePartitionSpec[] shares) {
    return feedsOf(new ShuffledRowRDD(dependency, metrics.read, shares));
  }

  private RDD<Feed> feedsOf(ShuffledRowRDD rows) {
    int id = dependency.shuffleId();
    int partitions = dependency.partitioner().numPartitions();
    if (isResident) {
      return PartitionRdd.ofFeeds(rows, (parent, split, context) ->
          task -> new ResidentBlocks(task, id, partitions, ((ShuffledRowRDDPartition) split).spec()));
    }
    return PartitionRdd.ofFeeds(rows, (parent, split, context) ->
        task -> MapOutput.blocksOf(Scala.javaIterator(parent.iterator(split, context))));
  }

  /**
   * Spark's writer for few partitions makes a file for each, and then copies them all into one. Records that are large
   * and few cost next to nothing to sort, so they go to its other writer, which writes them once.
   */
  private static final class Dependency extends ShuffleDependency<Object, InternalRow, InternalRow> {
    private static final long serialVersionUID = 1;
    private static final ClassTag<InternalRow> ROWS = ClassTag$.MODULE$.apply(InternalRow.class);

    Dependency(MapRdd records, int partitions, ShuffleWriteProcessor writer) {
      super(records, new HashPartitioner(partitions), new UnsafeRowSerializer(1, null), Option.empty(), Option.empty(),
          false, writer, ClassTag$.MODULE$.Int(), ROWS, ROWS);
    }

    @Override
    public ShuffleHandle shuffleHandle() {
      ShuffleHandle chosen = super.shuffleHandle();
      return chosen instanceof BypassMergeSortShuffleHandle ? new SerializedShuffleHandle<>(shuffleId(), this) : chosen;
    }
  }

  private static final class MapRdd extends PartitionRdd<Feed, Product2<Object, InternalRow>> {
    private static final long serialVersionUID = 1;

    private final boolean dependsOnOrder;

    @SuppressWarnings("unchecked") // A class has no type arguments.
    MapRdd(RDD<Feed> dealers, boolean dependsOnOrder, Compute<Feed, Iterator<Product2<Object, InternalRow>>> compute) {
      super(dealers, (Class<Product2<Object, InternalRow>>) (Class<?>) Product2.class, true, compute);
      this.dependsOnOrder = dependsOnOrder;
    }

    /** If a second attempt may deal its rows otherwise, Spark must run all of the next stage again too. */
    @Override
    public Enumeration.Value getOutputDeterministicLevel() {
      Enumeration.Value inherited = super.getOutputDeterministicLevel();
      return dependsOnOrder && inherited.equals(DeterministicLevel.UNORDERED()) ? DeterministicLevel.INDETERMINATE()
                                                                                : inherited;
    }
  }
}
