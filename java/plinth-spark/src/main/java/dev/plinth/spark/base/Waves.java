package dev.plinth.spark.base;

import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** Shares work evenly among tasks. A <i>wave</i> is as many tasks as the cluster runs at once. */
public final class Waves {
  private Waves() {}

  /** The number of tasks, in whole waves, that leaves each with fewer than {@code mostBytes}. */
  public static long tasksFor(long totalBytes, int wave, long mostBytes) {
    return wave * (1 + totalBytes / wave / mostBytes);
  }

  /**
   * Cuts items of these sizes into at most so many runs of about equal bytes. An item goes to the run that has its
   * middle. Gives where each run starts, and then where the last ends.
   */
  public static int[] cut(long[] bytes, long tasks) {
    long share = LongStream.of(bytes).sum() / tasks + 1;
    IntStream.Builder starts = IntStream.builder();
    long before = 0;
    long last = -1;
    for (int item = 0; item < bytes.length; item++) {
      long task = (before + bytes[item] / 2) / share;
      if (task > last) {
        starts.add(item);
        last = task;
      }
      before += bytes[item];
    }
    return starts.add(bytes.length).build().toArray();
  }
}
