package dev.plinth;

/** How much memory a {@link Device} had handed out at one moment. */
public final class MemoryUse {
  private final long liveBytes;
  private final long peakBytes;
  private final long pinnedBytes;
  private final long spilledBytes;
  private final long totalSpilledBytes;

  MemoryUse(WireReader in) {
    liveBytes = in.number();
    peakBytes = in.number();
    pinnedBytes = in.number();
    spilledBytes = in.number();
    totalSpilledBytes = in.number();
  }

  /** Bytes in device buffers, scratch included and wrapped memory left out. */
  public long liveBytes() {
    return liveBytes;
  }

  /** The most that {@link #liveBytes} has been. */
  public long peakBytes() {
    return peakBytes;
  }

  /** Bytes of pinned host memory that the device holds, in use or kept for the next transfer. */
  public long pinnedBytes() {
    return pinnedBytes;
  }

  /** Bytes that have spilled, and are now in host memory or in files. They are counted as stored, compressed. */
  public long spilledBytes() {
    return spilledBytes;
  }

  /** All the bytes that have ever spilled. */
  public long totalSpilledBytes() {
    return totalSpilledBytes;
  }

  @Override
  public String toString() {
    return liveBytes + " bytes live, " + peakBytes + " at the peak, " + pinnedBytes + " pinned";
  }
}
