package dev.plinth;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toCollection;
import static java.util.stream.Collectors.toList;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/** Brings a column to the host as Java's objects. */
final class ColumnReader {
  private final DeviceStream stream;
  /** It starts at the start of its buffers, and they hold no other rows. */
  private final Column column;

  private ColumnReader(DeviceStream stream, Column column) {
    this.stream = stream;
    this.column = column;
  }

  static List<Object> toObjects(DeviceStream stream, Column column) {
    try (Column own = stream.concat(List.of(column))) {
      return list(lengthOf(own), new ColumnReader(stream, own).rows());
    }
  }

  /** The values of a column that must be of this kind, and have no null. */
  static ByteBuffer toNumbers(DeviceStream stream, Column column, DataType.Kind kind) {
    if (column.type().kind() != kind) {
      throw PlinthException.invalid("the column is " + column.type() + ", not " + DataType.of(kind));
    } else if (column.validity().isPresent()
        && stream.reduce(column, Reduction.count()).get(0).asLong() < column.length()) {
      throw PlinthException.invalid("the column has nulls, which only toList can give");
    }
    long width = column.type().byteWidth();
    try (DeviceBuffer own = column.values().orElseThrow().slice(column.offset() * width, column.length() * width)) {
      return ByteBuffer.wrap(stream.toByteArray(own)).order(ByteOrder.LITTLE_ENDIAN);
    }
  }

  private IntFunction<Object> rows() {
    Optional<BitSet> validity = column.validity().map(stream::toByteArray).map(BitSet::valueOf);
    IntFunction<Object> values = values();
    return row -> validity.isEmpty() || validity.get().get(row) ? values.apply(row) : null;
  }

  private IntFunction<Object> values() {
    DataType type = column.type();
    ByteBuffer bytes = download(column.values());
    List<IntFunction<Object>> children =
        IntStream.range(0, type.children().size()).mapToObj(at -> new ColumnReader(stream, column.child(at)).rows())
            .collect(toList());
    switch (type.kind()) {
      case NULL:
        return row -> null;
      case BOOLEAN:
        return BitSet.valueOf(bytes)::get;
      case STRING:
        return spans((start, end) -> new String(bytes.array(), start, end - start, UTF_8));
      case BINARY:
        return spans((start, end) -> Arrays.copyOfRange(bytes.array(), start, end));
      case LIST:
        return spans((start, end) -> list(end - start, at -> children.get(0).apply(start + at)));
      case MAP:
        return spans((start, end) -> mapOf(list(end - start, at -> children.get(0).apply(start + at))));
      case STRUCT:
        return row -> list(children.size(), place -> children.get(place).apply(row));
      default:
        return row -> FlatValues.read(type, bytes.position(row * (int) type.byteWidth()));
    }
  }

  private IntFunction<Object> spans(BiFunction<Integer, Integer, Object> valueOf) {
    if (column.offsetWidth() != Integer.BYTES) {
      throw tooLarge();
    }
    var offsets = download(column.offsets()).asIntBuffer();
    return row -> valueOf.apply(offsets.get(row), offsets.get(row + 1));
  }

  private ByteBuffer download(Optional<DeviceBuffer> buffer) {
    return ByteBuffer.wrap(buffer.map(stream::toByteArray).orElse(new byte[0])).order(ByteOrder.LITTLE_ENDIAN);
  }

  private static Map<Object, Object> mapOf(List<Object> entries) {
    Map<Object, Object> map = new LinkedHashMap<>();
    entries.forEach(entry -> map.put(((List<?>) entry).get(0), ((List<?>) entry).get(1)));
    if (map.size() < entries.size()) {
      throw PlinthException.invalid("a map repeats a key, which Java's cannot: read its map_keys and map_values");
    }
    return map;
  }

  private static List<Object> list(int length, IntFunction<Object> item) {
    return IntStream.range(0, length).mapToObj(item).collect(toCollection(ArrayList::new));
  }

  private static int lengthOf(Column column) {
    if (column.length() >= Integer.MAX_VALUE) {
      throw tooLarge();
    }
    return (int) column.length();
  }

  private static PlinthException tooLarge() {
    return PlinthException.invalid("the column is too large for a list, so read it in slices");
  }
}
