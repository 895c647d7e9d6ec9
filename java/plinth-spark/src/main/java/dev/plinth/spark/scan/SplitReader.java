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
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/** Reads some splits to a task's device, with the values that Spark would read. A batch may span several. */
final class SplitReader implements AutoCloseable {
  private final DeviceTask task;
  private final ReadSpec spec;
  private final Scan.Builder scan = Scan.builder();
  private final ReadAhead ahead;
  private final List<FileSource> sources = new ArrayList<>();
  private final List<ParquetFile> files = new ArrayList<>();
  /** By the number of a part in the scan. Several splits of a file share one source. */
  private final List<FileSource> sourceOfPart = new ArrayList<>();
  /** The path of the last file, or null if it was declined. Splits of one file follow each other. */
  private String lastPath;

  /** Null before the first file. */
  private Calendars calendars;
  private BatchReader reader;
  private long rowsCounted;

  SplitReader(DeviceTask task, ReadSpec spec) {
    this.task = task;
    this.spec = spec;
    ahead = new ReadAhead(task);
    ReadThreads.enter();
  }

  /** Reads a file's footer, unless it just has. If that throws, the reader goes on without the file. */
  void add(DataSplit split, Split rows) throws Declined, IOException {
    task.checkOpen();
    if (!split.path.equals(lastPath)) {
      FileSource source = split.open(ahead);
      lastPath = null;
      sources.add(source);
      ParquetFile opened = ParquetFile.open(source);
      files.add(opened);
      FileCheck.check(spec, opened, source.name());
      Calendars own = Calendars.of(spec, opened);
      calendars = calendars == null ? own : calendars.with(own);
      lastPath = split.path;
    }
    ParquetFile file = files.get(files.size() - 1);
    BitSet deleted = split.deleted(file);
    if (deleted.isEmpty()) {
      scan.add(file, rows);
    } else {
      scan.addWithout(file, rows, deleted);
    }
    sourceOfPart.add(sources.get(sources.size() - 1));
  }

  /** @param skipping adds the conditions by which rows may be skipped */
  void start(long batchBytes, Consumer<Scan.Builder> skipping) throws Declined {
    // The reader would compare values that are still in the file's calendar.
    if (spec.prunes && (calendars == null || calendars.areGregorian())) {
      skipping.accept(scan);
    }
    spec.ignoredEvidence().forEach(scan::ignore);
    boolean isRemote = sources.stream().anyMatch(FileSource::isRemote);
    scan.schema(spec.schema(), spec.match()).checkCrcs(spec.checksCrcs()).remote(isRemote);
    long setting = task.devices().settings().batchBytes.orElse(Long.MAX_VALUE);
    reader = task.stream().read(scan.batchBytes(Math.max(1, Math.min(batchBytes, setting))).build());
    if (isRemote) {
      reader.plannedReads().forEach(read -> sourceOfPart.get(read.part()).expect(read.start(), read.end()));
    }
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
    sources.forEach(FileSource::close);
    ahead.close();
    ReadThreads.leave();
  }
}
