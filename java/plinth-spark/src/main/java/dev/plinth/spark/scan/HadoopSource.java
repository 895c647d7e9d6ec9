package dev.plinth.spark.scan;

import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.StreamCapabilities;
import org.apache.hadoop.io.IOUtils;
import org.apache.spark.TaskContext;

/**
 * A file on a disk or in HDFS, read straight into the reader's buffers. A stream has one position, so each thread that
 * reads has its own.
 */
final class HadoopSource extends FileSource {
  /** Small enough to stay in a core's cache between the two copies. */
  private static final int COPY_BYTES = 256 << 10;

  private static final ThreadLocal<byte[]> COPY = ThreadLocal.withInitial(() -> new byte[COPY_BYTES]);

  private final FileSystem files;
  private final Path path;
  private final Queue<FSDataInputStream> idle = new ConcurrentLinkedQueue<>();

  HadoopSource(TaskContext task, FileSystem files, Path path, long length) {
    super(task, path.toString(), length);
    this.files = files;
    this.path = path;
  }

  @Override
  void fill(List<Request> requests, long bytes) throws IOException {
    ReadThreads.share(task, requests, bytes, this::fill);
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
          throw new EOFException("the file ends before its " + length() + " bytes");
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
