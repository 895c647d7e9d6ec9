package dev.plinth.spark.exec;

import static java.util.stream.Collectors.toList;

import dev.plinth.Batch;
import dev.plinth.BloomFilter;
import dev.plinth.Column;
import dev.plinth.Input;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.expressions.aggregate.BloomFilterAggregate;
import org.apache.spark.sql.types.DataTypes;

/** Spark's runtime Bloom filters, which are filled and probed on the device. Spark's own code merges their bytes. */
public final class Blooms {
  private Blooms() {}

  /** What gives whether each of some longs may be in a filter. */
  public static Program.Source probe(byte[] bytes) {
    return (task, inputs) -> {
      BloomFilter filter = open(task, bytes);
      return (Input.Function) items -> {
        try (Column found = filter.mightContain(task.stream(), items.column(0))) {
          return Batch.of(List.of("found"), List.of(found));
        }
      };
    };
  }

  /** For each partition of a fragment of longs, a row with the bytes of each column's filter. */
  public static RDD<Feed> fill(RDD<Feed> items, List<BloomFilterAggregate> aggregates) {
    return oneRowOf(items, (task, batches) -> {
      List<BloomFilter> filters = new ArrayList<>();
      aggregates.forEach(each -> filters.add(open(task, each.serialize(each.createAggregationBuffer()))));
      forEach(batches, batch -> {
        for (int at = 0; at < filters.size(); at++) {
          filters.get(at).add(task.stream(), batch.column(at));
        }
      });
      return filters.stream().map(filter -> filter.toBytes(task.stream())).toArray();
    });
  }

  /** For each partition of a fragment of such bytes, a row with Spark's results. */
  public static RDD<Feed> merge(RDD<Feed> filters, List<BloomFilterAggregate> aggregates) {
    return oneRowOf(filters, (task, batches) -> {
      var merged = aggregates.stream().map(BloomFilterAggregate::createAggregationBuffer).collect(toList());
      try (Downloads downloads = new Downloads(task, Collections.nCopies(merged.size(), DataTypes.BinaryType))) {
        forEach(batches, batch -> {
          downloads.load(batch);
          downloads.nextWindow(Integer.MAX_VALUE).rowIterator().forEachRemaining(row -> {
            for (int at = 0; at < merged.size(); at++) {
              aggregates.get(at).merge(merged.get(at), aggregates.get(at).deserialize(row.getBinary(at)));
            }
          });
        });
      }
      return IntStream.range(0, merged.size()).mapToObj(at -> aggregates.get(at).eval(merged.get(at))).toArray();
    });
  }

  private static BloomFilter open(DeviceTask task, byte[] bytes) {
    BloomFilter filter = task.stream().readBloomFilter(bytes);
    task.onClose(filter::close);
    return filter;
  }

  private interface Fold extends Serializable {
    Object[] apply(DeviceTask task, Input.Rows batches);
  }

  private static RDD<Feed> oneRowOf(RDD<Feed> feeds, Fold fold) {
    return PartitionRdd.ofFeeds(feeds, (parent, split, context) -> task -> {
      InternalRow row = new GenericInternalRow(fold.apply(task, parent.iterator(split, context).next().batches(task)));
      return new SparkRows(task, Collections.nCopies(row.numFields(), DataTypes.BinaryType), List.of(row).iterator());
    });
  }

  private static void forEach(Input.Rows batches, Consumer<Batch> use) {
    for (Batch next; (next = batches.next(Downloads.BATCH_BYTES)) != null; ) {
      try (Batch batch = next) {
        use.accept(batch);
      }
    }
  }
}
