package dev.plinth;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;

/**
 * A program in which 32 threads read, reduce, cancel and close at once, as {@link StressReads} has them do, while 8
 * more join, sort and spill in {@link StressQueries}.
 *
 * <p>They pause after each round, while memory is measured. The devices, files and one stream last throughout.
 */
final class Stress {
  static final String PREFIX = "stress: ";
  /** How long after a round's end its threads count as stuck. */
  static final Duration PATIENCE = Duration.ofSeconds(90);

  private static final int READ_THREADS = 32;
  private static final int QUERY_THREADS = 8;
  private static final long ROUND_SECONDS = 30;
  private static final long MIB = 1 << 20;
  private static final long PINNED_LIMIT = 256 * MIB;
  /** Pools and malloc keep what the busiest moment needed, and a later moment may be a little busier. */
  private static final long ALLOWED_GROWTH = 32 * MIB;

  private Stress() {}

  /** Takes the device, the seconds to run for, and a directory for its files. */
  public static void main(String[] arguments) {
    try {
      run(arguments[0], Long.parseLong(arguments[1]), Path.of(arguments[2]));
    } catch (Throwable failure) {
      failure.printStackTrace();
      System.exit(1);
    }
  }

  private static void run(String choice, long seconds, Path directory) throws Exception {
    Device.Builder settings = Device.builder().choice(choice).memoryLimit(2048 * MIB).pinnedLimit(PINNED_LIMIT);
    // A run of seconds has few rows, so that the simulator gets through enough reads.
    var table = new StressTable(seconds < ROUND_SECONDS ? 2_000 : 200_000, directory.resolve("stress.parquet"));
    try (Rig rig = new Rig(settings); Rig small = new Rig(tooSmallFor(table, rig.settings(), directory))) {
      report("%d s on %s, %d rows in %d bytes", seconds, rig.device, table.rows, Files.size(table.path));
      var reads = new StressReads(rig, table, READ_THREADS);
      List<Memory> rounds = runRounds(rig, small, reads, new StressQueries(small, table), seconds);
      // The pool can give all that it may hold only if no block is still lent.
      rig.device.allocateHost(PINNED_LIMIT).close();
      assertFlat(rounds, "pinned", memory -> memory.pinned);
      // The simulator keeps a record of every allocation that there has ever been.
      if (!rig.isSimulated()) {
        assertFlat(rounds, "resident", memory -> memory.resident - memory.pinned);
      }
    }
    assertEquals(0, Native.get().openHandles(), "handles are open at the end");
  }

  /** The device holds a few copies of the table, and the host less than one. */
  private static Device.Builder tooSmallFor(StressTable table, Device.Builder settings, Path directory) {
    return settings.memoryLimit(table.rows * 200L).spillHostLimit(table.rows).spillDirectories(List.of(directory));
  }

  private static List<Memory> runRounds(Rig rig, Rig small, StressReads reads, StressQueries queries, long seconds)
      throws Exception {
    long count = Math.max(2, seconds / ROUND_SECONDS);
    ExecutorService threads = Executors.newFixedThreadPool(READ_THREADS + QUERY_THREADS);
    Memory start = new Memory(rig.device);
    report("start: %s", start);
    List<Memory> rounds = new ArrayList<>();
    while (rounds.size() < count) {
      runRound(threads, reads, queries, Duration.ofSeconds(seconds).dividedBy(count));
      Memory memory = Memory.onceCollected(rig.device, start.handles);
      rounds.add(memory);
      report("round %d: %s; %s; %s", rounds.size(), memory, reads, queries);
      assertEquals(start.device, memory.device, "device bytes");
      assertEquals(start.handles, memory.handles, "handles");
      assertEquals(0, small.liveBytes() + small.device.memoryUse().spilledBytes(), "bytes of queries");
    }
    threads.shutdown();
    return rounds;
  }

  private static void runRound(ExecutorService threads, StressReads reads, StressQueries queries, Duration length)
      throws Exception {
    long end = System.nanoTime() + length.toNanos();
    List<Future<?>> running = new ArrayList<>();
    for (int thread = 0; thread < READ_THREADS + QUERY_THREADS; thread++) {
      int own = thread;
      Runnable once = own < READ_THREADS ? () -> reads.readOnce(own) : queries::queryOnce;
      BooleanSupplier hasSeenAll = own < READ_THREADS ? reads::hasSeenEveryEvent : queries::hasSeenEveryEvent;
      running.add(threads.submit(() -> {
        do {
          once.run();
        } while (System.nanoTime() < end || !hasSeenAll.getAsBoolean());
      }));
    }
    for (Future<?> thread : running) {
      thread.get(end + PATIENCE.toNanos() - System.nanoTime(), TimeUnit.NANOSECONDS);
    }
  }

  /** The first half of the rounds fills the pools, and the second must need no more. */
  private static void assertFlat(List<Memory> rounds, String what, ToLongFunction<Memory> bytes) {
    long early = rounds.stream().limit(rounds.size() / 2).mapToLong(bytes).max().orElseThrow();
    long late = rounds.stream().skip(rounds.size() / 2).mapToLong(bytes).max().orElseThrow();
    report("%s memory grew by %.1f MiB in the second half", what, (late - early) / (double) MIB);
    assertTrue(late - early <= ALLOWED_GROWTH, what + " memory is not flat");
  }

  private static void report(String format, Object... values) {
    System.out.println(PREFIX + String.format(format, values));
  }

  /** What the process holds at one moment. */
  private static final class Memory {
    final long device;
    final long devicePeak;
    final long pinned;
    final long resident = residentBytes();
    final long handles = Native.get().openHandles();

    Memory(Device of) throws IOException {
      MemoryUse use = of.memoryUse();
      device = use.liveBytes();
      devicePeak = use.peakBytes();
      pinned = use.pinnedBytes();
    }

    /** The views that sources were lent keep a handle each, until the garbage collector takes them. */
    static Memory onceCollected(Device device, long handles) throws IOException, InterruptedException {
      for (int tries = 0; tries < 100 && Native.get().openHandles() > handles; tries++) {
        Expect.collectGarbage();
      }
      return new Memory(device);
    }

    private static long residentBytes() throws IOException {
      try (Stream<String> lines = Files.lines(Path.of("/proc/self/status"))) {
        String line = lines.filter(each -> each.startsWith("VmRSS:")).findFirst().orElseThrow();
        return Long.parseLong(line.replaceAll("\\D", "")) << 10;
      }
    }

    @Override
    public String toString() {
      return String.format("device %d bytes (peak %d MiB), pinned %d MiB, resident %d MiB, %d handles", device,
          devicePeak / MIB, pinned / MIB, resident / MIB, handles);
    }
  }
}
