package dev.plinth.spark;

import static dev.plinth.Expr.lit;

import dev.plinth.Batch;
import dev.plinth.Column;
import dev.plinth.DataType;
import dev.plinth.DataType.Kind;
import dev.plinth.DeviceBuffer;
import dev.plinth.DeviceStream;
import dev.plinth.Expr;
import dev.plinth.Field;
import dev.plinth.Schema;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.unsafe.types.UTF8String;

/** Adds to a batch the columns that have one value in its splits. */
final class ConstantColumns {
  private static final int OFFSETS_BYTES = 2 * Integer.BYTES;

  private ConstantColumns() {}

  /** A new batch of the schema, whose last columns repeat these Catalyst values. */
  static Batch append(DeviceStream stream, Batch batch, Schema schema, List<Object> values) {
    List<Column> columns = new ArrayList<>();
    try {
      while (columns.size() < batch.schema().fields().size()) {
        columns.add(batch.column(columns.size()).retain());
      }
      for (Object value : values) {
        columns.add(repeat(stream, batch, schema.fields().get(columns.size()).type(), value));
      }
      return Batch.of(schema.fields().stream().map(Field::name).toList(), columns);
    } finally {
      columns.forEach(Column::close);
    }
  }

  private static Column repeat(DeviceStream stream, Batch batch, DataType type, Object value) {
    if (type.kind() != Kind.STRING && type.kind() != Kind.BINARY) {
      return stream.evaluate(batch, Literals.of(value, type));
    }
    byte[] bytes = value == null ? new byte[0] : value instanceof UTF8String text ? text.getBytes() : (byte[]) value;
    try (Column one = oneString(stream, type, bytes);
        Column indices = stream.evaluate(batch, value == null ? Expr.nullOf(DataType.of(Kind.INT8)) : lit((byte) 0))) {
      return stream.gather(one, indices);
    }
  }

  private static Column oneString(DeviceStream stream, DataType type, byte[] bytes) {
    ByteBuffer layout = ByteBuffer.allocate(OFFSETS_BYTES + bytes.length).order(ByteOrder.LITTLE_ENDIAN);
    try (DeviceBuffer both = stream.bufferFrom(layout.putInt(0).putInt(bytes.length).put(bytes).array());
        DeviceBuffer offsets = both.slice(0, OFFSETS_BYTES);
        DeviceBuffer text = both.slice(OFFSETS_BYTES, bytes.length)) {
      return Column.strings(type, 1, offsets, Integer.BYTES, text, null);
    }
  }
}
