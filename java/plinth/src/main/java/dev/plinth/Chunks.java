package dev.plinth;

/**
 * A list of chunks in a device's memory: the inputs of a batch, or its outputs.
 *
 * <p>Making it takes time for each chunk, and using it does not, so keep it for as long as the places stay the same. It
 * shares the chunks' memory, so the buffers that it was made from may be closed. It serves any stream of its device.
 */
public final class Chunks implements AutoCloseable {
  final Handle handle;
  private final int count;

  Chunks(long id) {
    handle = new Handle(id, Chunks.class);
    count = Math.toIntExact(Native.get().chunksCount(handle));
  }

  /** The number of chunks. */
  public int count() {
    return count;
  }

  /**
   * A chunk's bytes, up to {@link Codec#MAX_CHUNK_BYTES} of them. They are borrowed; {@link DeviceBuffer#retain} gives
   * an owner.
   */
  public DeviceBuffer buffer(int index) {
    return new DeviceBuffer(handle.lend(index, () -> Native.get().chunksBuffer(handle, index)));
  }

  @Override
  public void close() {
    handle.close();
  }

  @Override
  public String toString() {
    return "Chunks(" + count + ")";
  }
}
