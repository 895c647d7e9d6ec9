package dev.plinth.spark.exec;

import dev.plinth.Input;
import java.util.List;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.types.DataType;

/**
 * One partition's rows for an input of a plan. An RDD of these has one in each partition, and opening it does the work.
 * It may be opened again, to start afresh on another device.
 */
public interface Feed {
  Input.Rows open(DeviceTask task);

  /** The rows, or the columnar batches, of one of Spark's own RDDs. */
  static <T> RDD<Feed> ofRows(RDD<T> rows, List<DataType> types) {
    return PartitionRdd.ofFeeds(rows, (parent, split, context) ->
        task -> new SparkRows(task, types, SparkRows.rowsOf(parent.iterator(split, context))));
  }
}
