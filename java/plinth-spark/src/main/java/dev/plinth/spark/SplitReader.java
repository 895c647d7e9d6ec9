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
  private final boolean isExact;
  private final long batchBytes;
  private boolean mayBeJulian;
  private boolean isFiltered;
  private BatchReader reader;
  private boolean isClosed;

  private SplitReader(DeviceTask task, boolean isExact, long mostBatchBytes) {
    this.task = task;
    this.isExact = isExact;
    batchBytes = Math.min(task.batchBytes(), mostBatchBytes);
    ReadThreads.enter();
  }

  /**
   * Reads the footers, which needs no turn on the device.
   *
   * @param prune a condition by which rows may be skipped. Rows that fail it may still be given.
   */
  static SplitReader open(DeviceTask task, ReadSpec spec, List<PartitionedFile> splits, Optional<Expr> prune)
      throws Declined {
    return new SplitReader(task, false, Long.MAX_VALUE).started(spec, splits, prune);
  }

  /** The same, but it gives exactly the rows that pass, or else all. {@link #isFiltered} says which. */
  static SplitReader openFiltered(
      DeviceTask task, ReadSpec spec, PartitionedFile split, Optional<Expr> filter, long mostBatchBytes)
      throws Declined {
    return new SplitReader(task, true, mostBatchBytes).started(spec, List.of(split), filter);
  }

  private SplitReader started(ReadSpec spec, List<PartitionedFile> splits, Optional<Expr> condition) throws Declined {
    try {
      start(spec, splits, condition);
      return this;
    } catch (IOException failure) {
      throw task.declined(failure);
    } finally {
      if (reader == null) {
        close();
      }
    }
  }

  private void start(ReadSpec spec, List<PartitionedFile> splits, Optional<Expr> condition)
      throws Declined, IOException {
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
      condition.ifPresent(isExact ? scan::filter : scan::prune);
      isFiltered = isExact && condition.isPresent();
    }
    spec.ignoredEvidence().forEach(scan::ignore);
    reader = task.stream().read(scan.batchBytes(batchBytes).checkCrcs(spec.checksCrcs()).build());
  }

  boolean isFiltered() {
    return isFiltered;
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
    // Spark counts the rows that it is given, and its own reader would have given these too.
    task.context().taskMetrics().inputMetrics().incRecordsRead(read.rowsFilteredOut());
    task.metrics().scannedRows().add(read.rows());
    task.metrics().rowGroupsSkipped().add(read.rowGroupsSkippedByStatistics());
    task.metrics().rowGroupsSkipped().add(read.rowGroupsSkippedByBloomFilter());
    task.metrics().rowGroupsSkipped().add(read.rowGroupsSkippedByDictionary());
    SQLMetric peak = task.metrics().peakMemory();
    peak.set(Math.max(peak.value(), read.peakBytes()));
  }
}
