package dev.plinth.spark.scan;

import dev.plinth.Source.Request;
import dev.plinth.spark.base.Scala;
import dev.plinth.spark.exec.DeviceTask;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.IntStream;
import org.apache.spark.TaskContext;

/**
 * Reads one reader's files from an object store, where each request takes tens of milliseconds to start.
 *
 * <p>The ranges that the reader has planned are merged into <i>pieces</i>. Each is one request, and several are under
 * way before they are wanted. Pieces wait on the heap, from which the least recently used goes first. What nobody
 * planned is fetched in the same way, once it is asked for.
 */
final class ReadAhead implements AutoCloseable {
  private static final int PIECE_BYTES = 12 << 20;
  /** A gap takes less time to read than a request takes to start. */
  private static final int MOST_GAP_BYTES = 1 << 20;
  /** The end of a file holds its footer, and usually its page index. */
  private static final int TAIL_BYTES = 256 << 10;

  private static final int MOST_PIECES_AHEAD = 8;
  /** How often a task that waits for a piece looks whether it has been killed. */
  private static final long POLL_MILLIS = 100;

  /** Makes one request. Several threads call it at once. */
  interface Store {
    void readFully(long offset, byte[] bytes) throws IOException;
  }

  final TaskContext task;
  private final long capacity;
  private final List<Piece> planned = new ArrayList<>();
  private final Set<Piece> held = new LinkedHashSet<>();
  private long heldBytes;
  /** The place of the first planned piece that is after all that have been used. */
  private int next;

  private volatile boolean isClosed;

  /** The running tasks share a quarter of the heap. */
  ReadAhead(DeviceTask reading) {
    task = reading.context();
    long share = Runtime.getRuntime().maxMemory() / 4 / reading.devices().settings().taskSlots;
    capacity = Math.max(2 * PIECE_BYTES, Math.min(share, 2L * MOST_PIECES_AHEAD * PIECE_BYTES));
  }

  FileSource open(String name, long length, Store store) {
    return new RemoteFile(name, length, store);
  }

  @Override
  public void close() {
    isClosed = true;
    List.copyOf(held).forEach(this::drop);
  }

  /** Starts those of some pieces that come first and fit in half of the room. The rest is for those in use. */
  private void startAhead(List<Piece> pieces) throws IOException {
    long bytes = 0;
    for (Piece piece : pieces.subList(0, Math.min(pieces.size(), MOST_PIECES_AHEAD))) {
      bytes += piece.size();
      if (bytes <= capacity / 2) {
        start(piece);
      }
    }
  }

  private void start(Piece piece) throws IOException {
    if (!held.remove(piece)) {
      while (heldBytes + piece.size() > capacity) {
        drop(held.iterator().next());
      }
      piece.bytes = ReadThreads.start(task, piece::fetch);
      heldBytes += piece.size();
    }
    held.add(piece);
  }

  private void drop(Piece piece) {
    held.remove(piece);
    heldBytes -= piece.size();
    piece.bytes = null;
  }

  private byte[] await(Piece piece) throws IOException {
    start(piece);
    next = Math.max(next, piece.place + 1);
    startAhead(planned.subList(next, planned.size()));
    start(piece);
    while (true) {
      task.killTaskIfInterrupted();
      try {
        return piece.bytes.get(POLL_MILLIS, TimeUnit.MILLISECONDS);
      } catch (TimeoutException notYet) {
        continue;
      } catch (ExecutionException | InterruptedException failure) {
        drop(piece);
        throw Scala.unchecked(failure instanceof ExecutionException ? failure.getCause() : failure);
      }
    }
  }

  private final class Piece {
    final Store store;
    final long start;
    long end;
    /** Its place among the planned pieces, or -1. */
    int place = -1;

    CompletableFuture<byte[]> bytes;

    Piece(Store store, long start, long end) {
      this.store = store;
      this.start = start;
      this.end = end;
    }

    int size() {
      return (int) (end - start);
    }

    byte[] fetch() {
      byte[] fetched = new byte[isClosed ? 0 : size()];
      try {
        if (!isClosed) {
          store.readFully(start, fetched);
        }
        return fetched;
      } catch (IOException failure) {
        throw Scala.unchecked(failure);
      }
    }
  }

  private final class RemoteFile extends FileSource {
    private final Store store;
    /** By their starts. They do not overlap. */
    private final TreeMap<Long, Piece> pieces = new TreeMap<>();

    RemoteFile(String name, long length, Store store) {
      super(ReadAhead.this.task, name, length);
      this.store = store;
      cover(Math.max(0, length - TAIL_BYTES), length, new ArrayList<>());
    }

    @Override
    boolean isRemote() {
      return true;
    }

    @Override
    void expect(long start, long end) {
      int known = planned.size();
      cover(start, end, planned);
      IntStream.range(known, planned.size()).forEach(place -> planned.get(place).place = place);
    }

    @Override
    void fill(List<Request> requests, long bytes) throws IOException {
      List<Request> inOrder = new ArrayList<>(requests);
      inOrder.sort(Comparator.comparingLong(Request::offset));
      List<Piece> unplanned = new ArrayList<>();
      inOrder.forEach(request -> cover(request.offset(), request.offset() + request.buffer().remaining(), unplanned));
      for (Request request : inOrder) {
        for (ByteBuffer to = request.buffer(); to.hasRemaining(); ) {
          long offset = request.offset() + to.position();
          Piece piece = pieces.floorEntry(offset).getValue();
          unplanned.removeIf(passed -> passed.end <= offset);
          startAhead(unplanned);
          to.put(await(piece), (int) (offset - piece.start), (int) Math.min(to.remaining(), piece.end - offset));
        }
      }
    }

    /**
     * Gives each of some bytes a piece. It lengthens the last of {@code added} where it can, and otherwise adds more.
     */
    private void cover(long start, long end, List<Piece> added) {
      while (start < end) {
        Piece before = Optional.ofNullable(pieces.floorEntry(start)).map(Map.Entry::getValue).orElse(null);
        if (before == null || before.end <= start) {
          boolean isLast = before != null && !added.isEmpty() && before == added.get(added.size() - 1);
          if (!isLast || before.bytes != null || start - before.end > MOST_GAP_BYTES
              || start >= before.start + PIECE_BYTES) {
            before = new Piece(store, start, start);
            pieces.put(start, before);
            added.add(before);
          }
          long limit = Objects.requireNonNullElse(pieces.higherKey(start), end);
          before.end = Math.min(Math.min(end, limit), before.start + PIECE_BYTES);
        }
        start = before.end;
      }
    }
  }
}
