package dev.plinth;

import java.util.List;

/** Some reductions, and their results over all the columns added so far. It belongs to no device. */
public final class Totals implements AutoCloseable {
  private final Handle handle;
  private final List<Reduction> reductions;
  /** That of the columns, from the time that the first has been added. */
  private DataType type;

  private Totals(long id, List<Reduction> reductions) {
    handle = new Handle(id, Totals.class);
    this.reductions = reductions;
  }

  /** The totals of no rows. */
  public static Totals of(Reduction... reductions) {
    return new Totals(Native.get().totalsNew(Reduction.request(reductions)), List.of(reductions));
  }

  /**
   * Reduces a column in one pass, waits, and takes in the results. It must have the type of those before it. After an
   * exception the totals are as they were.
   */
  public void add(DeviceStream stream, Column column) {
    synchronized (this) {
      Native.get().totalsAdd(handle, stream.handle, column.handle);
      type = column.type();
    }
  }

  /** A result for each reduction, in their order. */
  public List<Scalar> results() {
    synchronized (this) {
      return Scalar.results(Native.get().totalsResults(handle), reductions, type);
    }
  }

  @Override
  public void close() {
    handle.close();
  }
}
