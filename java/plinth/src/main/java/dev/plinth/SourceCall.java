package dev.plinth;

import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/**
 * One time that native code asks a caller's source for bytes.
 *
 * <p>A source can keep a buffer for ever, so it never sees memory that could be freed under it. A view of pinned memory
 * keeps its block mapped, though not out of the pool, until the garbage collector takes it. Other memory is filled by
 * way of the heap.
 */
final class SourceCall {
  private static final int MOST_REQUEST_BYTES = 8 << 20;
  private static final long MOST_HEAP_BYTES = 32 << 20;

  private final Source source;
  private final List<Loan> loans = new ArrayList<>();
  private long heapBytes;

  private SourceCall(Source source) {
    this.source = source;
  }

  /** The id of the opened file. */
  static long open(Source source) {
    byte[] name = new WireWriter().text(source.name()).finish();
    return Native.get().fileOpenSource(name, lengthOf(source), new Callback(in -> new SourceCall(source).serve(in)));
  }

  private static long lengthOf(Source source) {
    try {
      return source.length();
    } catch (IOException | RuntimeException thrown) {
      throw PlinthException.io(source.name(), thrown);
    }
  }

  private void serve(WireReader in) throws IOException {
    List<Long> offsets = new ArrayList<>();
    List<HostBuffer> buffers = in.list(request -> {
      offsets.add(request.number());
      return new HostBuffer(request.number());
    });
    try {
      for (int index = 0; index < buffers.size(); index++) {
        lend(offsets.get(index), buffers.get(index));
      }
      ask();
    } finally {
      loans.forEach(Loan::abandon);
      buffers.forEach(HostBuffer::close);
    }
  }

  private void lend(long offset, HostBuffer buffer) throws IOException {
    for (long start = 0; start < buffer.length(); start += MOST_REQUEST_BYTES) {
      long length = Math.min(MOST_REQUEST_BYTES, buffer.length() - start);
      loans.add(new Loan(offset + start, buffer.slice(start, length)));
      heapBytes += buffer.isPinned() ? 0 : length;
      if (heapBytes >= MOST_HEAP_BYTES) {
        ask();
      }
    }
  }

  private void ask() throws IOException {
    if (loans.isEmpty()) {
      return;
    }
    source.read(List.of(loans.stream().map(loan -> loan.request).toArray(Source.Request[]::new)));
    for (Loan loan : loans) {
      int filled = loan.request.buffer().position();
      if (filled != loan.memory.length()) {
        throw new EOFException("the source gave " + filled + " of the " + loan.request);
      }
    }
    loans.forEach(Loan::settle);
    loans.clear();
    heapBytes = 0;
  }

  /** A request, and the native memory that its bytes are for. */
  private static final class Loan {
    final Source.Request request;
    final HostBuffer memory;

    Loan(long offset, HostBuffer memory) {
      this.memory = memory;
      ByteBuffer room = memory.isPinned() ? mappedView() : ByteBuffer.allocate((int) memory.length());
      request = new Source.Request(offset, room);
    }

    private ByteBuffer mappedView() {
      ByteBuffer view = Native.get().hostView(memory.handle);
      new Handle(Native.get().hostMapping(memory.handle), HostBuffer.class).closeAfter(view);
      return view;
    }

    void settle() {
      if (!memory.isPinned()) {
        Native.get().hostView(memory.handle).put(request.buffer().array());
      }
      request.buffer().limit(0);
      memory.close();
    }

    /** A source that has failed may have threads that are still writing, so nothing else may have the memory yet. */
    void abandon() {
      if (memory.isPinned()) {
        memory.keepFor(request.buffer());
      }
      memory.close();
    }
  }
}
