package dev.plinth.spark;

import java.util.stream.IntStream;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarArray;
import org.apache.spark.sql.vectorized.ColumnarMap;
import org.apache.spark.unsafe.Platform;
import org.apache.spark.unsafe.types.UTF8String;

/**
 * A window on a column in Arrow's layout in host memory, which it does not own. Values are read where they lie and, as in
 * Spark's own off-heap vectors, rows are not checked. One class serves every type, so that calls to it are inlined.
 */
final class HostVector extends ColumnVector {
  /** Addresses, with 0 for a buffer that the column lacks. Offsets have 32 bits. */
  record Buffers(long validity, long offsets, long values) {}

  private final long validity;
  private final long offsets;
  private final long values;
  private final long columnOffset;
  private final HostVector[] children;
  /** The row of the buffers at which the window starts. */
  private long first;

  private int rows;

  HostVector(DataType type, Buffers buffers, long columnOffset, HostVector[] children) {
    super(type);
    validity = buffers.validity();
    offsets = buffers.offsets();
    values = buffers.values();
    this.columnOffset = columnOffset;
    this.children = children;
  }

  /** Moves the window to some of the column's rows. */
  void show(long firstRow, int count) {
    first = columnOffset + firstRow;
    rows = count;
    if (type instanceof StructType) {
      for (HostVector field : children) {
        field.show(first, count);
      }
    }
  }

  /** Spark asks this for every array that it copies, only to skip a loop, so "perhaps" counts as yes. */
  @Override
  public boolean hasNull() {
    return validity != 0;
  }

  @Override
  public int numNulls() {
    return (int) IntStream.range(0, rows).filter(this::isNullAt).count();
  }

  @Override
  public boolean isNullAt(int row) {
    return validity != 0 && !bit(validity, row);
  }

  @Override
  public boolean getBoolean(int row) {
    return bit(values, row);
  }

  @Override
  public byte getByte(int row) {
    return Platform.getByte(null, value(row, Byte.BYTES));
  }

  @Override
  public short getShort(int row) {
    return Platform.getShort(null, value(row, Short.BYTES));
  }

  @Override
  public int getInt(int row) {
    return Platform.getInt(null, value(row, Integer.BYTES));
  }

  @Override
  public long getLong(int row) {
    return Platform.getLong(null, value(row, Long.BYTES));
  }

  @Override
  public float getFloat(int row) {
    return Platform.getFloat(null, value(row, Float.BYTES));
  }

  @Override
  public double getDouble(int row) {
    return Platform.getDouble(null, value(row, Double.BYTES));
  }

  @Override
  public Decimal getDecimal(int row, int precision, int scale) {
    if (isNullAt(row)) {
      return null;
    } else if (precision <= Decimal.MAX_INT_DIGITS()) {
      return Decimal.createUnsafe(getInt(row), precision, scale);
    } else if (precision <= Decimal.MAX_LONG_DIGITS()) {
      return Decimal.createUnsafe(getLong(row), precision, scale);
    }
    long address = value(row, Decimals.WIDE_BYTES);
    long low = Platform.getLong(null, address);
    return Decimals.wide(low, Platform.getLong(null, address + Long.BYTES), precision, scale);
  }

  @Override
  public UTF8String getUTF8String(int row) {
    return isNullAt(row) ? null : UTF8String.fromAddress(null, values + start(row), length(row));
  }

  @Override
  public byte[] getBinary(int row) {
    if (isNullAt(row)) {
      return null;
    }
    byte[] bytes = new byte[length(row)];
    Platform.copyMemory(null, values + start(row), bytes, Platform.BYTE_ARRAY_OFFSET, bytes.length);
    return bytes;
  }

  @Override
  public ColumnarArray getArray(int row) {
    return isNullAt(row) ? null : new ColumnarArray(children[0], start(row), length(row));
  }

  @Override
  public ColumnarMap getMap(int row) {
    HostVector entries = children[0];
    return isNullAt(row) ? null : new ColumnarMap(entries.children[0], entries.children[1], start(row), length(row));
  }

  @Override
  public ColumnVector getChild(int index) {
    return children[index];
  }

  @Override
  public void close() {
    // The memory is the task's.
  }

  private boolean bit(long bitmap, int row) {
    long at = first + row;
    return (Platform.getByte(null, bitmap + (at >>> 3)) >> (at & 7) & 1) != 0;
  }

  private long value(int row, int width) {
    return values + (first + row) * width;
  }

  private int start(int row) {
    return Platform.getInt(null, offsets + (first + row) * Integer.BYTES);
  }

  private int length(int row) {
    return start(row + 1) - start(row);
  }
}
