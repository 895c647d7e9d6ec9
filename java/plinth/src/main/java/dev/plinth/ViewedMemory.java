package dev.plinth;

import java.nio.ByteBuffer;

/**
 * One allocation of host memory, which its views keep until they are collected.
 *
 * <p>A view takes almost no heap, so a loop could fill the host's memory and never cause a collection. As the JDK does
 * for its own direct buffers, this counts the bytes, and asks for a collection when they have grown enough.
 */
final class ViewedMemory {
  private static final long LEAST_GROWTH = 256 << 20;

  /** The bytes of all the allocations that have views. */
  private static long total;

  /** The least that the total has been since a collection was last asked for. */
  private static long survivors;

  private final long bytes;
  private int views;

  ViewedMemory(long bytes) {
    this.bytes = bytes;
  }

  /** Keeps the contents of a buffer in this memory until nothing can reach the view. */
  void keepFor(ByteBuffer view, Handle buffer) {
    var guard = new Handle(Native.get().hostKeepContents(buffer), HostBuffer.class);
    countViews(1);
    Handle.CLEANER.register(view, () -> {
      guard.close();
      countViews(-1);
    });
  }

  /** A collection takes time in proportion to the heap, so it waits for at least that many bytes. */
  static void collectIfDue() {
    synchronized (ViewedMemory.class) {
      long growth = total - survivors;
      if (growth < LEAST_GROWTH || growth < Math.max(survivors, Runtime.getRuntime().totalMemory())) {
        return;
      }
      survivors = total;
    }
    System.gc();
  }

  private void countViews(int change) {
    synchronized (ViewedMemory.class) {
      total -= views > 0 ? bytes : 0;
      views += change;
      total += views > 0 ? bytes : 0;
      survivors = Math.min(survivors, total);
    }
  }
}
