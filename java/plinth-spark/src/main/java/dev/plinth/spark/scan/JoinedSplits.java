package dev.plinth.spark.scan;

import static java.util.stream.Collectors.toList;

import dev.plinth.spark.base.Scala;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.spark.Partition;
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

  /** Equal shares of the bytes, in whole waves of tasks. */
  @Override
  public Partition[] getPartitions() {
    var splits =
        Stream.of(files.partitions()).flatMap(each -> Stream.of(((FilePartition) each).files())).collect(toList());
    long total = splits.stream().mapToLong(PartitionedFile::length).sum();
    long wave = context().defaultParallelism();
    long tasks = wave * (1 + total / wave / TASK_BYTES);
    if (files.getNumPartitions() <= tasks) {
      return files.partitions();
    }
    Map<Long, List<PartitionedFile>> shares = new TreeMap<>();
    long before = 0;
    for (PartitionedFile split : splits) {
      shares.computeIfAbsent((before + split.length() / 2) / (total / tasks + 1), task -> new ArrayList<>()).add(split);
      before += split.length();
    }
    List<Partition> partitions = new ArrayList<>();
    shares.values().forEach(
        own -> partitions.add(new FilePartition(partitions.size(), own.toArray(PartitionedFile[] ::new))));
    return partitions.toArray(Partition[]::new);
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
