package dev.plinth.spark.scan;

import dev.plinth.Source;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.StreamCapabilities;
import org.apache.hadoop.io.IOUtils;
import org.apache.spark.TaskContext;

/** A file of any Hadoop file system. A stream has one position, so each thread that reads has its own. */
final class HadoopSource implements Source, AutoCloseable {
  /** Small enough to stay in a core's cache between the two copies. */
  private static final int COPY_BYTES = 256 << 10;

  private static final ThreadLocal<byte[]> COPY = ThreadLocal.withInitial(() -> new byte[COPY_BYTES]);

  private final TaskContext task;
  private final Path path;
  private final FileSystem files;
  private final long length;
  private final Queue<FSDataInputStream> idle = new ConcurrentLinkedQueue<>();
  private long bytesRead;
  private long readNanos;

  HadoopSource(TaskContext task, Path path, Configuration hadoop) throws IOException {
    this.task = task;
    this.path = path;
    files = path.getFileSystem(hadoop);
    length = files.getFileStatus(path).getLen();
  }

  @Override
  public String name() {
    return path.toString();
  }

  @Override
  public long length() {
    return length;
  }

  @Override
  public void read(List<Request> requests) throws IOException {
    long start = System.nanoTime();
    long bytes = requests.stream().mapToLong(request -> request.buffer().remaining()).sum();
    ReadThreads.share(task, requests, bytes, this::fill);
    task.taskMetrics().inputMetrics().incBytesRead(bytes);
    bytesRead += bytes;
    readNanos += System.nanoTime() - start;
  }

  void addTo(ScanMetrics metrics) {
    metrics.addRead(bytesRead, readNanos);
  }

  private void fill(Request request) throws IOException {
    FSDataInputStream reused = idle.poll();
    FSDataInputStream in = reused == null ? files.open(path) : reused;
    try {
      in.seek(request.offset());
      boolean takesBuffers = in.hasCapability(StreamCapabilities.READBYTEBUFFER);
      for (ByteBuffer buffer = request.buffer(); buffer.hasRemaining(); ) {
        task.killTaskIfInterrupted();
        if ((takesBuffers ? in.read(buffer) : copy(in, buffer)) < 0) {
          throw new EOFException("the file ends before its " + length + " bytes");
        }
      }
    } finally {
      idle.add(in);
    }
  }

  private static int copy(FSDataInputStream in, ByteBuffer to) throws IOException {
    byte[] bytes = COPY.get();
    int count = in.read(bytes, 0, Math.min(bytes.length, to.remaining()));
    to.put(bytes, 0, Math.max(count, 0));
    return count;
  }

  @Override
  public void close() {
    for (FSDataInputStream in; (in = idle.poll()) != null; ) {
      IOUtils.closeStream(in);
    }
  }
}
