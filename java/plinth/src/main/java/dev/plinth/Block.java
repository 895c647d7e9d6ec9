package dev.plinth;

/** Some rows for an {@link Input.Blocks}. {@link Stash#partitions} gives those that are on the run's own device. */
public final class Block {
  /** Null if the details are packed bytes. */
  final Handle stash;

  final byte[] details;

  Block(Handle stash, byte[] details) {
    this.stash = stash;
    this.details = details;
  }

  /** Packed batches, end to end. They are not copied until a run takes them. */
  public static Block packed(byte[] bytes) {
    return new Block(null, bytes);
  }
}
