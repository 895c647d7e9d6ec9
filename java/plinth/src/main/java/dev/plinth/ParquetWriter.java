package dev.plinth;

import java.io.IOException;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Writes batches as one Parquet file. {@link DeviceStream#write} makes one.
 *
 * <p>After an {@link OutOfMemoryException}, or a batch that does not match the schema, the writer has the rows that it
 * had, and the call may be tried again. Any other exception aborts the file and frees its memory, and later calls
 * repeat it.
 */
public final class ParquetWriter implements AutoCloseable {
  private final Handle handle;
  private final Sink sink;
  private final AtomicBoolean closed = new AtomicBoolean();
  /** Held while the sink may be called. */
  private final Object sinkLock = new Object();

  ParquetWriter(Handle stream, Sink sink, Schema schema, WriteOptions options) {
    this.sink = Objects.requireNonNull(sink, "sink");
    try {
      handle = new Handle(open(stream, sink, schema, options), ParquetWriter.class);
    } catch (RuntimeException | Error failure) {
      try {
        sink.close();
      } catch (IOException | RuntimeException second) {
        failure.addSuppressed(second);
      }
      throw failure;
    }
  }

  private static long open(Handle stream, Sink sink, Schema schema, WriteOptions options) {
    boolean isPath = sink instanceof PathSink;
    WireWriter place = isPath ? new WireWriter().bytes(((PathSink) sink).path) : new WireWriter().text(sink.name());
    Callback send = isPath ? null : new Callback(request -> send(sink, request));
    return Native.get().writerNew(stream, schema.write(place).finish(), options.request, send);
  }

  /** A request has the file's next bytes, or none at its end. */
  private static void send(Sink sink, WireReader request) throws IOException {
    if (request.flag()) {
      sink.write(request.view());
    } else {
      sink.commit();
    }
  }

  /**
   * Adds a batch's rows. Its columns are taken by position, and must have the schema's types; names, ids and
   * nullability are the schema's. The batch may be changed or closed as soon as this returns.
   *
   * <p>A null in a field that is not nullable aborts the file, in this call or in the one that ends its row group.
   */
  public void write(Batch batch) {
    synchronized (sinkLock) {
      Native.get().writerWrite(handle, batch.handle);
    }
  }

  /**
   * Writes the remaining rows and the footer, and commits the sink.
   *
   * @return the file's size in bytes
   */
  public long commit() {
    synchronized (sinkLock) {
      return Native.get().writerCommit(handle);
    }
  }

  /**
   * Makes a call that is in progress on another thread end soon, and it and all later ones throw {@link
   * CancelledException}. A sink's own call is not interrupted.
   */
  public void cancel() {
    Native.get().writerCancel(handle);
  }

  /** Aborts the file unless it is committed, frees the writer, and then closes the sink. */
  @Override
  public void close() {
    if (closed.getAndSet(true)) {
      return;
    }
    cancel();
    synchronized (sinkLock) {
      handle.close();
      try {
        sink.close();
      } catch (IOException | RuntimeException cause) {
        throw PlinthException.io(sink.name(), cause);
      }
    }
  }
}
