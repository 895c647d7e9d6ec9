package dev.plinth.spark.scan;

import dev.plinth.Batch;
import dev.plinth.CorruptInputException;
import dev.plinth.Split;
import dev.plinth.spark.base.Declined;
import dev.plinth.spark.base.Scala;
import dev.plinth.spark.exec.DeviceTask;
import dev.plinth.spark.exec.Downloads;
import dev.plinth.spark.expr.SparkTypes;
import java.io.Closeable;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.Serializable;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.io.IOUtils;
import org.apache.parquet.HadoopReadOptions;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.hadoop.metadata.BlockMetaData;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.apache.parquet.hadoop.util.HadoopInputFile;
import org.apache.spark.SparkException;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.execution.datasources.PartitionedFile;
import org.apache.spark.sql.execution.vectorized.ColumnVectorUtils;
import org.apache.spark.sql.execution.vectorized.ConstantColumnVector;
import org.apache.spark.sql.execution.vectorized.OnHeapColumnVector;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import scala.Function1;
import scala.collection.AbstractIterator;

/**
 * A split's rows or batches from Spark's reader, or from Plinth's CPU back end if Spark fails on a file with a Cascaded
 * column. Only damage may then cost rows: any other failure is a {@link SparkException}, which no setting ignores.
 */
@SuppressWarnings("unchecked") // Scala's bridges in the superclass.
final class CascadedSplit extends AbstractIterator<Object> implements Closeable {
  private final Opener job;
  private final PartitionedFile split;
  private scala.collection.Iterator<?> bySpark;
  private boolean hasSparksRows;

  /** These are set once Spark has failed. */
  private DeviceTask task;

  private Deque<BlockMetaData> rowGroups;
  private Downloads downloads;
  private SplitReader reader;
  private long rowIndex;
  private Iterator<?> ofWindow = Collections.emptyIterator();

  /** Spark's reader opens the file at once, since Spark 3.5 tells a failure to open from a failure to read. */
  private CascadedSplit(Opener job, PartitionedFile split) {
    this.job = job;
    this.split = split;
    try {
      bySpark = job.bySpark.apply(split);
    } catch (Exception | InternalError failure) {
      takeOver(failure);
    }
  }

  @Override
  public boolean hasNext() {
    if (task == null) {
      try {
        return bySpark.hasNext();
      } catch (Exception | InternalError failure) {
        takeOver(failure);
      }
    }
    try {
      return ofWindow.hasNext() || moveWindow();
    } catch (Declined | IOException | RuntimeException failure) {
      job.context.killTaskIfInterrupted();
      throw Scala.unchecked(failure instanceof CorruptInputException ? failure : unreadable(failure));
    }
  }

  @Override
  public Object next() {
    if (!hasNext()) {
      throw new NoSuchElementException();
    }
    hasSparksRows |= task == null;
    return task == null ? bySpark.next() : ofWindow.next();
  }

  /** Cascaded chunks bear LZO's id. Finding them needs no native library, which an executor may be unable to load. */
  private void takeOver(Throwable failure) {
    close();
    job.context.killTaskIfInterrupted();
    Configuration hadoop = job.spec.hadoop();
    var range = HadoopReadOptions.builder(hadoop).withRange(split.start(), split.start() + split.length()).build();
    try (var file = ParquetFileReader.open(HadoopInputFile.fromPath(split.toPath(), hadoop), range)) {
      rowGroups = new ArrayDeque<>(file.getRowGroups());
    } catch (IOException | RuntimeException unreadable) {
      throw Scala.unchecked(failure.toString().contains("LzoCodec") ? unreadable(failure) : failure);
    }
    if (rowGroups.stream()
            .flatMap(it -> it.getColumns().stream())
            .noneMatch(it -> it.getCodec() == CompressionCodecName.LZO)) {
      throw Scala.unchecked(failure);
    } else if (hasSparksRows) {
      // Spark does not tell which rows its filters skipped, so there is no place to go on from.
      throw Scala.unchecked(unreadable(failure));
    }
    try {
      task = DeviceTask.startOnHost(job.context);
    } catch (RuntimeException | LinkageError noLibrary) {
      throw Scala.unchecked(unreadable(noLibrary));
    }
    downloads = Downloads.open(task, SparkTypes.typesOf(job.spec.columns));
    task.onClose(this::endRowGroup);
  }

