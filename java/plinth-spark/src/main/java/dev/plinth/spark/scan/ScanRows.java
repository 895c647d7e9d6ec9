package dev.plinth.spark.scan;

import dev.plinth.Batch;
import dev.plinth.BatchReader;
import dev.plinth.DeviceLostException;
import dev.plinth.Input;
import dev.plinth.spark.base.Declined;
import dev.plinth.spark.base.Scala;
import dev.plinth.spark.base.Settings;
import dev.plinth.spark.exec.DeviceTask;
import dev.plinth.spark.exec.RowWriter;
import dev.plinth.spark.exec.SparkRows;
import dev.plinth.spark.expr.SparkTypes;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import org.apache.spark.rdd.InputFileBlockHolder;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.DataType;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A task's splits, in order, as the batches of a plan's input. Plinth reads them, and Spark's reader takes over any
 * that it cannot, at the row where it stopped. So the query's errors are Spark's, for {@code ignoreCorruptFiles} to
 * judge.
 */
final class ScanRows implements Input.Rows {
  private static final Logger LOG = LoggerFactory.getLogger(ScanRows.class);
  /** Each keeps its footer and a stream open. */
  private static final int MOST_OPEN_FILES = 32;

  private final DeviceTask task;
  private final ScanJob job;
  private final List<DataType> constantTypes;
  private final Deque<DataSplit> waiting;
  private int mostSplits;

  /** The splits in progress, which have the same constants. */
  private final List<DataSplit> run = new ArrayList<>();
  /** While there are some, one of these two is reading them. */
  private SplitReader reader;

  private SparkRows sparksRows;
  private Batch constants;
  private boolean hasRunGivenRows;

  ScanRows(DeviceTask task, ScanJob job, List<DataType> constantTypes, List<DataSplit> splits) {
    this.task = task;
    this.job = job;
    this.constantTypes = constantTypes;
    waiting = new ArrayDeque<>(splits);
    mostSplits = job.namesFiles ? 1 : MOST_OPEN_FILES;
    task.onClose(this::endRun);
  }

  @Override
  public Batch next(long bytes) {
    while (!run.isEmpty() || !waiting.isEmpty()) {
      task.checkOpen();
      if (run.isEmpty()) {
        startRun(bytes);
      }
      Batch batch = reader == null ? null : read();
      batch = sparksRows == null ? batch : sparksRows.next(bytes);
      if (batch != null) {
        InputFileBlockHolder.set(run.get(0).path, run.get(0).start, run.get(0).length);
        hasRunGivenRows = true;
        return batch;
      }
      endRun();
    }
    InputFileBlockHolder.unset();
    return null;
  }

  @Override
  public Batch constants() {
    return constants;
  }

  private void startRun(long batchBytes) {
    Object[] values = waiting.peek().constants();
    reader = new SplitReader(task, job.spec);
    try {
      do {
        run.add(waiting.pop());
        DataSplit split = run.get(run.size() - 1);
        reader.add(split, split.rows());
      } while (run.size() < mostSplits && !waiting.isEmpty()
          && Arrays.deepEquals(values, waiting.peek().constants()));
      reader.start(batchBytes, job.conditions::addTo);
    } catch (Declined | IOException | RuntimeException failure) {
      recover(failure, 0, 0);
      return;
    }
    if (values.length > 0) {
      constants = RowWriter.oneRow(task, constantTypes, values);
    }
  }

  /** Null after the last batch, and after a failure. */
  private Batch read() {
    Optional<BatchReader.Position> start = reader.position();
    if (start.isEmpty()) {
      return null;
    }
    try {
      Batch batch = reader.next(each -> job.conditions.check(task.stream(), each));
      reader.countRecords();
      return batch;
    } catch (Declined | RuntimeException failure) {
      recover(failure, hasRunGivenRows ? start.get().part() : 0, hasRunGivenRows ? start.get().row() : 0);
      return null;
    }
  }

  /** The fault may be in any of the splits that are left, so from now on each is read alone. */
  private void recover(Exception failure, int part, long firstRow) {
    task.checkOpen();
    DataSplit split = run.get(part);
    if (failure instanceof DeviceLostException || firstRow > 0 && !split.isResumable()) {
      throw Scala.unchecked(failure);
    }
    boolean isUntouched = firstRow == 0 && run.size() > part + 1;
    for (int index = run.size() - 1; index >= (isUntouched ? part : part + 1); index--) {
      waiting.push(run.get(index));
    }
    mostSplits = 1;
    endRun();
    if (!isUntouched) {
      Settings.allowFallback(SQLConf.get(), "Spark would read " + split.path + ": " + failure.getMessage());
      LOG.info("The scan of {} falls back to Spark: {}", split.path, failure.getMessage());
      job.operatorMetrics.noteFallback();
      run.add(split);
      List<DataType> types = new ArrayList<>(SparkTypes.typesOf(job.spec.columns));
      types.addAll(constantTypes);
      sparksRows = new SparkRows(task, types, split.bySpark(firstRow));
    }
  }

  private void endRun() {
    if (reader != null) {
      reader.addTo(job.metrics);
      reader.close();
    }
    if (constants != null) {
      constants.close();
    }
    run.clear();
    hasRunGivenRows = false;
    reader = null;
    sparksRows = null;
    constants = null;
  }
}
