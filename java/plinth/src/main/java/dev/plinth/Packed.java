package dev.plinth;

/**
 * Some packed batches, end to end in device memory, so that they can leave in one copy. The bytes are for a shuffle or
 * a broadcast, and not for storing: only the same release can {@linkplain DeviceStream#unpack unpack} them.
 */
public final class Packed implements AutoCloseable {
  private final DeviceBuffer bytes;
  private final long[] ends;

  Packed(WireReader in) {
    bytes = new DeviceBuffer(in.number());
    ends = in.numbers();
  }

  /** The bytes of them all, which are closed along with this. */
  public DeviceBuffer bytes() {
    return bytes;
  }

  /** Where each batch ends among those. One of no rows has no bytes. */
  public long[] ends() {
    return ends.clone();
  }

  @Override
  public void close() {
    bytes.close();
  }
}
