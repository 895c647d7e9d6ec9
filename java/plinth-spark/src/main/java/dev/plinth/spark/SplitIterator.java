package dev.plinth.spark;

import dev.plinth.CorruptInputException;
import dev.plinth.spark.SplitItems.Position;
import java.io.Closeable;
import java.io.IOException;
import java.util.NoSuchElementException;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.apache.parquet.hadoop.util.HadoopInputFile;
import org.apache.spark.SparkException;
import org.apache.spark.sql.execution.datasources.PartitionedFile;
import scala.collection.AbstractIterator;

/**
 * A split's rows, from the first of three readers that can give them. Each takes over at the row where the last stopped.
 *
 * <ol>
 *   <li>Plinth, if the scan is Plinth's. Whatever goes wrong here goes no further.
 *   <li>Spark, whose errors are the query's, for {@code ignoreCorruptFiles} to judge.
 *   <li>Plinth on the CPU, if Spark failed on a file with a Cascaded column. Only damage may then cost rows: any other
 *       failure is a {@link SparkException}, which no setting ignores.
 * </ol>
 */
@SuppressWarnings("unchecked") // Scala's bridges in the superclass.
final class SplitIterator extends AbstractIterator<Object> implements Closeable {
  private enum Stage {
    PLINTH,
    SPARK,
    CASCADED,
    OVER
  }

  private final ScanTask task;
  private final PartitionedFile split;
  private Stage stage;
  private SplitItems items;
  private Position position = Position.START;
  private boolean hasSparksRows;
  private Object ahead;

  SplitIterator(ScanTask task, PartitionedFile split) {
    this.task = task;
    this.split = split;
    stage = task.job().prefersPlinth() ? Stage.PLINTH : Stage.SPARK;
  }

  @Override
  public boolean hasNext() {
    while (ahead == null && stage != Stage.OVER) {
      try {
        ahead = read();
      } catch (Exception | InternalError failure) {
        recover(failure);
        continue;
      }
      if (ahead == null) {
        close();
      }
    }
    return ahead != null;
  }

  @Override
  public Object next() {
    if (!hasNext()) {
      throw new NoSuchElementException();
    }
    Object item = ahead;
    ahead = null;
    return item;
  }

  private Object read() throws Declined {
    if (items == null) {
      items = stage == Stage.SPARK
          ? new SparkItems(task.job(), split, position)
          : new PlinthItems(task.job(), stage == Stage.PLINTH ? task.onPreferredDevice() : task.onCpu(), split, position);
    }
    Object item = items.next();
    hasSparksRows |= stage == Stage.SPARK && item != null;
    return item;
  }

  /** Moves on to the next reader, or throws. */
  private void recover(Throwable failure) {
    Stage failed = stage;
    if (items instanceof PlinthItems plinth) {
      position = plinth.position();
    }
    close();
    task.context().killTaskIfInterrupted();
    if (task.context().isCompleted()) {
      // A thread that outlives its task must not take the rows so far for all of them.
      throw unchecked(new SparkException("The task has ended, and reads no more of " + split.toPath(), failure));
    } else if (failed == Stage.PLINTH) {
      task.noteFallback(split, failure instanceof Declined why ? why : new Declined(failure.toString(), failure));
      stage = Stage.SPARK;
    } else if (failed == Stage.CASCADED) {
      throw unchecked(failure.getCause() instanceof CorruptInputException damage ? damage : unreadable(failure));
    } else if (!mayBeCascaded(failure)) {
      throw unchecked(failure);
    } else if (hasSparksRows) {
      // Spark does not tell which rows its filters skipped, so there is no place to go on from.
      throw unchecked(unreadable(failure));
    } else {
      stage = Stage.CASCADED;
    }
  }

  /** Cascaded chunks bear LZO's id. This needs no native library, which an executor may be unable to load. */
  private boolean mayBeCascaded(Throwable sparksFailure) {
    try (var file = ParquetFileReader.open(HadoopInputFile.fromPath(split.toPath(), task.job().spec().hadoop()))) {
      return file.getRowGroups().stream()
          .flatMap(group -> group.getColumns().stream())
          .anyMatch(chunk -> chunk.getCodec() == CompressionCodecName.LZO);
    } catch (IOException | RuntimeException unreadable) {
      return sparksFailure.toString().contains("LzoCodec");
    }
  }

  private SparkException unreadable(Throwable cause) {
    String problem = " has a Cascaded or LZO column, and neither Spark nor Plinth could read it: ";
    return new SparkException(split.toPath() + problem + cause.getMessage(), cause);
  }

  /** Throws it whether it is checked or not, as Scala does. */
  private static <T extends Throwable> RuntimeException unchecked(Throwable failure) throws T {
    throw (T) failure;
  }

  @Override
  public void close() {
    stage = Stage.OVER;
    SplitItems closing = items;
    items = null;
    if (closing != null) {
      closing.close();
    }
  }
}
