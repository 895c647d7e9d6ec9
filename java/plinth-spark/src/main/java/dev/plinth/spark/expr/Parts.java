package dev.plinth.spark.expr;

import com.fasterxml.jackson.annotation.JsonValue;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.plinth.spark.base.Declined;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.catalyst.util.MapData;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.unsafe.types.UTF8String;

/**
 * The expressions of a message: one list of parts, each of which names earlier ones by their places. So every method
 * here gives a place. rust/plinth/src/expr/message.rs reads them.
 */
public final class Parts {
  private static final ObjectMapper JSON = new ObjectMapper();

  private final List<Object> parts = new ArrayList<>();
  /** By identity, since each is made once and is long. */
  private final Map<Object, Integer> tables = new IdentityHashMap<>();

  public static String json(Object message) {
    try {
      return JSON.writeValueAsString(message);
    } catch (JsonProcessingException impossible) {
      throw new IllegalStateException(impossible);
    }
  }

  @JsonValue
  List<Object> inMessage() {
    return parts;
  }

  public int column(String name) {
    return add("column", name);
  }

  /** A Catalyst value. */
  public int literal(Object value, DataType type) throws Declined {
    if (value instanceof ArrayData) {
      DataType element = ((ArrayType) type).elementType();
      int[] elements = new int[((ArrayData) value).numElements()];
      for (int index = 0; index < elements.length; index++) {
        elements[index] =
            literal(((ArrayData) value).isNullAt(index) ? null : ((ArrayData) value).get(index, element), element);
      }
      return array(type, elements);
    } else if (value instanceof InternalRow) {
      StructField[] fields = ((StructType) type).fields();
      int[] values = new int[fields.length];
      for (int index = 0; index < fields.length; index++) {
        InternalRow row = (InternalRow) value;
        values[index] =
            literal(row.isNullAt(index) ? null : row.get(index, fields[index].dataType()), fields[index].dataType());
      }
      return cast(struct(values), type, Overflow.RAISE);
    } else if (value instanceof MapData) {
      throw new Declined("a constant map is not supported");
    }
    return add("literal", List.of(SparkTypes.message(type), valueOf(value, type)));
  }

  public int nullOf(DataType type) throws Declined {
    return literal(null, type);
  }

  public int integer(int value) {
    return constant("int32", value, DataTypes.IntegerType);
  }

  public int bigint(long value) {
    return constant("int64", value, DataTypes.LongType);
  }

  /** A small number of any type. */
  public int number(int value, DataType type) throws Declined {
    return cast(integer(value), type, Overflow.RAISE);
  }

  int text(String value) {
    return tables.computeIfAbsent(value, any -> constant("string", UTF8String.fromString(value), DataTypes.StringType));
  }

  public int table(byte[] bytes) {
    return tables.computeIfAbsent(bytes, any -> constant("binary", bytes, DataTypes.BinaryType));
  }

  public static byte[] bytesOf(long[] words) {
    ByteBuffer bytes = ByteBuffer.allocate(Long.BYTES * words.length).order(ByteOrder.LITTLE_ENDIAN);
    bytes.asLongBuffer().put(words);
    return bytes.array();
  }

  private int constant(String kind, Object value, DataType type) {
    return add("literal", List.of(kind, valueOf(value, type)));
  }

  /** An expression of a type that fails in every row that reaches it, by casting 128 to a byte. */
  int failure(DataType type) throws Declined {
    return call("if", call("isnull", number(Byte.MAX_VALUE + 1, DataTypes.ByteType)), nullOf(type), nullOf(type));
  }

  /** A struct whose fields are named by their places. */
  public int struct(int... fields) {
    return call("named_struct",
        IntStream.range(0, fields.length).flatMap(at -> IntStream.of(text("" + at), fields[at])).toArray());
  }

  public int field(int struct, int place) {
    return call("field", struct, integer(place));
  }

  public int array(DataType type, int... elements) throws Declined {
    return elements.length == 0 ? call("empty_list", nullOf(type)) : call("array", elements);
  }

  public int call(String name, int... arguments) {
    return add("call", List.of(name, arguments));
  }

  int inMode(int call, Overflow overflow) {
    return add("in_mode", List.of(call, overflow));
  }

  public int cast(int value, DataType to, Overflow overflow) throws Declined {
    return add("cast", Map.of("value", value, "to", SparkTypes.message(to), "overflow", overflow));
  }

  int arithmetic(String symbol, int left, int right, DataType result, Overflow overflow) throws Declined {
    int call = call(symbol, left, right);
    return add("arithmetic", Map.of("call", call, "result", SparkTypes.message(result), "overflow", overflow));
  }

  private int add(String kind, Object details) {
    parts.add(Map.of(kind, details));
    return parts.size() - 1;
  }

  private static Object valueOf(Object value, DataType type) {
    if (value == null) {
      return "null";
    } else if (value instanceof Boolean) {
      return Map.of("boolean", value);
    } else if (value instanceof Decimal) {
      BigDecimal scaled = ((Decimal) value).toJavaBigDecimal().setScale(((DecimalType) type).scale());
      return Map.of("exact", scaled.unscaledValue().toString());
    } else if (SparkTypes.isFloat(type)) {
      return Map.of("float", String.valueOf(((Number) value).doubleValue()));
    } else if (value instanceof Number) {
      return Map.of("exact", value.toString());
    }
    // Spark's strings can hold bytes that are not UTF-8.
    byte[] bytes = value instanceof UTF8String ? ((UTF8String) value).getBytes() : (byte[]) value;
    return Map.of("bytes", IntStream.range(0, bytes.length).map(place -> Byte.toUnsignedInt(bytes[place])).toArray());
  }
}
