package dev.plinth.spark;

import dev.plinth.Column;
import dev.plinth.DataType;
import dev.plinth.DataType.Kind;
import dev.plinth.DeviceBuffer;
import dev.plinth.HostBuffer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.unsafe.Platform;
import org.apache.spark.unsafe.types.UTF8String;

/** Some rows of a flat column, copied to the heap and read as Catalyst values. */
final class HostValues {
  private final DataType type;
  /** Bitmaps are copied in whole bytes, and this is the first row's bit. */
  private final int firstBit;

  private final int offsetWidth;
  private final ByteBuffer validity;
  private final ByteBuffer offsets;
  private final ByteBuffer values;

  HostValues(DeviceTask task, Column column, long firstRow, int rows) {
    type = column.type();
    offsetWidth = column.offsetWidth();
    long start = column.offset() + firstRow;
    firstBit = (int) (start % Byte.SIZE);
    long bitmapBytes = (firstBit + rows + Byte.SIZE - 1L) / Byte.SIZE;
    validity = column.validity().map(bits -> download(task, bits, start / Byte.SIZE, bitmapBytes)).orElse(null);
    long offsetsBytes = (rows + 1L) * offsetWidth;
    offsets = column.offsets().map(all -> download(task, all, start * offsetWidth, offsetsBytes)).orElse(null);
    DeviceBuffer all = column.values().orElseThrow();
    if (offsets != null) {
      values = download(task, all, offset(0), offset(rows) - offset(0));
    } else if (type.kind() == Kind.BOOLEAN) {
      values = download(task, all, start / Byte.SIZE, bitmapBytes);
    } else {
      values = download(task, all, start * type.byteWidth(), rows * type.byteWidth());
    }
  }

  private static ByteBuffer download(DeviceTask task, DeviceBuffer from, long start, long length) {
    byte[] bytes = new byte[Math.toIntExact(length)];
    try (DeviceBuffer part = from.slice(start, length);
        HostBuffer staged = task.device().allocateHost(length)) {
      task.stream().copy(part, staged);
      staged.await();
      // A ByteBuffer over the pinned memory would keep it from the pool until the next garbage collection.
      Platform.copyMemory(null, staged.address(), bytes, Platform.BYTE_ARRAY_OFFSET, length);
    }
    return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
  }

  Object get(int row) {
    if (validity != null && !bit(validity, row)) {
      return null;
    }
    int at = row * (int) type.byteWidth();
    return switch (type.kind()) {
      case BOOLEAN -> bit(values, row);
      case INT8 -> values.get(at);
      case INT16 -> values.getShort(at);
      case INT32, DATE -> values.getInt(at);
      case INT64, TIMESTAMP -> values.getLong(at);
      case FLOAT32 -> values.getFloat(at);
      case FLOAT64 -> values.getDouble(at);
      case DECIMAL -> decimal(at);
      case STRING -> UTF8String.fromBytes(bytes(row));
      case BINARY -> bytes(row);
      default -> throw new IllegalStateException("Spark has no values of type " + type);
    };
  }

  private boolean bit(ByteBuffer bitmap, int row) {
    int index = firstBit + row;
    return (bitmap.get(index / Byte.SIZE) >> index % Byte.SIZE & 1) != 0;
  }

  private long offset(int row) {
    return offsetWidth == Long.BYTES
        ? offsets.getLong(row * Long.BYTES)
        : Integer.toUnsignedLong(offsets.getInt(row * Integer.BYTES));
  }

  private byte[] bytes(int row) {
    return Arrays.copyOfRange(values.array(), (int) (offset(row) - offset(0)), (int) (offset(row + 1) - offset(0)));
  }

  private Decimal decimal(int at) {
    int width = (int) type.byteWidth();
    if (width <= Long.BYTES) {
      long unscaled = width == Long.BYTES ? values.getLong(at) : values.getInt(at);
      return Decimal.createUnsafe(unscaled, type.precision(), type.scale());
    }
    return Decimals.wide(values.getLong(at), values.getLong(at + Long.BYTES), type.precision(), type.scale());
  }
}
