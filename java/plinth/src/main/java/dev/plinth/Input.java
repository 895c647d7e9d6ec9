package dev.plinth;

/**
 * What one run of a {@link Plan} calls for rows or for columns, on the thread that asked for a result, or the {@link
 * Stash} that it fills. Each batch that one gives is on the run's device or on the CPU, and the run closes it.
 */
public interface Input {
  /** The rows of a leaf. */
  interface Rows extends Input {
    /**
     * The next batch, or null after the last.
     *
     * @param bytes the size that suits the run's share of memory
     */
    Batch next(long bytes);

    /** One row of further columns, which all the rows of the last batch share, or null. It stays this input's. */
    default Batch constants() {
      return null;
    }
  }

  /** The rows of a leaf, from a shuffle or a broadcast. */
  interface Blocks extends Input {
    /** The next block, or null after the last. */
    Block next();
  }

  /** Computes columns that Plinth cannot. */
  interface Function extends Input {
    /** A batch with as many rows as the arguments, which are closed afterwards. */
    Batch apply(Batch arguments);
  }
}
