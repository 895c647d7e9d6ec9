package dev.plinth.spark.plan;

import static java.util.stream.Collectors.toList;

import dev.plinth.spark.base.Declined;
import dev.plinth.spark.base.Scala;
import dev.plinth.spark.base.Shims;
import dev.plinth.spark.exec.SparkRows;
import dev.plinth.spark.expr.SparkTypes;
import dev.plinth.spark.shuffle.Shuffle;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.BoundReference;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.SortOrder;
import org.apache.spark.sql.catalyst.expressions.codegen.LazilyGeneratedOrdering;
import org.apache.spark.sql.catalyst.plans.physical.HashPartitioning;
import org.apache.spark.sql.catalyst.plans.physical.Partitioning;
import org.apache.spark.sql.catalyst.plans.physical.RangePartitioning;
import org.apache.spark.sql.catalyst.plans.physical.RoundRobinPartitioning;
import org.apache.spark.sql.catalyst.plans.physical.SinglePartition$;
import org.apache.spark.sql.execution.exchange.ENSURE_REQUIREMENTS$;
import org.apache.spark.sql.execution.exchange.ShuffleExchangeExec;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;

/** Translates a partitioning into the exchange that ends a map task's fragment, which deals its rows into a stash. */
final class Dealing {
  /** Up to this many bytes are sorted sooner by one task than they are sampled. */
  private static final long SMALL_BYTES = 128 << 20;
  private static final int MOST_SAMPLED_ROWS = 1 << 16;

  private final ShuffleExchangeExec exchange;
  private final List<Attribute> columns;
  /** For a partitioning by range. */
  private final List<InternalRow> bounds = new ArrayList<>();

  Dealing(ShuffleExchangeExec exchange) {
    this.exchange = exchange;
    columns = Scala.list(exchange.output());
  }

  /** Ends a fragment by stashing some columns in one partition. */
  static void intoOne(Fragment to, List<Attribute> columns) throws Declined {
    to.arrange(columns, List.of());
    stash(to, columns, to.branch(), Map.of("round_robin", 1));
  }

  Set<String> tryOut() throws Declined {
    return Fragment.tryOut(columns, this::addTo);
  }

  /** For a partitioning by range, this first runs a job to sample the keys. */
  Shuffle start(Shuffle.Metrics metrics, SQLConf conf) {
    Partitioning by = exchange.outputPartitioning();
    if (by instanceof RangePartitioning && by.numPartitions() > 1 && !isSmall(conf)) {
      chooseBounds((RangePartitioning) by, conf);
    }
    int count = by instanceof RangePartitioning ? bounds.size() + 1 : by.numPartitions();
    return new Shuffle(
        Fragment.run(this::addTo, metrics.own), count, takesTurns() && !conf.sortBeforeRepartition(), metrics, conf);
  }

  private boolean takesTurns() {
    return exchange.outputPartitioning() instanceof RoundRobinPartitioning
        && exchange.outputPartitioning().numPartitions() > 1;
  }

  private void addTo(Fragment to) throws Declined {
    Partitioning by = exchange.outputPartitioning();
    if (!(by instanceof RoundRobinPartitioning) && !(by instanceof Expression && !((Expression) by).deterministic())) {
      to.allowJoinedSplits();
    }
    to.use(columns);
    to.take(exchange.child());
    if (by instanceof HashPartitioning) {
      var keys = to.arrange(columns, Scala.list(((HashPartitioning) by).expressions())).stream().map(to::column);
      stash(to, columns, to.branch(),
          Map.of("hash", Map.of("keys", keys.collect(toList()), "count", by.numPartitions())));
    } else if (by instanceof RangePartitioning) {
      addRange(to, Scala.list(((RangePartitioning) by).ordering()));
    } else if (by instanceof RoundRobinPartitioning || by == SinglePartition$.MODULE$) {
      // A second attempt must deal each row to the same partition, in whatever order they come.
      if (takesTurns() && exchange.conf().sortBeforeRepartition() && !columns.isEmpty()) {
        Sorts.add(to, columns.stream().map(Sorts::ascending).collect(toList()), columns, Map.of());
      }
      to.arrange(columns, List.of());
      stash(to, columns, to.branch(), Map.of("round_robin", by.numPartitions()));
    } else {
      throw new Declined(by + " is not supported");
    }
  }

  private void addRange(Fragment to, List<SortOrder> order) throws Declined {
    List<Object> keys = Sorts.keys(to, order, to.arrange(columns, Sorts.valuesOf(order)));
    Fragment.Branch rows = to.branch();
    List<DataType> types = SparkTypes.typesOf(order);
    List<InternalRow> chosen = bounds;
    to.source(types.stream().map(type -> Shims.attribute("bound", type)).collect(toList()),
        (task, inputs) -> new SparkRows(task, types, chosen.iterator()));
    to.combineFeeds(rows, false);
    stash(to, columns, rows, Map.of("range", Map.of("keys", keys, "bounds", to.branch().operator)));
  }

  private static void stash(Fragment to, List<Attribute> columns, Fragment.Branch rows, Object rule) {
    to.add("exchange", Map.of("input", rows.operator, "kept", columns.size(), "by", rule));
    to.addSource((task, inputs) -> task.output());
  }

  /** Adaptive execution may choose the partitions of a sort, and knows the size of the stages that it reads. */
  private boolean isSmall(SQLConf conf) {
    return exchange.shuffleOrigin() == ENSURE_REQUIREMENTS$.MODULE$
        && conf.coalesceShufflePartitionsEnabled()
        && Sizes.ofStages(exchange.child()).orElse(Long.MAX_VALUE) <= SMALL_BYTES;
  }

  /** Cuts a weighted sample of the keys into equal shares. */
  private void chooseBounds(RangePartitioning by, SQLConf conf) {
    List<SortOrder> order = Scala.list(by.ordering());
    List<InternalRow> sample = sample(
        order, Math.min(MOST_SAMPLED_ROWS, (long) by.numPartitions() * conf.rangeExchangeSampleSizePerPartition()));
    List<SortOrder> byPlace = new ArrayList<>();
    for (SortOrder key : order) {
      var column = new BoundReference(byPlace.size(), key.dataType(), true);
      byPlace.add(new SortOrder(column, key.direction(), key.nullOrdering(), Scala.seq(List.of())));
    }
    var ordering = new LazilyGeneratedOrdering(Scala.seq(byPlace));
    sample.sort(ordering);
    double share = sample.stream().mapToLong(row -> row.getLong(order.size())).sum() / (double) by.numPartitions();
    long weight = 0;
    for (InternalRow row : sample) {
      weight += row.getLong(order.size());
      boolean isNew = bounds.isEmpty() || ordering.compare(row, bounds.get(bounds.size() - 1)) > 0;
      if (isNew && weight >= share * (bounds.size() + 1) && bounds.size() + 1 < by.numPartitions()) {
        bounds.add(row);
      }
    }
  }

  /** Each row has the keys, and then its weight: how many rows it stands for. */
  private List<InternalRow> sample(List<SortOrder> order, long wanted) {
    List<DataType> types = SparkTypes.typesOf(order);
    types.add(DataTypes.LongType);
    Fragment.Steps keys = to -> {
      to.allowJoinedSplits();
      to.use(order);
      to.take(exchange.child());
      to.arrange(List.of(), Sorts.valuesOf(order));
      to.add("sample", Map.of("count", Math.max(16, 3 * wanted / to.tasks())));
    };
    return new ArrayList<>(Fragment.download(types, keys, null).rows().toJavaRDD().map(InternalRow::copy).collect());
  }
}
