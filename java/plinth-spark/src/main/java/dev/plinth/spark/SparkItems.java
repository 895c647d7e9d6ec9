package dev.plinth.spark;

import java.io.Closeable;
import org.apache.hadoop.io.IOUtils;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.BasePredicate;
import org.apache.spark.sql.execution.datasources.PartitionedFile;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import scala.collection.Iterator;

/** What Spark's own reader gives of a split, less the rows that Plinth has given. */
final class SparkItems implements SplitItems {
  private final ScanOutput output;
  private final Iterator<?> items;
  /** Which rows Plinth counted, or null for all. */
  private final BasePredicate counted;

  private long rowsToSkip;

  SparkItems(ScanTask.Job job, PartitionedFile split, Position start) {
    output = job.output();
    rowsToSkip = start.rows();
    counted = start.isFiltered() && rowsToSkip > 0 ? job.filter().forSpark() : null;
    // Spark pushes down conditions that Plinth does not, and they could skip some of the rows that Plinth counted.
    items = (rowsToSkip > 0 ? job.unfiltered() : job.bySpark()).apply(split);
  }

  @Override
  public Object next() {
    while (items.hasNext()) {
      Object item = items.next();
      if (rowsToSkip == 0) {
        return item;
      } else if (item instanceof ColumnarBatch batch) {
        for (int row = 0; row < batch.numRows(); row++) {
          if (rowsToSkip == 0) {
            return output.rest(batch, row);
          }
          skip(batch.getRow(row));
        }
      } else {
        skip((InternalRow) item);
      }
    }
    return null;
  }

  private void skip(InternalRow row) {
    rowsToSkip -= counted == null || counted.eval(row) ? 1 : 0;
  }

  @Override
  public void close() {
    if (items instanceof Closeable open) {
      IOUtils.closeStream(open);
    }
  }
}
