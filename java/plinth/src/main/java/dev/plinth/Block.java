package dev.plinth;

import java.util.Objects;

/** Some rows for an {@link Input.Blocks}. {@link Stash#partitions} gives those that are on the run's own device. */
public final class Block {
  /** One of these two is null. The range is of the other's partitions or bytes. */
  final Handle stash;

  final byte[] packed;
  final int start;
  final int end;

  Block(Handle stash, byte[] packed, int start, int end) {
    this.stash = stash;
    this.packed = packed;
    this.start = start;
    this.end = end;
  }

  /** Packed batches, end to end. A run copies them before it asks for the next block. */
  public static Block packed(byte[] bytes) {
    return packed(bytes, 0, bytes.length);
  }

  /** The same for a part of an array. */
  public static Block packed(byte[] bytes, int offset, int length) {
    return new Block(null, bytes, Objects.checkFromIndexSize(offset, length, bytes.length), offset + length);
  }
}