  private boolean moveWindow() throws Declined, IOException {
    synchronized (task) {
      task.checkOpen();
      ColumnarBatch window;
      while ((window = downloads.nextWindow(job.batchRows > 0 ? job.batchRows : Downloads.WINDOW_ROWS)) == null) {
        if (!load()) {
          return false;
        }
      }
      ofWindow = job.itemsOf(window, rowIndex, split);
      rowIndex += window.numRows();
      return true;
    }
  }

  /** False after the last row group. */
  private boolean load() throws Declined, IOException {
    if (reader == null && !rowGroups.isEmpty()) {
      BlockMetaData group = rowGroups.pop();
      rowIndex = group.getRowIndexOffset();
      reader = new SplitReader(task, job.spec);
      reader.add(FileSplits.alone(split, job.spec), Split.rows(rowIndex, group.getRowCount()));
      reader.start(Downloads.BATCH_BYTES, scan -> {});
    } else if (reader == null) {
      return false;
    }
    try (Batch batch = reader.next(any -> {})) {
      if (batch == null) {
        endRowGroup();
      } else {
        downloads.load(batch);
      }
    }
    return true;
  }

  private void endRowGroup() {
    if (reader != null) {
      reader.close();
      reader = null;
    }
  }

  private SparkException unreadable(Throwable cause) {
    String problem = " has a Cascaded or LZO column, and neither Spark nor Plinth could read it: ";
    return new SparkException(split.toPath() + problem + cause.getMessage(), cause);
  }

  @Override
  public void close() {
    if (bySpark instanceof Closeable) {
      IOUtils.closeStream((Closeable) bySpark);
    }
    if (task != null) {
      task.close();
    }
  }

  /** Opens a task's splits. Spark gives each task a copy of its own. */
  static final class Opener
      implements Function1<PartitionedFile, scala.collection.Iterator<InternalRow>>, Serializable {
    private static final long serialVersionUID = 1;

    private final Function1<PartitionedFile, scala.collection.Iterator<InternalRow>> bySpark;
    private final ReadSpec spec;
    private final int rowIndexPlace;
    private final StructType partitions;
    private final int batchRows;
    private transient TaskContext context;

    /**
     * @param rowIndexPlace where among the files' columns Spark expects each row's index, or -1
     * @param batchRows 0 where it expects rows
     */
    Opener(
        Function1<PartitionedFile, scala.collection.Iterator<InternalRow>> bySpark,
        ReadSpec spec,
        int rowIndexPlace,
        StructType partitions,
        int batchRows) {
      this.bySpark = bySpark;
      this.spec = spec;
      this.rowIndexPlace = rowIndexPlace;
      this.partitions = partitions;
      this.batchRows = batchRows;
    }

    /** A task makes its copy on its own thread. The thread that asks for the rows may know nothing of the task. */
    private void readObject(ObjectInputStream in) throws IOException, ClassNotFoundException {
      in.defaultReadObject();
      context = TaskContext.get();
    }

    /** Spark's own readers pass batches off as rows in the same way. */
    @Override
    public scala.collection.Iterator<InternalRow> apply(PartitionedFile split) {
      return (scala.collection.Iterator<InternalRow>) (scala.collection.Iterator<?>) new CascadedSplit(this, split);
    }

    private Iterator<?> itemsOf(ColumnarBatch window, long firstRow, PartitionedFile split) {
      int rows = window.numRows();
      List<ColumnVector> vectors =
          IntStream.range(0, window.numCols()).mapToObj(window::column).collect(Collectors.toList());
      if (rowIndexPlace >= 0) {
        var indexes = new OnHeapColumnVector(rows, DataTypes.LongType);
        indexes.putLongs(0, rows, LongStream.range(firstRow, firstRow + rows).toArray(), 0);
        vectors.add(rowIndexPlace, indexes);
      }
      for (int index = 0; index < partitions.size(); index++) {
        var constant = new ConstantColumnVector(rows, partitions.fields()[index].dataType());
        ColumnVectorUtils.populate(constant, split.partitionValues(), index);
        vectors.add(constant);
      }
      ColumnarBatch batch = new ColumnarBatch(vectors.toArray(ColumnVector[]::new), rows);
      if (batchRows > 0) {
        return List.of(batch).iterator();
      }
      var toUnsafe = UnsafeProjection.create(vectors.stream().map(ColumnVector::dataType).toArray(DataType[]::new));
      return IntStream.range(0, rows).mapToObj(row -> toUnsafe.apply(batch.getRow(row))).iterator();
    }
  }
}
