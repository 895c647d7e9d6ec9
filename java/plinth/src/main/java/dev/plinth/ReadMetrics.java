package dev.plinth;

/** Counts of a {@link BatchReader}'s work at one moment. */
public final class ReadMetrics {
  private final long rows;
  private final long bytesRead;
  private final long peakBytes;

  ReadMetrics(WireReader in) {
    rows = in.number();
    bytesRead = in.number();
    peakBytes = in.number();
  }

  /** The rows in the batches given. */
  public long rows() {
    return rows;
  }

  /** The bytes taken from the files, apart from their footers. Bytes that were taken twice count twice. */
  public long bytesRead() {
    return bytesRead;
  }

  /** The most device memory that one call has used, with the batch that it gave. */
  public long peakBytes() {
    return peakBytes;
  }

  @Override
  public String toString() {
    return rows + " rows from " + bytesRead + " bytes";
  }
}
