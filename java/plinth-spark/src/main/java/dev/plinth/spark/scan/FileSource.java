package dev.plinth.spark.scan;

import dev.plinth.Source;
import java.io.IOException;
import java.util.List;
import java.util.Set;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.util.functional.FutureIO;
import org.apache.spark.TaskContext;

/** A file's bytes for one task, and what reading them took. */
abstract class FileSource implements Source, AutoCloseable {
  /** A read of any other file system is taken to be a request to a store. */
  private static final Set<String> NEAR_SCHEMES = Set.of("file", "hdfs", "viewfs");

  final TaskContext task;
  private final String name;
  private final long length;
  private long bytesRead;
  private long readNanos;

  FileSource(TaskContext task, String name, long length) {
    this.task = task;
    this.name = name;
    this.length = length;
  }

  static FileSource of(Path path, Configuration hadoop, ReadAhead ahead) throws IOException {
    FileSystem files = path.getFileSystem(hadoop);
    FileStatus status = files.getFileStatus(path);
    if (NEAR_SCHEMES.contains(files.getUri().getScheme())) {
      return new HadoopSource(ahead.task, files, path, status.getLen());
    }
    return ahead.open(path.toString(), status.getLen(), (offset, bytes) -> {
      // The status spares a request, and pins the object's version. The policy keeps a request to its range.
      var opening = files.openFile(path)
          .withFileStatus(status)
          .opt("fs.option.openfile.read.policy", "random")
          .opt("fs.s3a.experimental.input.fadvise", "random");
      try (FSDataInputStream in = FutureIO.awaitFuture(opening.build())) {
        in.readFully(offset, bytes);
      }
    });
  }

  abstract void fill(List<Request> requests, long bytes) throws IOException;

  /** Whether a read takes long to start, so that it pays to {@link #expect} it. */
  boolean isRemote() {
    return false;
  }

  /** Says that some bytes will be asked for, after those that it has been told of. */
  void expect(long start, long end) {}

  @Override
  public String name() {
    return name;
  }

  @Override
  public long length() {
    return length;
  }

  @Override
  public void read(List<Request> requests) throws IOException {
    long start = System.nanoTime();
    long bytes = requests.stream().mapToLong(request -> request.buffer().remaining()).sum();
    fill(requests, bytes);
    task.taskMetrics().inputMetrics().incBytesRead(bytes);
    bytesRead += bytes;
    readNanos += System.nanoTime() - start;
  }

  void addTo(ScanMetrics metrics) {
    metrics.addRead(bytesRead, readNanos);
  }

  @Override
  public void close() {}
}
