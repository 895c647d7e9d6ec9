package dev.plinth.spark.exec;

import dev.plinth.Column;
import dev.plinth.DataType.Kind;
import dev.plinth.DeviceBuffer;
import dev.plinth.DeviceStream;
import dev.plinth.spark.base.Declined;
import dev.plinth.spark.expr.SparkTypes;
import java.math.BigInteger;
import java.util.Arrays;
import java.util.BitSet;
import org.apache.spark.sql.catalyst.expressions.SpecializedGetters;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.catalyst.util.MapData;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.unsafe.Platform;
import org.apache.spark.unsafe.types.UTF8String;

/** Gathers Catalyst's values of one type on the heap, in Arrow's layout. */
abstract class ColumnWriter {
  private final BitSet nulls = new BitSet();
  /** Values of one width, or else offsets. */
  final Bytes fixed = new Bytes();

  int rows;

  /** The type must be one that Plinth has. */
  static ColumnWriter of(DataType type) {
    if (type instanceof StructType) {
      return new Structs((StructType) type);
    } else if (type instanceof ArrayType) {
      return new Lists(of(((ArrayType) type).elementType()));
    } else if (type instanceof MapType) {
      return new Maps(of(((MapType) type).keyType()), of(((MapType) type).valueType()));
    }
    try {
      dev.plinth.DataType flat = SparkTypes.flat(type);
      return SparkTypes.isBytes(type) ? new Strings(flat) : new Numbers(flat);
    } catch (Declined unchecked) {
      throw new IllegalArgumentException(unchecked);
    }
  }

  /** A null stands for a row that is null itself. */
  final void append(SpecializedGetters from, int ordinal) {
    boolean isNull = from == null || from.isNullAt(ordinal);
    if (isNull) {
      nulls.set(rows);
    }
    put(isNull ? null : from, ordinal);
    rows++;
  }

  final void appendAll(ArrayData elements) {
    for (int index = 0; index < elements.numElements(); index++) {
      append(elements, index);
    }
  }

  long bytes() {
    return fixed.size;
  }

  /** The rows so far, for the caller to close. */
  final Column finish(DeviceStream host) {
    BitSet valid = (BitSet) nulls.clone();
    valid.flip(0, rows);
    try (DeviceBuffer validity = nulls.isEmpty() ? null : bitmap(host, valid);
        DeviceBuffer own = fixed.toBuffer(host)) {
      return column(host, own, validity);
    }
  }

  /** Adds a value, or the place of one if there is nothing to get it from. */
  abstract void put(SpecializedGetters from, int ordinal);

  abstract Column column(DeviceStream host, DeviceBuffer own, DeviceBuffer validity);

  final DeviceBuffer bitmap(DeviceStream host, BitSet bits) {
    return host.bufferFrom(Arrays.copyOf(bits.toByteArray(), (rows + Byte.SIZE - 1) / Byte.SIZE));
  }

  /** Little-endian bytes that grow. */
  static final class Bytes {
    private byte[] bytes = new byte[Long.BYTES];
    int size;

    /** Adds the low bytes of a word. */
    void add(long word, int width) {
      reserve(Long.BYTES);
      Platform.putLong(bytes, (long) Platform.BYTE_ARRAY_OFFSET + size, word);
      size += width;
    }

    void add(UTF8String text) {
      reserve(text.numBytes());
      text.writeToMemory(bytes, (long) Platform.BYTE_ARRAY_OFFSET + size);
      size += text.numBytes();
    }

    DeviceBuffer toBuffer(DeviceStream host) {
      return host.bufferFrom(Arrays.copyOf(bytes, size));
    }

    private void reserve(int more) {
      if (bytes.length - size < more) {
        bytes = Arrays.copyOf(bytes, Math.max(Math.addExact(size, more), 2 * size));
      }
    }
  }

  private static final class Numbers extends ColumnWriter {
    private final dev.plinth.DataType type;
    private final int width;
    private final BitSet booleans = new BitSet();

    Numbers(dev.plinth.DataType type) {
      this.type = type;
      width = (int) type.byteWidth();
    }

    @Override
    void put(SpecializedGetters from, int ordinal) {
      if (type.kind() == Kind.BOOLEAN) {
        booleans.set(rows, from != null && from.getBoolean(ordinal));
      } else if (width <= Long.BYTES) {
        fixed.add(from == null ? 0 : word(from, ordinal), width);
      } else {
        BigInteger unscaled =
            from == null ? BigInteger.ZERO : decimal(from, ordinal).toJavaBigDecimal().unscaledValue();
        fixed.add(unscaled.longValue(), Long.BYTES);
        fixed.add(unscaled.shiftRight(Long.SIZE).longValue(), Long.BYTES);
      }
    }

