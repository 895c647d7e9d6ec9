package dev.plinth.spark.scan;

import static java.util.stream.Collectors.toList;

import dev.plinth.spark.base.Scala;
import dev.plinth.spark.base.Waves;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.spark.Partition;
import org.apache.spark.SparkContext;
import org.apache.spark.TaskContext;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.execution.datasources.FilePartition;
import org.apache.spark.sql.execution.datasources.PartitionedFile;

/** A scan with fewer, larger tasks. Spark's splits suit one core, and a GPU would spend its time starting them. */
final class JoinedSplits extends RDD<InternalRow> {
  private static final long serialVersionUID = 1;
  /** The most of the files that a task aims to have. */
  private static final long TASK_BYTES = 2L << 30;

  private final RDD<InternalRow> files;

  JoinedSplits(RDD<InternalRow> files) {
    super(files.context(), Scala.seq(List.of()), files.elementClassTag());
    this.files = files;
  }

  /** Equal shares of some splits' bytes, in whole waves of tasks, if those are fewer than there {@code were}. */
  static <T> Optional<List<List<T>>> share(List<T> splits, ToLongFunction<T> bytesOf, int were, SparkContext spark) {
    long[] bytes = splits.stream().mapToLong(bytesOf).toArray();
    long tasks = Waves.tasksFor(LongStream.of(bytes).sum(), spark.defaultParallelism(), TASK_BYTES);
    if (were <= tasks) {
      return Optional.empty();
    }
    int[] starts = Waves.cut(bytes, tasks);
    List<List<T>> shares = new ArrayList<>();
    for (int task = 1; task < starts.length; task++) {
      // A view of a list cannot be serialised.
      shares.add(new ArrayList<>(splits.subList(starts[task - 1], starts[task])));
    }
    return Optional.of(shares);
  }

  @Override
  public Partition[] getPartitions() {
    var splits =
        Stream.of(files.partitions()).flatMap(each -> Stream.of(((FilePartition) each).files())).collect(toList());
    return share(splits, PartitionedFile::length, files.getNumPartitions(), context())
        .map(shares -> IntStream.range(0, shares.size())
            .mapToObj(index -> new FilePartition(index, shares.get(index).toArray(PartitionedFile[]::new)))
            .toArray(Partition[]::new))
        .orElseGet(files::partitions);
  }

  @Override
  public scala.collection.immutable.List<String> getPreferredLocations(Partition split) {
    return files.getPreferredLocations(split).toList();
  }

  @Override
  public scala.collection.Iterator<InternalRow> compute(Partition split, TaskContext context) {
    return files.compute(split, context);
  }
}
