package dev.plinth.spark.write;

import static java.util.stream.Collectors.toList;

import dev.plinth.Batch;
import dev.plinth.Column;
import dev.plinth.DeviceLostException;
import dev.plinth.Field;
import dev.plinth.Input;
import dev.plinth.ParquetWriter;
import dev.plinth.PlinthException;
import dev.plinth.Schema;
import dev.plinth.Sink;
import dev.plinth.WriteOptions;
import dev.plinth.spark.base.Declined;
import dev.plinth.spark.base.Scala;
import dev.plinth.spark.exec.DeviceTask;
import dev.plinth.spark.exec.Downloads;
import dev.plinth.spark.exec.Feed;
import dev.plinth.spark.exec.PartitionRdd;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapreduce.TaskAttemptContext;
import org.apache.parquet.hadoop.util.HadoopOutputFile;
import org.apache.spark.TaskContext;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.errors.QueryExecutionErrors;
import org.apache.spark.sql.execution.datasources.OutputWriter;
import org.apache.spark.sql.execution.datasources.OutputWriterFactory;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.vectorized.ColumnarBatch;

/**
 * Has Spark's own writing task write files from a device.
 *
 * <p>That task names the files, counts their rows and commits them, and takes a row at a time. So it is given rows that
 * have only the <i>keys</i>, which are the columns that choose a partition or a bucket. A file notes how many it has
 * been handed, and writes as many rows of the batch that they came from. Each task has its own copy of this.
 */
public final class DeviceFiles extends OutputWriterFactory {
  /** What suits a batch, which has about as much as a row group. */
  public static final long BATCH_BYTES = 128 << 20;

  private static final long serialVersionUID = 1;

  private final WriteSpec spec;
  private final OutputWriterFactory sparks;
  private final List<DataType> keyTypes;
  /** Null in the task that Spark makes up for a write of no partitions. */
  private transient Rows rows;

  public DeviceFiles(WriteSpec spec, OutputWriterFactory sparks, List<DataType> keyTypes) {
    this.spec = spec;
    this.sparks = sparks;
    this.keyTypes = keyTypes;
  }

  /** @param batches have the files' columns, and then the keys */
  public RDD<InternalRow> keysOf(RDD<Feed> batches) {
    return new PartitionRdd<>(batches, InternalRow.class, true,
        (parent, split, context) -> rows = new Rows(context, parent.iterator(split, context).next()));
  }

  @Override
  public String getFileExtension(TaskAttemptContext context) {
    return sparks.getFileExtension(context);
  }

  @Override
  public OutputWriter newInstance(String path, StructType ignored, TaskAttemptContext context) {
    if (rows == null || !rows.hasAny()) {
      return sparks.newInstance(path, ignored, context);
    }
    try {
      return rows.file = new File(path, context.getConfiguration());
    } catch (Declined | IOException failure) {
      throw Scala.unchecked(failure);
    }
  }

  /** A task's rows of keys. If the device is lost or too small before the first, they start again on the CPU. */
  private final class Rows implements Iterator<InternalRow> {
    private final Feed feed;
    private DeviceTask task;
    private Input.Rows batches;
    private Downloads downloads;
    private Iterator<InternalRow> keys = Collections.emptyIterator();
    private boolean hasStarted;
    private boolean hasEnded;
    private boolean hasFailed;

    /** The files' columns, and how many of their rows have been written and have been handed to {@link #file}. */
    private Batch batch;

    private long written;
    private long handed;
    private File file;

    Rows(TaskContext context, Feed feed) {
      this.feed = feed;
      task = DeviceTask.start(context);
    }

    boolean hasAny() {
      return hasStarted || hasNext();
    }

    @Override
    public boolean hasNext() {
      while (!keys.hasNext() && !hasEnded) {
        hasFailed = true;
        try {
          advance();
        } catch (PlinthException failure) {
          task = task.after(failure, !hasStarted);
          batches = null;
        }
        hasFailed = false;
      }
      return !hasEnded;
    }

    @Override
    public InternalRow next() {
      return keys.next();
    }

    private void advance() {
      task.checkOpen();
      if (batches == null) {
        downloads = Downloads.open(task, keyTypes);
        task.onClose(this::dropBatch);
        batches = feed.batches(task);
      }
      ColumnarBatch window = downloads.nextWindow(Downloads.WINDOW_ROWS);
      if (window != null) {
        keys = window.rowIterator();
        return;
      }
      flush();
      dropBatch();
      try (Batch all = batches.next(BATCH_BYTES)) {
        hasEnded = all == null;
        if (all != null) {
          load(all);
        }
      }
    }

    private void load(Batch all) {
      List<Field> fields = all.schema().fields();
      List<Column> columns = IntStream.range(0, fields.size()).mapToObj(all::column).collect(toList());
      int firstKey = fields.size() - keyTypes.size();
      batch = Batch.of(Schema.of(fields.subList(0, firstKey)), all.rows(), columns.subList(0, firstKey));
      downloads.load(columns.subList(firstKey, columns.size()), all.rows());
      written = handed = 0;
      hasStarted = true;
    }

    void flush() {
      if (handed > written) {
        try (Batch part = batch.slice(written, handed - written)) {
          file.write(part);
        }
        written = handed;
      }
    }

    private void dropBatch() {
      if (batch != null) {
        batch.close();
        batch = null;
      }
    }
  }

  private final class File extends OutputWriter {
    private final String path;
    private final ParquetWriter writer;

    File(String path, Configuration job) throws Declined, IOException {
      this.path = path;
      Schema schema = spec.schema();
      WriteOptions options = spec.options(job);
      OutputStream out = HadoopOutputFile.fromPath(new Path(path), job).create(WriterSettings.blockBytes(job));
      writer = rows.task.stream().write(Sink.of(out, path), schema, options);
      rows.task.onClose(writer::close);
    }

    @Override
    public void write(InternalRow keys) {
      rows.handed++;
    }

    /** An error of a write is wrapped as Spark's own writer's would be. */
    void write(Batch part) {
      try {
        spec.checkDates(rows.task.stream(), part);
        writer.write(part);
      } catch (RuntimeException failure) {
        throw failure instanceof DeviceLostException
            ? failure
            : Scala.unchecked(QueryExecutionErrors.taskFailedWhileWritingRowsError(path, failure));
      }
    }

    /** Spark also closes the file of a task that has failed, which it then deletes. */
    @Override
    public void close() {
      try (writer) {
        if (!rows.hasFailed) {
          rows.flush();
          writer.commit();
        }
      } catch (DeviceLostException loss) {
        rows.task.after(loss, false);
      }
    }

    @Override
    public String path() {
      return path;
    }
  }
}
