package dev.plinth.spark.plan;

import dev.plinth.spark.base.Declined;
import dev.plinth.spark.base.Settings;
import dev.plinth.spark.exec.Devices;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkContext;

/** What the driver knows of the executors' GPUs. Where a query can expect none, its plan stays plain Spark's. */
public final class Gpus {
  /** For each card, when each executor that uses it last said so. */
  private static final Map<String, Map<String, Long>> USERS = new ConcurrentHashMap<>();
  /** One that has missed this many reports has ended. */
  private static final long MOST_SILENT_NANOS = TimeUnit.MILLISECONDS.toNanos(4 * Devices.REPORT_MILLIS);

  private static final AtomicLong LEAST_TASK_BYTES = new AtomicLong(Long.MAX_VALUE);

  private Gpus() {}

  /** Starts on a new application. */
  public static void forget() {
    USERS.clear();
    LEAST_TASK_BYTES.set(Long.MAX_VALUE);
  }

  /** Notes that an executor uses a card, with some bytes for each task, and gives how many do. */
  public static int report(String card, String executor, long taskBytes) {
    LEAST_TASK_BYTES.accumulateAndGet(taskBytes, Math::min);
    long now = System.nanoTime();
    Map<String, Long> users = USERS.computeIfAbsent(card, any -> new ConcurrentHashMap<>());
    users.put(executor, now);
    users.values().removeIf(last -> now - last > MOST_SILENT_NANOS);
    return users.size();
  }

  /** The device memory that a task can count on, as far as any executor has said. */
  static long taskBytes() {
    return LEAST_TASK_BYTES.get();
  }

  static void check(SparkContext spark) throws Declined {
    SparkConf conf = spark.conf();
    if (spark.isLocal()) {
      Devices.get().first();
    } else if (USERS.isEmpty() && !conf.contains("spark.executor.resource.gpu.amount") && isLeftToPlinth(conf)) {
      throw new Declined("Spark assigns no gpu resource, and no executor has reported a GPU");
    }
  }

  private static boolean isLeftToPlinth(SparkConf conf) {
    return new Settings.Executor(conf).device.equals("auto");
  }
}
