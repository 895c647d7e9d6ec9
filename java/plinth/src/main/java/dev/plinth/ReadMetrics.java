package dev.plinth;

/** Counts of a {@link BatchReader}'s work at one moment. */
public final class ReadMetrics {
  private final long rows;
  private final long bytesRead;
  private final long peakBytes;
  private final long rowGroupsSkippedByStatistics;
  private final long rowGroupsSkippedByBloomFilter;
  private final long rowGroupsSkippedByDictionary;
  private final long rowsSkippedByPageIndex;
  private final long rowsFilteredOut;
  private final long rowsSkippedInSecondStep;

  ReadMetrics(WireReader in) {
    rows = in.number();
    bytesRead = in.number();
    peakBytes = in.number();
    rowGroupsSkippedByStatistics = in.number();
    rowGroupsSkippedByBloomFilter = in.number();
    rowGroupsSkippedByDictionary = in.number();
    rowsSkippedByPageIndex = in.number();
    rowsFilteredOut = in.number();
    rowsSkippedInSecondStep = in.number();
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

  /** The row groups that the footer's statistics ruled out. Pruning is all done by the first call. */
  public long rowGroupsSkippedByStatistics() {
    return rowGroupsSkippedByStatistics;
  }

  /** The row groups that statistics left and Bloom filters ruled out. */
  public long rowGroupsSkippedByBloomFilter() {
    return rowGroupsSkippedByBloomFilter;
  }

  /** The row groups that those left and dictionaries ruled out. */
  public long rowGroupsSkippedByDictionary() {
    return rowGroupsSkippedByDictionary;
  }

  /** The rows of the remaining row groups that the statistics of pages ruled out. */
  public long rowsSkippedByPageIndex() {
    return rowsSkippedByPageIndex;
  }

  /** The rows that were read, and failed the filter or were deleted. */
  public long rowsFilteredOut() {
    return rowsFilteredOut;
  }

  /** The rows filtered out for which only the filter's own columns were decoded. */
  public long rowsSkippedInSecondStep() {
    return rowsSkippedInSecondStep;
  }

  @Override
  public String toString() {
    return rows + " rows from " + bytesRead + " bytes";
  }
}
