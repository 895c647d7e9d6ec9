package dev.plinth;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.Objects;

/** A sink over a stream. Many streams store their bytes only as they close, so that is part of the commit. */
final class StreamSink implements Sink {
  private final OutputStream out;
  private final String name;
  private boolean closed;

  StreamSink(OutputStream out, String name) {
    this.out = Objects.requireNonNull(out, "out");
    this.name = Objects.requireNonNull(name, "name");
  }

  @Override
  public String name() {
    return name;
  }

  @Override
  public void write(ByteBuffer bytes) throws IOException {
    out.write(bytes.array(), bytes.arrayOffset() + bytes.position(), bytes.remaining());
    bytes.position(bytes.limit());
  }

  @Override
  public void commit() throws IOException {
    out.flush();
    close();
  }

  @Override
  public void close() throws IOException {
    if (!closed) {
      closed = true;
      out.close();
    }
  }

  @Override
  public String toString() {
    return name;
  }
}
