package dev.plinth.spark.expr;

import com.fasterxml.jackson.annotation.JsonValue;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.plinth.spark.base.Declined;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.unsafe.types.UTF8String;

/**
 * The expressions of a message: one list of parts, each of which names earlier ones by their places. So every method
 * here gives a place. rust/plinth/src/expr/message.rs reads them.
 */
public final class Parts {
  private static final ObjectMapper JSON = new ObjectMapper();

  private final List<Object> parts = new ArrayList<>();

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
  int literal(Object value, DataType type) throws Declined {
    SparkTypes.flat(type);
    return add("literal", List.of(SparkTypes.message(type), valueOf(value, type)));
  }

  int call(String name, int... arguments) {
    return add("call", List.of(name, arguments));
  }

  int cast(int value, DataType to, Overflow overflow) throws Declined {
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
