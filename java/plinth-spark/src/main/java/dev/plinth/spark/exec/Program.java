package dev.plinth.spark.exec;

import static java.util.stream.Collectors.toList;

import dev.plinth.Batch;
import dev.plinth.Execution;
import dev.plinth.Input;
import dev.plinth.InputOutputException;
import dev.plinth.InvalidArgumentException;
import dev.plinth.spark.base.Scala;
import java.io.Serializable;
import java.util.Iterator;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.types.DataTypes;

/** A fragment of a plan as it travels to the tasks: its message, and what Spark does around that. */
public final class Program implements Serializable {
  private static final long serialVersionUID = 1;

  /** Opens one input of a fragment. One whose rows differ among the tasks takes the next of its task's feeds. */
  public interface Source extends Serializable {
    Input open(DeviceTask task, TaskInputs taskInputs);
  }

  /** The feeds of one task, in the order of the sources that take them, and the number of its partition. */
  public static final class TaskInputs {
    private final int partition;
    private final Iterator<Feed> feeds;

    private TaskInputs(int partition, Feed[] feeds) {
      this.partition = partition;
      this.feeds = List.of(feeds).iterator();
    }

    public Feed nextFeed() {
      return feeds.next();
    }

    /** What gives one row with the number of its partition. */
    public Input.Function partitionId(DeviceTask task) {
      return any -> RowWriter.oneRow(task, List.of(DataTypes.IntegerType), new Object[] {partition});
    }
  }

  private final String message;
  private final List<Source> sources;
  private final List<Evaluation> fallible;
  private final List<OperatorMetrics> metrics;

  /**
   * @param fallible each expression that may fail, in the order in which rows meet them
   * @param metrics those of each metered operator
   */
  public Program(String message, List<Source> sources, List<Evaluation> fallible, List<OperatorMetrics> metrics) {
    this.message = message;
    this.sources = sources;
    this.fallible = fallible;
    this.metrics = metrics;
  }

  /** Its batches over each partition's feeds. They stay on the device. */
  public RDD<Feed> over(RDD<Feed[]> feeds, boolean keepsOrder) {
    return PartitionRdd.ofFeeds(feeds, keepsOrder,
        (parent, split, context) -> task -> start(task, split.index(), parent.iterator(split, context).next()));
  }

  private Input.Rows start(DeviceTask task, int partition, Feed[] feeds) {
    TaskInputs taskInputs = new TaskInputs(partition, feeds);
    List<Input> inputs = sources.stream().map(source -> source.open(task, taskInputs)).collect(toList());
    Execution execution = task.devices().plans().execute(task, message, inputs);
    metrics.forEach(task.hasFallenBack() ? OperatorMetrics::noteFallback : OperatorMetrics::noteTask);
    task.onCancel(execution::cancel);
    task.onClose(() -> finish(execution));
    return bytes -> next(task, execution);
  }

  private Batch next(DeviceTask task, Execution execution) {
    try {
      return execution.next();
    } catch (InputOutputException failure) {
      throw failure.getCause() == null ? failure : Scala.unchecked(failure.getCause());
    } catch (InvalidArgumentException failure) {
      execution.takeFailedRow().ifPresent(row -> raiseSparksError(task, row));
      throw failure;
    }
  }

  /** The row has passed the expressions before the one that overflowed, so that is the first to fail in Spark too. */
  private void raiseSparksError(DeviceTask task, Batch row) {
    try (row) {
      fallible.stream().filter(each -> each.appliesTo(row)).forEach(each -> each.start(task).apply(row).close());
    }
  }

  private void finish(Execution execution) {
    try (execution) {
      List<Execution.Metrics> work = execution.metrics();
      IntStream.range(0, work.size()).forEach(place -> metrics.get(place).add(work.get(place)));
    }
  }
}
