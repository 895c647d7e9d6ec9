package dev.plinth.spark.scan;

import dev.plinth.ParquetFile;
import dev.plinth.Split;
import dev.plinth.spark.base.Declined;
import java.io.IOException;
import java.util.BitSet;
import java.util.Iterator;
import org.apache.spark.sql.catalyst.InternalRow;

/** Some bytes of a Parquet file, with what its table says of them. It lives in one task. */
abstract class DataSplit {
  final String path;
  final long start;
  final long length;

  DataSplit(String path, long start, long length) {
    this.path = path;
    this.start = start;
    this.length = length;
  }

  abstract FileSource open(ReadAhead ahead) throws Declined, IOException;

  /** The values of the scan's constant columns, as Catalyst's. */
  Object[] constants() {
    return new Object[0];
  }

  /** The rows of its file that the table has deleted. It need only be right about the split's own. */
  BitSet deleted(ParquetFile file) throws Declined, IOException {
    return new BitSet();
  }

  /** Whether Spark's reader can go on from any row. Otherwise it can only read the whole split. */
  abstract boolean isResumable();

  /** The scan's output from Spark's reader, from this row of the file on. */
  abstract Iterator<InternalRow> bySpark(long firstRow);

  /** Its row groups. */
  Split rows() {
    return Split.bytes(start, length);
  }

  /** Adds a row to a set of deleted ones. */
  static void delete(BitSet rows, long row) {
    if (row >= Integer.MAX_VALUE) {
      throw new UnsupportedOperationException("a deleted row is past the first 2^31 of its file");
    }
    rows.set((int) row);
  }
}
