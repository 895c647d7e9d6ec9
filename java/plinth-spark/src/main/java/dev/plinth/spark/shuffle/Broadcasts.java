package dev.plinth.spark.shuffle;

import static java.util.stream.Collectors.toList;

import dev.plinth.Batch;
import dev.plinth.DeviceStream;
import dev.plinth.HostBuffer;
import dev.plinth.Plan;
import dev.plinth.Reduction;
import dev.plinth.Scalar;
import dev.plinth.spark.base.Declined;
import dev.plinth.spark.base.Scala;
import dev.plinth.spark.exec.Devices;
import dev.plinth.spark.exec.Feed;
import dev.plinth.spark.exec.PartitionRdd;
import dev.plinth.spark.exec.Program;
import dev.plinth.spark.exec.SparkRows;
import dev.plinth.spark.expr.Parts;
import dev.plinth.spark.expr.SparkTypes;
import java.io.Serializable;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.spark.TaskContext;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.execution.joins.EmptyHashedRelation$;
import org.apache.spark.sql.execution.joins.HashedRelation;
import org.apache.spark.sql.execution.joins.HashedRelationWithAllNullKeys$;
import org.apache.spark.sql.types.DataType;
import scala.Product2;
import scala.reflect.ClassTag$;
import scala.runtime.AbstractFunction2;

/** The rows of a broadcast, on their way to the driver and from it. */
public final class Broadcasts {
  /** The driver takes too long to look at more packed bytes than these. */
  private static final long MOST_MEASURED_BYTES = 4 << 20;

  private Broadcasts() {}

  /** The packed batches of a fragment that ends with an exchange into one partition, each as a row of bytes. */
  public static RDD<InternalRow> pack(RDD<Feed> dealers, ExchangeMetrics metrics) {
    return new PartitionRdd<>(dealers, InternalRow.class, true, (parent, split, context) -> {
      var records = MapOutput.recordsOf(parent.iterator(split, context).next(), 1, context, metrics);
      return Scala.javaIterator(Scala.iterator(records).map(Product2::_2));
    });
  }

  /** Brings such rows to the driver. */
  public static List<InternalRow> collect(RDD<InternalRow> rows) {
    var ofTasks = rows.context().runJob(rows, new Gather(), ClassTag$.MODULE$.apply(InternalRow[].class));
    return Stream.of((InternalRow[][]) ofTasks).flatMap(Stream::of).collect(toList());
  }

  /** A class, since Spark's closure cleaner would spend milliseconds on the bytecode of a lambda. */
  private static final class Gather
      extends AbstractFunction2<TaskContext, scala.collection.Iterator<InternalRow>, InternalRow[]>
      implements Serializable {
    private static final long serialVersionUID = 1;

    @Override
    public InternalRow[] apply(TaskContext task, scala.collection.Iterator<InternalRow> rows) {
      return Scala.list(rows.map(InternalRow::copy).toList()).toArray(InternalRow[]::new);
    }
  }

  /** Gives such rows once they have been broadcast. They are fetched only if the task is the one to build them. */
  public static Program.Source ofPacked(Broadcast<Object> rows) {
    return (task, inputs) -> MapOutput.blocksOf(lazily(() -> Stream.of((InternalRow[]) rows.value())));
  }

  /** On the driver, the least and the greatest of one column of such rows, if they have values and are not too many. */
  public static Optional<long[]> rangeOf(Broadcast<Object> rows, List<Attribute> columns, int place) throws Declined {
    List<byte[]> blocks = Stream.of((InternalRow[]) rows.value()).map(row -> row.getBinary(0)).collect(toList());
    if (blocks.stream().mapToLong(block -> block.length).sum() > MOST_MEASURED_BYTES) {
      return Optional.empty();
    }
    List<Object> fields = new ArrayList<>();
    for (Attribute column : columns) {
      fields.add(List.of("c" + fields.size(), SparkTypes.message(column.dataType())));
    }
    var operators = List.of(Map.of("input", Map.of("fields", fields)));
    LongSummaryStatistics ends = new LongSummaryStatistics();
    try (Plan plan = Plan.fromMessage(Parts.json(Map.of("expressions", List.of(), "operators", operators)));
        DeviceStream stream = Devices.get().host().newStream()) {
      for (byte[] block : blocks) {
        try (HostBuffer bytes = HostBuffer.wrap(ByteBuffer.allocateDirect(block.length).put(block).flip());
            Batch batch = stream.unpack(plan.schema(), bytes)) {
          var both = stream.reduce(batch.column(place), Reduction.min(), Reduction.max());
          both.stream().filter(end -> !end.isNull()).mapToLong(Scalar::asLong).forEach(ends);
        }
      }
    }
    return ends.getCount() == 0 ? Optional.empty() : Optional.of(new long[] {ends.getMin(), ends.getMax()});
  }

  /** Gives the rows of a broadcast of Spark's own, which have these types. */
  public static Program.Source ofSparks(Broadcast<Object> relation, List<DataType> types) {
    return (task, inputs) -> new SparkRows(task, types, lazily(() -> rowsOf(relation.value(), types.size())));
  }

  private static Iterator<InternalRow> lazily(Supplier<Stream<InternalRow>> rows) {
    return Scala.javaIterator(
        Scala.iterator(List.of(rows).iterator()).flatMap(it -> Scala.iterator(it.get().iterator())));
  }

  /** A hashed relation has no rows whose keys are null. One for {@code not in} only says so if there were any. */
  private static Stream<InternalRow> rowsOf(Object value, int columns) {
    if (value instanceof InternalRow[]) {
      return Stream.of((InternalRow[]) value);
    } else if (value == HashedRelationWithAllNullKeys$.MODULE$) {
      return Stream.of(new GenericInternalRow(columns));
    } else if (value == EmptyHashedRelation$.MODULE$) {
      return Stream.of();
    }
    HashedRelation relation = ((HashedRelation) value).asReadOnlyCopy();
    Set<InternalRow> keys = new LinkedHashSet<>();
    Scala.javaIterator(relation.keys()).forEachRemaining(key -> keys.add(key.copy()));
    return keys.stream().flatMap(key -> Scala.list(relation.get(key).map(InternalRow::copy).toList()).stream());
  }
}