    private long word(SpecializedGetters from, int ordinal) {
      switch (type.kind()) {
        case INT8:
          return from.getByte(ordinal);
        case INT16:
          return from.getShort(ordinal);
        case INT32:
        case DATE:
          return from.getInt(ordinal);
        case FLOAT32:
          return Float.floatToRawIntBits(from.getFloat(ordinal));
        case FLOAT64:
          return Double.doubleToRawLongBits(from.getDouble(ordinal));
        case DECIMAL:
          return decimal(from, ordinal).toUnscaledLong();
        default:
          return from.getLong(ordinal);
      }
    }

    /** A row of boxed values may hold a decimal of another scale. */
    private Decimal decimal(SpecializedGetters from, int ordinal) {
      Decimal value = from.getDecimal(ordinal, type.precision(), type.scale());
      return value.scale() == type.scale() ? value
                                           : Decimal.apply(value.toJavaBigDecimal(), type.precision(), type.scale());
    }

    @Override
    long bytes() {
      return super.bytes() + rows / Byte.SIZE;
    }

    @Override
    Column column(DeviceStream host, DeviceBuffer own, DeviceBuffer validity) {
      try (DeviceBuffer values = type.kind() == Kind.BOOLEAN ? bitmap(host, booleans) : own.retain()) {
        return Column.of(type, rows, values, validity);
      }
    }
  }

  private static final class Strings extends ColumnWriter {
    private final dev.plinth.DataType type;
    private final Bytes text = new Bytes();

    Strings(dev.plinth.DataType type) {
      this.type = type;
      fixed.add(0, Integer.BYTES);
    }

    @Override
    void put(SpecializedGetters from, int ordinal) {
      if (from != null) {
        text.add(
            type.kind() == Kind.STRING ? from.getUTF8String(ordinal) : UTF8String.fromBytes(from.getBinary(ordinal)));
      }
      fixed.add(text.size, Integer.BYTES);
    }

    @Override
    long bytes() {
      return super.bytes() + text.size;
    }

    @Override
    Column column(DeviceStream host, DeviceBuffer offsets, DeviceBuffer validity) {
      try (DeviceBuffer bytes = text.toBuffer(host)) {
        return Column.strings(type, rows, offsets, Integer.BYTES, bytes, validity);
      }
    }
  }

  private static final class Lists extends ColumnWriter {
    private final ColumnWriter elements;

    Lists(ColumnWriter elements) {
      this.elements = elements;
      fixed.add(0, Integer.BYTES);
    }

    @Override
    void put(SpecializedGetters from, int ordinal) {
      if (from != null) {
        elements.appendAll(from.getArray(ordinal));
      }
      fixed.add(elements.rows, Integer.BYTES);
    }

    @Override
    long bytes() {
      return super.bytes() + elements.bytes();
    }

    @Override
    Column column(DeviceStream host, DeviceBuffer offsets, DeviceBuffer validity) {
      try (Column all = elements.finish(host)) {
        return Column.lists(rows, offsets, Integer.BYTES, all, validity);
      }
    }
  }

  private static final class Maps extends ColumnWriter {
    private final ColumnWriter keys;
    private final ColumnWriter values;

    Maps(ColumnWriter keys, ColumnWriter values) {
      this.keys = keys;
      this.values = values;
      fixed.add(0, Integer.BYTES);
    }

    @Override
    void put(SpecializedGetters from, int ordinal) {
      if (from != null) {
        MapData map = from.getMap(ordinal);
        keys.appendAll(map.keyArray());
        values.appendAll(map.valueArray());
      }
      fixed.add(keys.rows, Integer.BYTES);
    }

    @Override
    long bytes() {
      return super.bytes() + keys.bytes() + values.bytes();
    }

    @Override
    Column column(DeviceStream host, DeviceBuffer offsets, DeviceBuffer validity) {
      try (Column allKeys = keys.finish(host);
          Column allValues = values.finish(host)) {
        return Column.maps(rows, offsets, Integer.BYTES, allKeys, allValues, validity);
      }
    }
  }

  private static final class Structs extends ColumnWriter {
    private final RowWriter fields;

    Structs(StructType type) {
      fields = new RowWriter(SparkTypes.typesOf(type));
    }

    @Override
    void put(SpecializedGetters from, int ordinal) {
      fields.append(from == null ? null : from.getStruct(ordinal, fields.width()));
    }

    @Override
    long bytes() {
      return fields.bytes();
    }

    @Override
    Column column(DeviceStream host, DeviceBuffer none, DeviceBuffer validity) {
      return fields.finish(host, (names, columns) -> Column.structs(rows, names, columns, validity));
    }
  }
}
