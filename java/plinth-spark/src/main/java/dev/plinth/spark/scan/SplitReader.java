package dev.plinth.spark.scan;

import dev.plinth.Batch;
import dev.plinth.BatchReader;
import dev.plinth.ParquetFile;
import dev.plinth.ReadMetrics;
import dev.plinth.Scan;
import dev.plinth.Split;
import dev.plinth.spark.base.Declined;
import dev.plinth.spark.exec.DeviceTask;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.apache.spark.paths.SparkPath;
import org.apache.spark.sql.execution.datasources.PartitionedFile;

/** Reads some splits to a task's device, with the values that Spark would read. A batch may span several. */
final class SplitReader implements AutoCloseable {
  private final DeviceTask task;
  private final ReadSpec spec;
  private final Scan.Builder scan = Scan.builder();
  private final List<HadoopSource> sources = new ArrayList<>();
  private final List<ParquetFile> files = new ArrayList<>();
  /** That of the last file, if it was sound. Splits of one file follow each other. */
  private SparkPath lastPath;

  /** Null before the first file. */
  private Calendars calendars;
  private BatchReader reader;
  private long rowsCounted;

  SplitReader(DeviceTask task, ReadSpec spec) {
    this.task = task;
    this.spec = spec;
    ReadThreads.enter();
  }

  /** Reads a file's footer, unless it just has. If that throws, the reader goes on without the file. */
  void add(PartitionedFile file, Split rows) throws Declined, IOException {
    task.checkOpen();
    if (!file.filePath().equals(lastPath)) {
      HadoopSource source = new HadoopSource(task.context(), file.toPath(), spec.hadoop());
      sources.add(source);
      ParquetFile opened = ParquetFile.open(source);
      files.add(opened);
      lastPath = null;
      FileCheck.check(spec, opened, source.name());
      Calendars own = Calendars.of(spec, opened);
      calendars = calendars == null ? own : calendars.with(own);
      lastPath = file.filePath();
    }
    scan.add(files.get(files.size() - 1), rows);
  }

  /** @param skipping adds the conditions by which rows may be skipped */
  void start(long batchBytes, Consumer<Scan.Builder> skipping) throws Declined {
    // The reader would compare values that are still in the file's calendar.
    if (spec.prunes && (calendars == null || calendars.areGregorian())) {
      skipping.accept(scan);
    }
    spec.ignoredEvidence().forEach(scan::ignore);
    scan.schema(spec.schema(), spec.match()).checkCrcs(spec.checksCrcs());
    long setting = task.devices().settings().batchBytes.orElse(Long.MAX_VALUE);
    reader = task.stream().read(scan.batchBytes(Math.max(1, Math.min(batchBytes, setting))).build());
  }

  Optional<BatchReader.Position> position() {
    return reader.position();
  }

  /** A batch for the caller to close, or null after the last. It is given only if {@code check} does not throw. */
  Batch next(Consumer<Batch> check) throws Declined {
    try (Batch read = reader.next(); Batch batch = read == null ? null : calendars.rebased(task.stream(), read)) {
      if (batch == null) {
        return null;
      }
      check.accept(batch);
      return batch.retain();
    }
  }

  /** Adds the rows that it has read since the last call to the task's input, as Spark's reader would have. */
  void countRecords() {
    ReadMetrics read = reader.metrics();
    long rows = read.rows() + read.rowsFilteredOut();
    task.context().taskMetrics().inputMetrics().incRecordsRead(rows - rowsCounted);
    rowsCounted = rows;
  }

  void addTo(ScanMetrics metrics) {
    sources.forEach(source -> source.addTo(metrics));
    if (reader != null) {
      metrics.add(reader.metrics());
    }
  }

  @Override
  public void close() {
    if (reader != null) {
      reader.close();
    }
    files.forEach(ParquetFile::close);
    sources.forEach(HadoopSource::close);
    ReadThreads.leave();
  }
}
