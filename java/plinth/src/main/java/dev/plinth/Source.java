package dev.plinth;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;

/**
 * Where a Parquet file's bytes are. Implement it to read from anywhere else than the {@code of} methods can, such as an
 * object store. Plinth never closes a source.
 */
public interface Source {
  /** A file of the default file system. */
  static Source of(Path path) {
    return NativeSource.path(path);
  }

  /** A whole file in host memory. Error messages call it {@code name}. */
  static Source of(HostBuffer bytes, String name) {
    return NativeSource.host(bytes, name);
  }

  /** A whole file in device memory, at any address. Error messages call it {@code name}. */
  static Source of(DeviceBuffer bytes, String name) {
    return NativeSource.device(bytes, name);
  }

  /** What error messages call the file. */
  String name();

  /** The number of bytes in the file. */
  long length() throws IOException;

  /**
   * Fills every request's buffer until it has nothing remaining, and may share the requests among its own threads.
   *
   * <p>It runs only on a thread that is in {@link ParquetFile#open} or is asking a reader for a batch. Whatever it
   * throws ends that call, as the cause of an {@link InputOutputException}.
   */
  void read(List<Request> requests) throws IOException;

  /** Some bytes of the file, and where to put them. */
  final class Request {
    private final long offset;
    private final ByteBuffer buffer;

    Request(long offset, ByteBuffer buffer) {
      this.offset = offset;
      this.buffer = buffer;
    }

    /** Where the bytes start in the file. */
    public long offset() {
      return offset;
    }

    /**
     * Room for exactly those bytes, from position 0. It is direct and pinned where they are on their way to a GPU, and
     * otherwise on the heap.
     *
     * <p>It is the source's only during the call, after which it has nothing remaining. A later use cannot crash the
     * JVM, but a write that is forced into it may land in other pinned memory.
     */
    public ByteBuffer buffer() {
      return buffer;
    }

    @Override
    public String toString() {
      return buffer.capacity() + " bytes at " + offset;
    }
  }
}
