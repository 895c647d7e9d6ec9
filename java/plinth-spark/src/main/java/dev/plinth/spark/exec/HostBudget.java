package dev.plinth.spark.exec;

import dev.plinth.spark.base.Settings;

/** How an executor divides its memory overhead, which is all that its container has beside the heap. */
public final class HostBudget {
  /** With less than this, the CPU back end could not stand in for a GPU. */
  private static final long LEAST_FALLBACK_BYTES = 192 << 20;
  /** More pinned memory than this makes nothing faster. */
  private static final long MOST_PINNED_BYTES = 4L << 30;
  /** With less than this, tasks could not read at once. */
  private static final long LEAST_PINNED_BYTES_A_TASK = 4 << 20;

  private final Settings.Executor executor;
  /** What each GPU may pin and spill to. They share half of the overhead, and leave the rest to the JVM and CUDA. */
  private final long gpuBytes;

  HostBudget(Settings.Executor executor, int gpus) {
    this.executor = executor;
    gpuBytes = executor.overheadBytes / 2 / Math.max(1, gpus);
  }

  /** The size of the batches that go to Spark, such that all the tasks' {@link Downloads} take an eighth. */
  public static long downloadBytes(Settings.Executor executor) {
    long share = Long.highestOneBit(Math.max(1 << 20, executor.overheadBytes / 8 / executor.taskSlots));
    return Math.min(Downloads.BATCH_BYTES, share - share / 32);
  }

  /** The limit of the CPU back end where it stands in for a GPU. */
  long fallbackBytes() {
    return Math.max(LEAST_FALLBACK_BYTES, executor.overheadBytes / 2);
  }

  /** The most pinned memory of each GPU. */
  long pinnedBytes() {
    return Math.max(Math.min(MOST_PINNED_BYTES, gpuBytes * 3 / 4), LEAST_PINNED_BYTES_A_TASK * executor.taskSlots);
  }

  /** The most that one task's downloads may pin. Together they get half of the pool. */
  long pinnedDownloadBytes() {
    return pinnedBytes() / 2 / executor.taskSlots;
  }

  /** The most that a device may spill to host memory, before it turns to files. */
  long spillBytes(boolean isCpu) {
    return isCpu ? executor.overheadBytes / 8 : Math.max(0, gpuBytes - pinnedBytes());
  }
}
