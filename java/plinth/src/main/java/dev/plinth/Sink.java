package dev.plinth;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.file.Path;

/**
 * Where a {@link ParquetWriter} puts its file. A sink of your own is called only on the thread that is calling the
 * writer, and what it throws becomes the cause of an {@link InputOutputException}.
 */
public interface Sink {
  /**
   * A file, which holds what it held before until the commit, and the whole new file after it.
   *
   * <p>Symbolic links are followed, and a file that is replaced keeps its permissions. It may be one that is being
   * read. A device or a pipe, such as {@code /dev/null}, gets the bytes as they come.
   */
  static Sink of(Path path) {
    return new PathSink(path);
  }

  /** A stream, which is closed at the commit, or else with the writer. Error messages call it {@code name}. */
  static Sink of(OutputStream out, String name) {
    return new StreamSink(out, name);
  }

  /** What error messages call the file. */
  String name();

  /** Takes the file's next bytes: all that remain in the buffer. It has an array, and the sink may keep it. */
  void write(ByteBuffer bytes) throws IOException;

  /** Called once the sink has the whole file. If it is never called, the bytes so far are to be thrown away. */
  default void commit() throws IOException {}

  /** Called once, last: when the writer is closed, or if it cannot be made. */
  default void close() throws IOException {}
}
