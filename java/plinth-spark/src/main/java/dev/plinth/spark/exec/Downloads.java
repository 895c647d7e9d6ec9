package dev.plinth.spark.exec;

import static java.util.stream.Collectors.toList;

import dev.plinth.Batch;
import dev.plinth.Column;
import dev.plinth.DeviceBuffer;
import dev.plinth.HostBuffer;
import dev.plinth.spark.base.Scala;
import dev.plinth.spark.expr.SparkTypes;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.SparkException;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.vectorized.ColumnarBatch;

/**
 * Host memory that takes one batch after another, and gives Spark windows on each. A window is valid until the next
 * is asked for. The task's end frees the memory, so a thread that calls this must hold the task's lock.
 */
public final class Downloads implements AutoCloseable {
  /**
   * The most that suits a batch: a little under a power of two, to leave room for aligning. Each running task holds
   * that much.
   */
  public static final long BATCH_BYTES = 31 << 20;

  /** What suits a window where Spark expects no size. */
  public static final int WINDOW_ROWS = 4096;

  private static final long LEAST_BYTES = 64 << 10;
  private static final long ALIGNMENT = 64;

  private final DeviceTask task;
  private final DataType[] types;
  private HostBuffer memory;
  private long used;
  private HostVector[] vectors;
  private long rows;
  private long given;

  /** For the caller to close. */
  Downloads(DeviceTask task, List<DataType> types) {
    this.task = task;
    this.types = types.toArray(DataType[]::new);
  }

  /** Downloads that are closed along with their task. */
  public static Downloads open(DeviceTask task, List<DataType> types) {
    Downloads downloads = new Downloads(task, types);
    task.onClose(downloads::close);
    return downloads;
  }

  /** Waits for a copy of a batch, which takes the place of the last. */
  public void load(Batch batch) {
    load(IntStream.range(0, types.length).mapToObj(batch::column).collect(toList()), batch.rows());
  }

  /** The same for some columns, of which there may be none. */
  public void load(List<Column> columns, long count) {
    reserve(columns.stream().mapToLong(Downloads::room).sum());
    vectors = new HostVector[types.length];
    Arrays.setAll(vectors, index -> vector(columns.get(index), types[index]));
    memory.await();
    rows = count;
    given = 0;
  }

  /** The next rows of the batch, or null after the last. */
  public ColumnarBatch nextWindow(int mostRows) {
    int count = (int) Math.min(mostRows, rows - given);
    if (count == 0) {
      return null;
    }
    for (HostVector vector : vectors) {
      vector.show(given, count);
    }
    given += count;
    return new ColumnarBatch(vectors, count);
  }

  /** Sizes are powers of two, so that the device's pool can give one task's memory to the next. */
  private void reserve(long bytes) {
    used = 0;
    if (memory == null || memory.length() < bytes) {
      close();
      long size = Long.highestOneBit(Math.max(bytes, LEAST_BYTES) * 2 - 1);
      boolean isPinned = size <= task.devices().budget().pinnedDownloadBytes();
      memory = (isPinned ? task.device() : task.devices().host()).allocateHost(size);
    }
  }

  @Override
  public void close() {
    rows = given;
    if (memory != null) {
      memory.close();
      memory = null;
    }
  }

  private HostVector vector(Column column, DataType type) {
    if (column.offsetWidth() > Integer.BYTES) {
      throw Scala.unchecked(new SparkException("A row has 2 GiB or more, which is too large for Spark"));
    }
    List<DataType> inner = childrenOf(type);
    HostVector[] children = new HostVector[inner.size()];
    Arrays.setAll(children, index -> vector(column.child(index), inner.get(index)));
    var buffers = new HostVector.Buffers();
    buffers.validity = copy(column.validity());
    buffers.offsets = copy(column.offsets());
    buffers.values = copy(column.values());
    buffers.firstRow = column.offset();
    buffers.width = column.type().byteWidth();
    return new HostVector(type, buffers, children);
  }

  /** A map has one child, whose rows are its entries. */
  private static List<DataType> childrenOf(DataType type) {
    if (type instanceof StructType) {
      return SparkTypes.typesOf((StructType) type);
    } else if (type instanceof MapType) {
      return List.of(
          new StructType().add("key", ((MapType) type).keyType()).add("value", ((MapType) type).valueType()));
    }
    return type instanceof ArrayType ? List.of(((ArrayType) type).elementType()) : List.of();
  }

  /** Queues the copy, and gives its address, or 0 if there is no such buffer. */
  private long copy(Optional<DeviceBuffer> buffer) {
    if (buffer.isEmpty()) {
      return 0;
    }
    try (HostBuffer place = memory.slice(used, buffer.get().length())) {
      task.stream().copy(buffer.get(), place);
      used += aligned(place.length());
      return place.address();
    }
  }

  private static long room(Column column) {
    var own = Stream.of(column.validity(), column.offsets(), column.values()).flatMap(Optional::stream);
    var children = IntStream.range(0, column.type().children().size()).mapToObj(column::child);
    return own.mapToLong(buffer -> aligned(buffer.length())).sum() + children.mapToLong(Downloads::room).sum();
  }

  private static long aligned(long bytes) {
    return (bytes + ALIGNMENT - 1) & -ALIGNMENT;
  }
}
