package dev.plinth;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toList;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.ObjIntConsumer;
import java.util.function.Predicate;
import java.util.function.ToIntFunction;

/** Makes one column of Java's objects. Closing it closes the buffers and children, which the column then shares. */
final class ColumnMaker implements AutoCloseable {
  private final DeviceStream stream;
  private final DataType type;
  private final Object[] values;
  private final List<Runnable> closers = new ArrayList<>();

  private ColumnMaker(DeviceStream stream, DataType type, List<?> values) {
    this.stream = stream;
    this.type = type;
    this.values = values.toArray();
  }

  static Column make(DeviceStream stream, DataType type, List<?> values) {
    try (ColumnMaker maker = new ColumnMaker(stream, type, values)) {
      return maker.make();
    }
  }

  /** A column with no nulls, whose values {@code fill} writes. */
  static Column ofNumbers(DeviceStream stream, DataType.Kind kind, int length, Consumer<ByteBuffer> fill) {
    DataType type = DataType.of(kind);
    ByteBuffer bytes = allocate(length * type.byteWidth());
    fill.accept(bytes);
    try (DeviceBuffer values = stream.bufferFrom(bytes.array())) {
      return Column.of(type, length, values);
    }
  }

  private Column make() {
    switch (type.kind()) {
      case NULL:
        forEachValue((value, row) -> Void.class.cast(value));
        return Column.nulls(values.length);
      case BOOLEAN:
        return Column.of(type, values.length, bitmap(Boolean.class::cast), validity());
      case STRING:
      case BINARY:
        return strings();
      case LIST:
      case MAP:
        return lists();
      case STRUCT:
        return structs();
      default:
        ByteBuffer bytes = allocate(values.length * type.byteWidth());
        forEachValue((value, row) -> FlatValues.write(type, value, bytes.position(row * (int) type.byteWidth())));
        return Column.of(type, values.length, upload(bytes.array()), validity());
    }
  }

  private Column strings() {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    DeviceBuffer offsets = offsets(value -> {
      bytes.writeBytes(value instanceof String ? ((String) value).getBytes(UTF_8) : (byte[]) value);
      return bytes.size();
    });
    return Column.strings(type, values.length, offsets, Integer.BYTES, upload(bytes.toByteArray()), validity());
  }

  private Column lists() {
    List<Object> items = new ArrayList<>();
    DeviceBuffer offsets = offsets(value -> {
      if (type.kind() == DataType.Kind.MAP) {
        ((Map<?, ?>) value).forEach((key, item) -> items.add(Arrays.asList(key, item)));
      } else {
        items.addAll((Collection<?>) value);
      }
      return items.size();
    });
    return Column.lists(type, values.length, offsets, Integer.BYTES, child(type.children().get(0), items), validity());
  }

  private Column structs() {
    List<Field> fields = type.children();
    forEachValue((value, row) -> {
      if (((List<?>) value).size() != fields.size()) {
        throw new IllegalArgumentException();
      }
    });
    List<Column> columns = new ArrayList<>();
    for (Field field : fields) {
      int place = columns.size();
      columns.add(child(field,
          Arrays.stream(values).map(it -> it == null ? null : ((List<?>) it).get(place)).collect(toList())));
    }
    return Column.structs(type, values.length, columns, validity());
  }

  private Column child(Field field, List<?> items) {
    Column child = make(stream, field.type(), items);
    closers.add(child::close);
    return child;
  }

  /** Gives each that is not null, with its row. One that is of another class, or does not fit, is named. */
  private void forEachValue(ObjIntConsumer<Object> use) {
    for (int row = 0; row < values.length; row++) {
      try {
        if (values[row] != null) {
          use.accept(values[row], row);
        }
      } catch (ClassCastException | IllegalArgumentException unfit) {
        throw PlinthException.invalid("value " + row + ", the " + values[row].getClass().getSimpleName() + " "
            + values[row] + ", does not fit " + type);
      }
    }
  }

  /** @param add takes a value's contents, and gives the size of all so far */
  private DeviceBuffer offsets(ToIntFunction<Object> add) {
    int[] ends = new int[values.length + 1];
    forEachValue((value, row) -> ends[row + 1] = add.applyAsInt(value));
    Arrays.parallelPrefix(ends, Math::max);
    ByteBuffer bytes = allocate((long) Integer.BYTES * ends.length);
    bytes.asIntBuffer().put(ends);
    return upload(bytes.array());
  }

  private DeviceBuffer validity() {
    return Arrays.asList(values).contains(null) ? bitmap(any -> true) : null;
  }

  private DeviceBuffer bitmap(Predicate<Object> isSet) {
    BitSet bits = new BitSet();
    forEachValue((value, row) -> bits.set(row, isSet.test(value)));
    return upload(Arrays.copyOf(bits.toByteArray(), (int) ((values.length + 7L) / Byte.SIZE)));
  }

  private DeviceBuffer upload(byte[] bytes) {
    DeviceBuffer buffer = stream.bufferFrom(bytes);
    closers.add(buffer::close);
    return buffer;
  }

  private static ByteBuffer allocate(long bytes) {
    if (bytes >= Integer.MAX_VALUE) {
      throw PlinthException.invalid("the values take 2 GiB or more, so make the column from buffers");
    }
    return ByteBuffer.allocate((int) bytes).order(ByteOrder.LITTLE_ENDIAN);
  }

  @Override
  public void close() {
    closers.forEach(Runnable::run);
  }
}
