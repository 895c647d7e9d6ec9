package dev.plinth;

import static dev.plinth.Expr.col;
import static dev.plinth.Expr.lit;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Threads that read ranges of a {@link StressTable} and check each batch. Between batches they disturb each other's
 * reads. A read may fail only in the way in which it was disturbed, and no answer may be wrong.
 */
final class StressReads {
  private enum Event { FINISHED, CANCELLED, CLOSED, BATCHES, SHARED_BATCHES }

  private final Rig rig;
  private final StressTable table;
  private final List<Source> sources;
  /** Each thread's latest read. */
  private final AtomicReferenceArray<Read> reads;
  private final Map<Event, LongAdder> counts = new EnumMap<>(Event.class);

  StressReads(Rig rig, StressTable table, int threads) throws IOException {
    this.rig = rig;
    this.table = table;
    reads = new AtomicReferenceArray<>(threads);
    List.of(Event.values()).forEach(outcome -> counts.put(outcome, new LongAdder()));
    ByteBuffer bytes = OffHeap.of(Files.readAllBytes(table.path));
    Source host = Source.of(rig.keep(HostBuffer.wrap(bytes)), "host");
    sources = List.of(Source.of(table.path), host, Source.of(rig.upload(bytes), "device"), inJava(host));
  }

  void readOnce(int thread) {
    try (Read read = new Read()) {
      reads.set(thread, read);
      counts.get(read.run()).increment();
    }
  }

  boolean hasSeenEveryEvent() {
    return counts.values().stream().allMatch(count -> count.sum() > 0);
  }

  @Override
  public String toString() {
    return counts.toString();
  }

  private void disturbAnother(DeviceStream stream) {
    int thread = below(reads.length());
    Read other = reads.get(thread);
    int choice = below(8);
    try {
      if (choice == 0 && other != null) {
        other.cancel();
      } else if (choice == 1 && other != null) {
        other.closeOnePart();
      } else if (choice < 4) {
        firstBatchFrom(thread).ifPresent(batch -> {
          table.check(stream, batch);
          counts.get(Event.SHARED_BATCHES).increment();
        });
      }
    } catch (InvalidArgumentException closedMeanwhile) {
      Expect.contains(closedMeanwhile.getMessage(), "is not open");
    }
  }

  private Optional<Batch> firstBatchFrom(int thread) {
    Stream<Read> later = IntStream.range(thread, reads.length()).mapToObj(reads::get).filter(Objects::nonNull);
    return later.map(read -> read.batch).filter(Objects::nonNull).findFirst();
  }

  private static int below(int limit) {
    return ThreadLocalRandom.current().nextInt(limit);
  }

  /** The same bytes by way of Java's own code. */
  private static Source inJava(Source inner) {
    return new Source() {
      @Override
      public String name() {
        return "java";
      }

      @Override
      public long length() throws IOException {
        return inner.length();
      }

      @Override
      public void read(List<Request> requests) throws IOException {
        inner.read(requests);
      }
    };
  }

  /** One read of a range of rows, all of whose objects other threads can reach. */
  private final class Read implements AutoCloseable {
    final int first = below(table.rows);
    final int end = first + 1 + below(table.rows - first);
    final DeviceStream ownStream = rig.device.newStream();
    final DeviceStream stream = below(4) == 0 ? rig.stream : ownStream;
    final BatchReader reader;
    volatile Batch batch;
    volatile boolean wasCancelled;
    volatile boolean wasClosed;

    Read() {
      try (ParquetFile file = ParquetFile.open(sources.get(below(sources.size())))) {
        reader = stream.read(rowsOf(file).batchBytes(table.rows * (15L + below(30))).build());
      }
    }

    private Scan.Builder rowsOf(ParquetFile file) {
      if (below(2) == 0) {
        return Scan.builder().add(file, Split.rows(first, end - first));
      }
      return Scan.builder().add(file, Split.all()).filter(col("id").ge(lit(first)).and(col("id").lt(lit(end))));
    }

    Event run() {
      try {
        checkEveryBatch();
        return Event.FINISHED;
      } catch (CancelledException failure) {
        assertTrue(wasCancelled, failure::toString);
        return Event.CANCELLED;
      } catch (InvalidArgumentException failure) {
        assertTrue(wasClosed && failure.getMessage().contains("is not open"), failure::toString);
        return Event.CLOSED;
      }
    }

    private void checkEveryBatch() {
      long next = first;
      disturbAnother(stream);
      for (Batch given; (given = reader.next()) != null;) {
        try (Batch owned = given) {
          batch = owned;
          assertEquals(next, table.check(stream, owned));
          next += owned.rows();
          counts.get(Event.BATCHES).increment();
        } finally {
          batch = null;
        }
        disturbAnother(stream);
      }
      assertEquals(end, next);
    }

    void cancel() {
      wasCancelled = true;
      reader.cancel();
    }

    void closeOnePart() {
      wasClosed = true;
      Batch latest = batch;
      List<Runnable> closers = List.of(reader::close, ownStream::close, latest == null ? this::close : latest::close);
      closers.get(below(closers.size())).run();
    }

    @Override
    public void close() {
      reader.close();
      ownStream.close();
    }
  }
}
