package dev.plinth.spark.exec;

import dev.plinth.Batch;
import dev.plinth.Input;
import dev.plinth.spark.base.Scala;
import java.util.Iterator;
import java.util.List;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.types.DataType;

/**
 * One partition's rows for an input of a plan. An RDD of these has one in each partition, and opening it does the work.
 * It may be opened again, to start afresh on another device.
 */
public interface Feed {
  Input open(DeviceTask task);

  /** Opens one that is a fragment's, and so gives batches. */
  default Input.Rows batches(DeviceTask task) {
    return (Input.Rows) open(task);
  }

  /** One partition with the rows of all those of a fragment. */
  static RDD<Feed> gather(RDD<Feed> feeds) {
    RDD<Feed> one = feeds.getNumPartitions() == 0
        ? JavaSparkContext.fromSparkContext(feeds.context()).<Feed>parallelize(List.of(), 1).rdd()
        : feeds.toJavaRDD().coalesce(1).rdd();
    return PartitionRdd.ofFeeds(
        one, (parent, split, context) -> task -> inTurn(task, Scala.javaIterator(parent.iterator(split, context))));
  }

  /** In each partition, the rows of one fragment and then those of another. */
  static RDD<Feed> chain(RDD<Feed> first, RDD<Feed> second) {
    return first.toJavaRDD()
        .zip(second.toJavaRDD())
        .<Feed>map(pair -> task -> inTurn(task, List.of(pair._1(), pair._2()).iterator()))
        .rdd();
  }

  private static Input.Rows inTurn(DeviceTask task, Iterator<Feed> feeds) {
    return new Input.Rows() {
      private Input.Rows current = bytes -> null;

      @Override
      public Batch next(long bytes) {
        Batch batch;
        while ((batch = current.next(bytes)) == null && feeds.hasNext()) {
          current = feeds.next().batches(task);
        }
        return batch;
      }
    };
  }

  /** The rows, or the columnar batches, of one of Spark's own RDDs. */
  static <T> RDD<Feed> ofRows(RDD<T> rows, List<DataType> types) {
    return PartitionRdd.ofFeeds(rows, (parent, split, context) ->
        task -> new SparkRows(task, types, SparkRows.rowsOf(parent.iterator(split, context))));
  }
}
