package dev.plinth;

import java.util.List;
import java.util.Optional;

/**
 * One run of a {@link Plan}, from {@link DeviceStream#execute}, or one {@linkplain DeviceStream#probe probe} of a join.
 */
public final class Execution implements AutoCloseable {
  private final Handle handle;
  private final Schema schema;

  Execution(long id, Schema schema) {
    handle = new Handle(id, Execution.class);
    this.schema = schema;
  }

  static Execution start(Handle stream, Plan plan, List<Input> inputs) {
    byte[] kinds = new WireWriter().list(inputs, Execution::writeKind).finish();
    Callback callback = new Callback(in -> serve(inputs.get(in.smallNumber()), in.number(), in.number()));
    return new Execution(Native.get().planStart(plan.handle, stream, kinds, callback), plan.schema());
  }

  private static void writeKind(WireWriter out, Input input) {
    if (input instanceof Stash) {
      out.text("stash").number(((Stash) input).handle.id);
    } else {
      out.text(input instanceof Input.Function ? "function" : input instanceof Input.Blocks ? "blocks" : "rows");
    }
  }

  /** The argument is the size that suits a batch of rows, or the id of the batch that a function is called with. */
  private static void serve(Input input, long mailbox, long argument) {
    if (input instanceof Input.Blocks) {
      Block block = ((Input.Blocks) input).next();
      if (block != null) {
        Native.get().deliverBlock(mailbox, block.stash, block.packed, block.start, block.end);
      }
      return;
    }
    if (input instanceof Input.Function) {
      try (Batch arguments = new Batch(argument);
          Batch results = ((Input.Function) input).apply(arguments)) {
        Native.get().deliver(mailbox, results.handle, null);
      }
      return;
    }
    try (Batch rows = ((Input.Rows) input).next(argument)) {
      if (rows != null) {
        Batch constants = ((Input.Rows) input).constants();
        Native.get().deliver(mailbox, rows.handle, constants == null ? null : constants.handle);
      }
    }
  }

  /**
   * Computes the next batch. An exception ends the run, and frees its memory.
   *
   * @return a batch for the caller to close, or null after the last
   * @throws InputOutputException if an input throws, with that as its cause
   */
  public Batch next() {
    long id = Native.get().executionNext(handle);
    return id == Handle.NONE ? null : new Batch(id, schema);
  }

  /** If an expression's overflow ended the run, the row that its operator was given, for the caller to close. */
  public Optional<Batch> takeFailedRow() {
    return Optional.of(Native.get().executionFailedRow(handle)).filter(id -> id != Handle.NONE).map(Batch::new);
  }

  /** The work so far of each operator that the message meters. Those after the last that has run are left out. */
  public List<Metrics> metrics() {
    return new WireReader(Native.get().executionMetrics(handle)).list(Metrics::new);
  }

  /** Makes a {@link #next} that is in progress on another thread end soon, with a {@link CancelledException}. */
  public void cancel() {
    Native.get().executionCancel(handle);
  }

  @Override
  public void close() {
    handle.close();
  }

  /** Counts of one operator's work. */
  public static final class Metrics {
    private final long rows;
    private final long nanoseconds;

    private Metrics(WireReader in) {
      rows = in.number();
      nanoseconds = in.number();
    }

    /** The rows that it has given. */
    public long rows() {
      return rows;
    }

    /** The time that it took to give them, less that of the metered operators under it. */
    public long nanoseconds() {
      return nanoseconds;
    }
  }
}
