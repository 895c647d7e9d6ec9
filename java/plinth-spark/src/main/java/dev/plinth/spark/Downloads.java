package dev.plinth.spark;

import dev.plinth.Batch;
import dev.plinth.Column;
import dev.plinth.DeviceBuffer;
import dev.plinth.HostBuffer;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.StructType;

/** Pinned memory that takes one batch of a split after another. */
final class Downloads implements AutoCloseable {
  /** A little under a power of two, to leave room for aligning. Each running task pins that much. */
  static final long BATCH_BYTES = 31 << 20;

  private static final long LEAST_BYTES = 1 << 20;
  private static final long ALIGNMENT = 64;

  private final DeviceTask task;
  private HostBuffer memory;
  private long used;

  Downloads(DeviceTask task) {
    this.task = task;
  }

  /** Waits for a copy of a batch, which takes the place of the last. */
  HostVector[] of(Batch batch, StructType types) throws Declined {
    List<Column> columns = IntStream.range(0, types.size()).mapToObj(batch::column).toList();
    reserve(columns.stream().mapToLong(Downloads::room).sum());
    HostVector[] vectors = new HostVector[columns.size()];
    for (int index = 0; index < vectors.length; index++) {
      vectors[index] = vector(columns.get(index), types.fields()[index].dataType());
    }
    memory.await();
    return vectors;
  }

  /** Sizes are powers of two, so that the device's pool can give one task's memory to the next. */
  private void reserve(long bytes) {
    used = 0;
    if (memory == null || memory.length() < bytes) {
      close();
      memory = task.device().allocateHost(Long.highestOneBit(Math.max(bytes, LEAST_BYTES) * 2 - 1));
    }
  }

  @Override
  public void close() {
    if (memory != null) {
      memory.close();
      memory = null;
    }
  }

  private HostVector vector(Column column, DataType type) throws Declined {
    if (column.offsetWidth() > Integer.BYTES) {
      throw new Declined("a row is too large for a vector");
    }
    HostVector[] children;
    if (type instanceof StructType struct) {
      children = new HostVector[struct.size()];
      for (int index = 0; index < children.length; index++) {
        children[index] = vector(column.child(index), struct.fields()[index].dataType());
      }
    } else if (type instanceof ArrayType array) {
      children = new HostVector[] {vector(column.child(0), array.elementType())};
    } else if (type instanceof MapType map) {
      StructType entry = new StructType().add("key", map.keyType()).add("value", map.valueType());
      children = new HostVector[] {vector(column.child(0), entry)};
    } else {
      children = new HostVector[0];
    }
    var buffers = new HostVector.Buffers(
        copy(column.validity()), copy(column.offsets()), copy(column.values()), column.offset(), column.type().byteWidth());
    return new HostVector(type, buffers, children);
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
