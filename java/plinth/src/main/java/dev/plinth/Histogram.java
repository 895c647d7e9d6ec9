package dev.plinth;

/**
 * A 64-bit count for each bin, kept on a device, to which any number of columns are added. Nulls, NaNs and values
 * outside the bins are left out.
 */
public final class Histogram implements AutoCloseable {
  private final Handle handle;
  private final DataType type;

  private Histogram(long id, DataType type) {
    handle = new Handle(id, Histogram.class);
    this.type = type;
  }

  /** Empty bins on the stream's device, for columns of one type of number, date, time or timestamp. */
  public static Histogram of(DeviceStream stream, DataType type, Bins bins) {
    return new Histogram(Native.get().histogramNew(stream.handle, type.request(), bins.request()), type);
  }

  /** The number of bins. */
  public long bins() {
    return Native.get().histogramBins(handle);
  }

  /**
   * Where a bin starts, or for the index {@link #bins} where the last one ends. Unless the values are floats, an edge
   * that lies between two of them is rounded up.
   */
  public Scalar edge(long index) {
    return new Scalar(new WireReader(Native.get().histogramEdge(handle, index)), type);
  }

  /** Queues the counting of a column's values, on any stream of the device. After an exception none are counted. */
  public void add(DeviceStream stream, Column column) {
    Native.get().histogramAdd(handle, stream.handle, column.handle);
  }

  /** Waits for the counts so far, and brings them to the host. Above 250 million bins, use {@link #toColumn}. */
  public long[] counts(DeviceStream stream) {
    return new WireReader(Native.get().histogramCounts(handle, stream.handle)).numbers();
  }

  /** Queues a copy of the counts so far into a column of uint64, which the caller closes. */
  public Column toColumn(DeviceStream stream) {
    return new Column(Native.get().histogramToColumn(handle, stream.handle));
  }

  @Override
  public void close() {
    handle.close();
  }
}
