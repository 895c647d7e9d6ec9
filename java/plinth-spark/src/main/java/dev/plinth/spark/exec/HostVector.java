package dev.plinth.spark.exec;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.stream.IntStream;
import org.apache.spark.sql.types.BooleanType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarArray;
import org.apache.spark.sql.vectorized.ColumnarMap;
import org.apache.spark.unsafe.Platform;
import org.apache.spark.unsafe.types.UTF8String;

/**
 * A window on a column in Arrow's layout in pinned memory, which it does not own. Only {@link #show} reads that memory,
 * and copies the window to the heap: Spark may read a row on any thread, also after the task has ended.
 *
 * <p>As in Spark's own off-heap vectors, rows are not checked. One class serves every type, so that calls to it are
 * inlined.
 */
final class HostVector extends ColumnVector {
  private static final long ARRAY = Platform.BYTE_ARRAY_OFFSET;
  private static final int WIDE_DECIMAL_BYTES = 2 * Long.BYTES;

  /** Addresses, with 0 for a buffer that the column lacks. Offsets have 32 bits. */
  static final class Buffers {
    long validity;
    long offsets;
    long values;
    /** The row of the buffers at which the column starts. */
    long firstRow;
    /** The bytes of a value, if they all have the same. */
    long width;
  }

  private final Buffers pinned;
  private final HostVector[] children;
  private byte[] validity = {};
  private byte[] offsets = {};
  private byte[] values = {};
  /** Bitmaps are copied in whole bytes, and this is the first row's bit. */
  private int firstBit;

  private int firstOffset;
  private int rows;

  HostVector(DataType type, Buffers pinned, HostVector[] children) {
    super(type);
    this.pinned = pinned;
    this.children = children;
  }

  /** Moves the window to some of the column's rows. */
  void show(long firstRow, int count) {
    long first = pinned.firstRow + firstRow;
    firstBit = (int) (first % Byte.SIZE);
    rows = count;
    if (count == 0) {
      return;
    }
    if (hasNull()) {
      validity = copyBits(pinned.validity, first, validity);
    }
    if (type instanceof StructType) {
      for (HostVector field : children) {
        field.show(first, count);
      }
    } else if (pinned.offsets != 0) {
      showRanges(first);
    } else if (type instanceof BooleanType) {
      values = copyBits(pinned.values, first, values);
    } else {
      values = copy(pinned.values + first * pinned.width, count * pinned.width, values);
    }
  }

  /** The offsets of strings or lists, and what lies between them. */
  private void showRanges(long first) {
    offsets = copy(pinned.offsets + first * Integer.BYTES, (rows + 1L) * Integer.BYTES, offsets);
    firstOffset = Platform.getInt(offsets, ARRAY);
    if (children.length == 0) {
      values = copy(pinned.values + firstOffset, start(rows), values);
    } else {
      children[0].show(firstOffset, start(rows));
    }
  }

  private byte[] copyBits(long bitmap, long first, byte[] reused) {
    return copy(bitmap + first / Byte.SIZE, (firstBit + rows + Byte.SIZE - 1L) / Byte.SIZE, reused);
  }

  private static byte[] copy(long address, long length, byte[] reused) {
    byte[] bytes = length <= reused.length ? reused : new byte[Math.toIntExact(length)];
    Platform.copyMemory(null, address, bytes, ARRAY, length);
    return bytes;
  }

  /** Spark asks this for every array that it copies, only to skip a loop, so "perhaps" counts as yes. */
  @Override
  public boolean hasNull() {
    return pinned.validity != 0;
  }

  @Override
  public int numNulls() {
    return (int) IntStream.range(0, rows).filter(this::isNullAt).count();
  }

  @Override
  public boolean isNullAt(int row) {
    return hasNull() && !bit(validity, row);
  }

  @Override
  public boolean getBoolean(int row) {
    return bit(values, row);
  }

  @Override
  public byte getByte(int row) {
    return Platform.getByte(values, value(row, Byte.BYTES));
  }

  @Override
  public short getShort(int row) {
    return Platform.getShort(values, value(row, Short.BYTES));
  }

  @Override
  public int getInt(int row) {
    return Platform.getInt(values, value(row, Integer.BYTES));
  }

  @Override
  public long getLong(int row) {
    return Platform.getLong(values, value(row, Long.BYTES));
  }

  @Override
  public float getFloat(int row) {
    return Platform.getFloat(values, value(row, Float.BYTES));
  }

  @Override
  public double getDouble(int row) {
    return Platform.getDouble(values, value(row, Double.BYTES));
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
    long at = value(row, WIDE_DECIMAL_BYTES);
    return wideDecimal(Platform.getLong(values, at), Platform.getLong(values, at + Long.BYTES), precision, scale);
  }

  @Override
  public UTF8String getUTF8String(int row) {
    return isNullAt(row) ? null : UTF8String.fromBytes(values, start(row), length(row));
  }

  @Override
  public byte[] getBinary(int row) {
    return isNullAt(row) ? null : Arrays.copyOfRange(values, start(row), start(row + 1));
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
    // The window is the garbage collector's.
  }

  private static Decimal wideDecimal(long low, long high, int precision, int scale) {
    if (high == low >> (Long.SIZE - 1)) {
      return Decimal.apply(BigDecimal.valueOf(low, scale), precision, scale);
    }
    byte[] bigEndian = ByteBuffer.allocate(WIDE_DECIMAL_BYTES).putLong(high).putLong(low).array();
    return Decimal.apply(new BigDecimal(new BigInteger(bigEndian), scale), precision, scale);
  }

  private boolean bit(byte[] bitmap, int row) {
    int at = firstBit + row;
    return (bitmap[at >>> 3] >> (at & 7) & 1) != 0;
  }

  private static long value(int row, int width) {
    return ARRAY + (long) row * width;
  }

  private int start(int row) {
    return Platform.getInt(offsets, value(row, Integer.BYTES)) - firstOffset;
  }

  private int length(int row) {
    return start(row + 1) - start(row);
  }
}
