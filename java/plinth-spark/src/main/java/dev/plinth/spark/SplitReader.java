package dev.plinth.spark;

import dev.plinth.Batch;
import dev.plinth.BatchReader;
import dev.plinth.Expr;
import dev.plinth.ParquetFile;
import dev.plinth.ReadMetrics;
import dev.plinth.Scan;
import dev.plinth.Split;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.execution.datasources.PartitionedFile;
import org.apache.spark.sql.execution.metric.SQLMetric;

/** Reads some of a task's splits to its device, with the values that Spark would read. A batch may span several. */
final class SplitReader implements AutoCloseable {
  private final DeviceTask task;
  private final List<HadoopSource> sources = new ArrayList<>();
  private final List<ParquetFile> files = new ArrayList<>();
  private boolean mayBeJulian;
  private BatchReader reader;
  private boolean isClosed;

  private SplitReader(DeviceTask task) {
    this.task = task;
    ReadThreads.enter();
  }

  /**
   * Reads the footers, which needs no turn on the device.
   *
   * @param prune a condition by which rows may be skipped. Rows that fail it may still be given.
   */
  static SplitReader open(DeviceTask task, ReadSpec spec, List<PartitionedFile> splits, Optional<Expr> prune)
      throws Declined {
    SplitReader opening = new SplitReader(task);
    try {
      opening.start(spec, splits, prune);
      return opening;
    } catch (IOException failure) {
      throw task.declined(failure);
    } finally {
      if (opening.reader == null) {
        opening.close();
      }
    }
  }

  private void start(ReadSpec spec, List<PartitionedFile> splits, Optional<Expr> prune) throws Declined, IOException {
    Scan.Builder scan = Scan.builder().schema(spec.schema(), spec.match());
    for (PartitionedFile split : splits) {
      task.context().killTaskIfInterrupted();
      HadoopSource source = new HadoopSource(task, split.toPath(), spec.hadoop());
      sources.add(source);
      ParquetFile file = ParquetFile.open(source);
      files.add(file);
      FileCheck.check(spec, file, source.name());
      mayBeJulian |= Calendars.mayDiffer(spec, file);
      scan.add(file, Split.bytes(split.start(), split.length()));
    }
    // Statistics are in the file's calendar, and an ancient value must be seen to be declined.
    if (spec.prunes() && !mayBeJulian) {
      prune.ifPresent(scan::prune);
    }
    reader = task.stream().read(scan.batchBytes(task.batchBytes()).checkCrcs(spec.checksCrcs()).build());
  }

  /** A batch for the caller to close, or null after the last. The task must have a turn. */
  Batch next() throws Declined {
    Batch batch = reader.next();
    if (batch != null && mayBeJulian) {
      try {
        Calendars.declineAncient(task.stream(), batch);
      } catch (Declined | RuntimeException failure) {
        batch.close();
        throw failure;
      }
    }
    return batch;
  }

  @Override
  public void close() {
    if (isClosed) {
      return;
    }
    isClosed = true;
    if (reader != null) {
      count(reader.metrics());
      reader.close();
    }
    files.forEach(ParquetFile::close);
    sources.forEach(HadoopSource::close);
    ReadThreads.leave();
  }

  private void count(ReadMetrics read) {
    task.metrics().scannedRows().add(read.rows());
    task.metrics().rowGroupsSkipped().add(read.rowGroupsSkippedByStatistics());
    task.metrics().rowGroupsSkipped().add(read.rowGroupsSkippedByBloomFilter());
    task.metrics().rowGroupsSkipped().add(read.rowGroupsSkippedByDictionary());
    SQLMetric peak = task.metrics().peakMemory();
    peak.set(Math.max(peak.value(), read.peakBytes()));
  }
}
