package dev.plinth.spark;

import java.io.IOException;
import java.net.URI;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FSInputStream;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RawLocalFileSystem;

/** The local files in the guise of HDFS, with a hook that runs before each read. */
public class RemoteFileSystem extends RawLocalFileSystem {
  interface Hook {
    void beforeRead() throws IOException;
  }

  static final AtomicInteger OPEN_STREAMS = new AtomicInteger();
  static volatile Hook hook = () -> {};

  @Override
  public URI getUri() {
    return URI.create(getScheme() + ":///");
  }

  @Override
  public String getScheme() {
    return "hdfs";
  }

  /** The same under a scheme that Plinth takes for an object store's. */
  public static final class Store extends RemoteFileSystem {
    @Override
    public String getScheme() {
      return "store";
    }
  }

  /** The local statuses load their permissions by a URI, which must be of the scheme {@code file:}. */
  @Override
  public FileStatus getFileStatus(Path path) throws IOException {
    FileStatus local = super.getFileStatus(path);
    return new FileStatus(
        local.getLen(), local.isDirectory(), 1, local.getBlockSize(), local.getModificationTime(), local.getPath());
  }

  @Override
  public FSDataInputStream open(Path path, int bufferSize) throws IOException {
    return new FSDataInputStream(new Connection(super.open(path, bufferSize)));
  }

  private static final class Connection extends FSInputStream {
    /** Short reads are allowed, and a network gives them. */
    private static final int MOST_BYTES = 1000;

    private final FSDataInputStream file;
    private boolean isClosed;

    Connection(FSDataInputStream file) {
      this.file = file;
      OPEN_STREAMS.incrementAndGet();
    }

    @Override
    public int read(byte[] bytes, int offset, int length) throws IOException {
      hook.beforeRead();
      return file.read(bytes, offset, Math.min(length, MOST_BYTES));
    }

    @Override
    public int read() throws IOException {
      return file.read();
    }

    @Override
    public void seek(long position) throws IOException {
      file.seek(position);
    }

    @Override
    public long getPos() throws IOException {
      return file.getPos();
    }

    @Override
    public boolean seekToNewSource(long position) {
      return false;
    }

    @Override
    public void close() throws IOException {
      if (!isClosed) {
        isClosed = true;
        OPEN_STREAMS.decrementAndGet();
        file.close();
      }
    }
  }
}
