package dev.plinth.spark;

/** One reader's batches or rows of a split, as {@link ScanOutput} says. Each is valid until the next is asked for. */
interface SplitItems extends AutoCloseable {
  /** Null after the last. */
  Object next() throws Declined;

  @Override
  void close();

  /** How far a split has been read: some rows, of those that pass the scan's filter or of all. */
  record Position(long rows, boolean isFiltered) {
    static final Position START = new Position(0, false);
  }
}
