package dev.plinth;

/** A tree of operators whose expressions are bound. It belongs to no device, and many threads may run it at once. */
public final class Plan implements AutoCloseable {
  final Handle handle;
  private final Schema schema;

  private Plan(long id) {
    handle = new Handle(id, Plan.class);
    schema = new Schema(new WireReader(Native.get().planSchema(handle)));
  }

  /**
   * The plan that some JSON describes. The format is for Plinth's own Spark plugin, and may change in any release.
   *
   * @throws InvalidArgumentException if the message is malformed, or its types do not fit its operations
   */
  public static Plan fromMessage(String message) {
    return new Plan(Native.get().planPrepare(new WireWriter().text(message).finish()));
  }

  /** The schema of its batches. */
  public Schema schema() {
    return schema;
  }

  @Override
  public void close() {
    handle.close();
  }
}
