package dev.plinth.spark;

import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.Serializable;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.execution.datasources.PartitionedFile;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import scala.Function1;
import scala.collection.Iterator;

/** Opens a task's splits, and holds what they share. Spark gives each task a copy of its own. */
final class ScanTask implements Function1<PartitionedFile, Iterator<InternalRow>>, Serializable {
  private static final long serialVersionUID = 1;
  private static final Logger LOG = LoggerFactory.getLogger(ScanTask.class);

  /**
   * @param bySpark Spark's own reader
   * @param unfiltered the same, but it skips no row
   */
  record Job(
      boolean prefersPlinth,
      ReadSpec spec,
      ScanFilter filter,
      ScanOutput output,
      Metrics metrics,
      Function1<PartitionedFile, Iterator<InternalRow>> bySpark,
      Function1<PartitionedFile, Iterator<InternalRow>> unfiltered)
      implements Serializable {}

  private final Job job;
  private transient TaskContext context;
  private transient DeviceTask preferred;
  private transient DeviceTask cpu;
  private transient boolean hasFallenBack;

  ScanTask(Job job) {
    this.job = job;
  }

  /** A task makes its copy on its own thread. The thread that asks for the rows may know nothing of the task. */
  private void readObject(ObjectInputStream in) throws IOException, ClassNotFoundException {
    in.defaultReadObject();
    context = TaskContext.get();
  }

  TaskContext context() {
    return context;
  }

  Job job() {
    return job;
  }

  /** Spark's own readers pass batches off as rows in the same way. */
  @Override
  @SuppressWarnings("unchecked")
  public Iterator<InternalRow> apply(PartitionedFile split) {
    return (Iterator<InternalRow>) (Iterator<?>) new SplitIterator(this, split);
  }

  DeviceTask onPreferredDevice() throws Declined {
    if (preferred == null) {
      preferred = DeviceTask.start(context, job.metrics());
      job.metrics().tasks().add(1);
    }
    return preferred;
  }

  DeviceTask onCpu() throws Declined {
    if (cpu == null) {
      cpu = DeviceTask.startOnCpu(context, job.metrics());
    }
    return cpu;
  }

  void noteFallback(PartitionedFile split, Declined why) {
    job.metrics().fallbacks().add(hasFallenBack ? 0 : 1);
    hasFallenBack = true;
    LOG.info("The scan of {} falls back to Spark: {}", split.toPath(), why.getMessage());
  }
}
