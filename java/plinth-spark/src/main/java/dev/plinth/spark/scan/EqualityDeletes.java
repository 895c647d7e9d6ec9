package dev.plinth.spark.scan;

import dev.plinth.Batch;
import dev.plinth.BatchReader;
import dev.plinth.Column;
import dev.plinth.DeviceStream;
import dev.plinth.Execution;
import dev.plinth.Expr;
import dev.plinth.Join;
import dev.plinth.JoinTable;
import dev.plinth.Match;
import dev.plinth.ParquetFile;
import dev.plinth.Scan;
import dev.plinth.Schema;
import dev.plinth.Split;
import dev.plinth.spark.base.Declined;
import dev.plinth.spark.exec.DeviceTask;
import dev.plinth.spark.exec.Downloads;
import dev.plinth.spark.exec.RowWriter;
import dev.plinth.spark.expr.SparkTypes;
import java.util.BitSet;
import java.util.Optional;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/**
 * The keys of rows that a table has deleted, in a join's table on a device. Reading a split's keys first turns them
 * into the places of rows, which is how a scan takes every kind of delete.
 */
final class EqualityDeletes implements AutoCloseable {
  private final DeviceTask task;
  private final StructType columns;
  private final Schema schema;
  private final JoinTable table;

  private EqualityDeletes(DeviceTask task, StructType columns, Batch keys) throws Declined {
    this.task = task;
    this.columns = columns;
    schema = SparkTypes.schema(columns, true);
    Join.Builder join = Join.builder(Join.Kind.EXISTENCE).columns("exists");
    for (int place = 0; place < columns.size(); place++) {
      join.onNullSafe(Expr.col(schema.fields().get(place).name()), Expr.col(keys.schema().fields().get(place).name()));
    }
    table = task.stream().joinTable(join.build(), keys, schema);
  }

  static final class Builder {
    private final StructType keys;
    private final RowWriter rows;

    /** @param keys each has its field id */
    Builder(StructType keys) throws Declined {
      if (keys.existsRecursively(SparkTypes::isFloat)) {
        throw new Declined("its equality deletes compare floats");
      }
      this.keys = keys;
      rows = new RowWriter(SparkTypes.typesOf(keys));
    }

    /** Adds a key, given Catalyst's value of each of its parts. */
    void add(IntFunction<Object> parts) {
      rows.append(new GenericInternalRow(IntStream.range(0, keys.size()).mapToObj(parts).toArray()));
    }

    /** The columns get names of their own, since files have them by their ids. */
    EqualityDeletes build(DeviceTask task) throws Declined {
      StructType columns = new StructType();
      for (StructField key : keys.fields()) {
        columns = columns.add("key" + columns.size(), key.dataType(), true, key.metadata());
      }
      try (Batch onHost = rows.finish(task); Batch onDevice = task.upload(onHost)) {
        return new EqualityDeletes(task, columns, onDevice);
      }
    }
  }

  /** Adds the rows of a split that have one of the keys. */
  void mark(ParquetFile file, Split split, BitSet deleted) throws Declined {
    FileCheck.checkHasValues(file, columns);
    DeviceStream stream = task.stream();
    Scan scan = Scan.builder().add(file, split).schema(schema, Match.FIELD_ID).batchBytes(Downloads.BATCH_BYTES)
        .build();
    try (BatchReader reader = stream.read(scan)) {
      for (Optional<BatchReader.Position> start; (start = reader.position()).isPresent(); ) {
        try (Batch keys = reader.next(); Execution matches = stream.probe(table, keys)) {
          long row = start.get().row();
          for (Batch next; (next = matches.next()) != null; ) {
            try (Batch flags = next) {
              markSet(flags.column(0), row, deleted);
              row += flags.rows();
            }
          }
        }
      }
    }
  }

  private void markSet(Column flags, long firstRow, BitSet deleted) {
    BitSet bits = BitSet.valueOf(task.stream().toByteArray(flags.values().orElseThrow()));
    int first = Math.toIntExact(flags.offset());
    bits.get(first, first + (int) flags.length()).stream().forEach(row -> DataSplit.delete(deleted, firstRow + row));
  }

  @Override
  public void close() {
    table.close();
  }
}
