package dev.plinth;

/**
 * The built side of a {@link Join}. {@link DeviceStream#joinTable} makes one. Any number of threads may {@linkplain
 * DeviceStream#probe probe} it at once, each on a stream of its device. While nobody is using it, it may spill.
 */
public final class JoinTable implements AutoCloseable {
  final Handle handle;
  private final Schema schema;

  JoinTable(long id) {
    handle = new Handle(id, JoinTable.class);
    schema = new Schema(new WireReader(Native.get().joinTableSchema(handle)));
  }

  /** The schema of the join's batches. */
  public Schema schema() {
    return schema;
  }

  @Override
  public void close() {
    handle.close();
  }
}
