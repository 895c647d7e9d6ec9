package dev.plinth;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.atomic.LongAdder;

/**
 * Threads that join a range of a {@link StressTable} with its other columns and sort it, in so little memory that they
 * spill. Some are cancelled by the next to start. No answer may be wrong.
 */
final class StressQueries {
  private static final String MESSAGE = "{'expressions': [{'column': 'id'}, {'column': 'key'}, {'column': 'name'}],"
      + "'operators': [{'input': {'fields': [['id', 'int64'], ['name', 'string']]}},"
      + "{'input': {'fields': [['key', 'int64'], ['amount', 'int64'], ['pair', {'list': 'int32'}]]}},"
      + "{'join': {'left': 0, 'input': 1, 'kind': 'inner', 'keys': [[0, 1, false]], 'builds_left': false,"
      + "          'columns': ['id', 'amount', 'name', 'pair']}},"
      + "{'sort': {'input': 2, 'keys': [[2, true, false]]}}]}";

  private final Rig rig;
  private final StressTable table;
  private final ParquetFile file;
  private final Plan plan;
  /** A run that has agreed to be cancelled. */
  private final AtomicReference<Execution> victim = new AtomicReference<>();

  private final LongAdder finished = new LongAdder();
  private final LongAdder cancelled = new LongAdder();

  StressQueries(Rig rig, StressTable table) {
    this.rig = rig;
    this.table = table;
    file = rig.keep(ParquetFile.open(Source.of(table.path)));
    plan = rig.keep(Plan.fromMessage(MESSAGE.replace('\'', '"')));
  }

  void queryOnce() {
    ThreadLocalRandom random = ThreadLocalRandom.current();
    int first = random.nextInt(table.rows);
    int end = random.nextInt(first, table.rows) + 1;
    boolean isVictim = random.nextBoolean();
    try (DeviceStream stream = rig.device.newStream();
        BatchReader left = read(stream, Split.rows(first, end - first), "id", "name");
        BatchReader right = read(stream, Split.all(), "id", "amount", "pair");
        Execution run = stream.execute(plan, List.<Input.Rows>of(bytes -> left.next(), bytes -> right.next()))) {
      cancel(victim.getAndSet(isVictim ? run : null));
      checkEveryBatch(stream, run, first, end);
      finished.increment();
    } catch (CancelledException failure) {
      assertTrue(isVictim, failure::toString);
      cancelled.increment();
    }
  }

  boolean hasSeenEveryEvent() {
    return finished.sum() > 0 && cancelled.sum() > 0 && rig.device.memoryUse().totalSpilledBytes() > 0;
  }

  @Override
  public String toString() {
    return String.format("{QUERIES=%s, CANCELLED=%s, SPILLED_BYTES=%d}", finished, cancelled,
        rig.device.memoryUse().totalSpilledBytes());
  }

  private BatchReader read(DeviceStream stream, Split rows, String... columns) {
    return stream.read(Scan.builder().add(file, rows).columns(columns).batchBytes(4L * table.rows).build());
  }

  /** The rows come last first. */
  private void checkEveryBatch(DeviceStream stream, Execution run, long first, long end) {
    for (Batch given; (given = run.next()) != null;) {
      try (Batch batch = given) {
        end -= batch.rows();
        assertEquals(end, check(stream, batch));
      }
    }
    assertEquals(first, end);
  }

  /** The check reserves no memory, so it waits while the queries have all of it. */
  private long check(DeviceStream stream, Batch batch) {
    while (true) {
      try {
        return table.check(stream, batch);
      } catch (OutOfMemoryException forNow) {
        Thread.yield();
      }
    }
  }

  private static void cancel(Execution runOrNull) {
    try {
      if (runOrNull != null) {
        runOrNull.cancel();
      }
    } catch (InvalidArgumentException closedMeanwhile) {
      Expect.contains(closedMeanwhile.getMessage(), "is not open");
    }
  }
}
