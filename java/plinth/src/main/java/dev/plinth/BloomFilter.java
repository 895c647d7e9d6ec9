package dev.plinth;

/**
 * Spark's set of longs, which may seem to hold others too. Its runtime filters hold the {@code xxhash64} of a join's
 * keys. {@link DeviceStream#bloomFilter} makes one, and any stream of the same device may use it.
 */
public final class BloomFilter implements AutoCloseable {
  private final Handle handle;

  BloomFilter(long id) {
    handle = new Handle(id, BloomFilter.class);
  }

  /** Adds the values that are not null. */
  public void add(DeviceStream stream, Column items) {
    Native.get().bloomAdd(stream.handle, handle, items.handle);
  }

  /** Booleans that say whether each value may have been added. That of a null is false. */
  public Column mightContain(DeviceStream stream, Column items) {
    return new Column(Native.get().bloomMightContain(stream.handle, handle, items.handle));
  }

  /** Waits for the bytes that Spark's {@code BloomFilter.readFrom} takes. */
  public byte[] toBytes(DeviceStream stream) {
    return new WireReader(Native.get().bloomWrite(stream.handle, handle)).bytes();
  }

  @Override
  public void close() {
    handle.close();
  }
}
