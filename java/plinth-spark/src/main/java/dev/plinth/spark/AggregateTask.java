package dev.plinth.spark;

import dev.plinth.Batch;
import dev.plinth.Groups;
import dev.plinth.OutOfMemoryException;
import dev.plinth.PlinthException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.execution.datasources.PartitionedFile;

/** Aggregates one task's splits on its device. It gives no row until it has them all, so Spark can always take over. */
@SuppressWarnings("try") // A turn is only ever closed.
final class AggregateTask {
  /** Each keeps its footer and a stream open. */
  private static final int MOST_OPEN_FILES = 32;

  /** Splits that one reader takes, since they have the same constants. */
  private record Run(List<Object> constants, List<PartitionedFile> splits) {}

  private final DeviceTask task;
  private final ReadSpec spec;
  private final DeviceQuery query;
  private final List<Run> runs = new ArrayList<>();
  private long rowsRead;

  private AggregateTask(DeviceTask task, ReadSpec spec, Query described, PartitionedFile[] splits) throws Declined {
    this.task = task;
    this.spec = spec;
    query = new DeviceQuery(described);
    for (PartitionedFile split : splits) {
      runFor(constantsOf(described.columns(), split)).splits().add(split);
    }
  }

  static Iterator<InternalRow> run(DeviceTask task, ReadSpec spec, Query query, PartitionedFile[] splits)
      throws Declined {
    try {
      return new AggregateTask(task, spec, query, splits).rows();
    } catch (Declined why) {
      task.close();
      throw why;
    }
  }

  private List<Object> constantsOf(ScanColumns columns, PartitionedFile split) throws Declined {
    try {
      return columns.evaluate(query.constants(), split);
    } catch (Exception failure) {
      // In Spark it is an error only if some row gets that far.
      throw task.declined(failure);
    }
  }

  private Run runFor(List<Object> constants) {
    for (Run run : runs) {
      if (run.splits().size() < MOST_OPEN_FILES && Arrays.deepEquals(run.constants().toArray(), constants.toArray())) {
        return run;
      }
    }
    runs.add(new Run(constants, new ArrayList<>()));
    return runs.get(runs.size() - 1);
  }

  private Iterator<InternalRow> rows() throws Declined {
    try {
      Batch result = aggregateWithRetries();
      task.onClose(result::close);
      query.check(task.stream(), result);
      ResultRows rows = new ResultRows(task, result, query.outputs());
      task.context().taskMetrics().inputMetrics().incRecordsRead(rowsRead);
      return rows;
    } catch (PlinthException failure) {
      throw task.declined(failure);
    }
  }

  private Batch aggregateWithRetries() throws Declined {
    while (true) {
      try {
        return aggregate();
      } catch (OutOfMemoryException exhaustion) {
        if (!task.shrink()) {
          throw exhaustion;
        }
      }
    }
  }

  private Batch aggregate() throws Declined {
    rowsRead = 0;
    try (Groups groups = task.stream().groupBy(query.groupBy(), query.schema())) {
      for (Run run : runs) {
        try (SplitReader reader = SplitReader.open(task, spec, run.splits(), query.prune())) {
          for (boolean hasMore = true; hasMore; ) {
            hasMore = addBatch(reader, run.constants(), groups);
          }
        }
      }
      try (DeviceTask.Turn turn = task.admit()) {
        return groups.result();
      }
    }
  }

  private boolean addBatch(SplitReader reader, List<Object> constants, Groups groups) throws Declined {
    try (DeviceTask.Turn turn = task.admit();
        Batch batch = reader.next()) {
      if (batch == null) {
        return false;
      }
      rowsRead += batch.rows();
      if (constants.isEmpty()) {
        groups.add(batch);
      } else {
        try (Batch whole = ConstantColumns.append(task.stream(), batch, query.schema(), constants)) {
          groups.add(whole);
        }
      }
      return true;
    }
  }
}
