package dev.plinth.spark;

import static dev.plinth.Expr.lit;

import dev.plinth.DataType;
import dev.plinth.Expr;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.unsafe.types.UTF8String;

/** Catalyst's values as Plinth's constants. */
final class Literals {
  private Literals() {}

  static Expr of(Object value, DataType type) {
    if (value == null) {
      return Expr.nullOf(type);
    }
    return switch (type.kind()) {
      case BOOLEAN -> lit((boolean) value);
      case INT8 -> lit((byte) value);
      case INT16 -> lit((short) value);
      case INT32 -> lit((int) value);
      case INT64 -> lit((long) value);
      case FLOAT32 -> lit((float) value);
      case FLOAT64 -> lit((double) value);
      case DECIMAL -> lit(((Decimal) value).toJavaBigDecimal(), type);
      case DATE -> lit(LocalDate.ofEpochDay((int) value));
      case TIMESTAMP -> timestamp(Instant.EPOCH.plus((long) value, ChronoUnit.MICROS), type.isUtc());
      case STRING -> string((UTF8String) value);
      case BINARY -> lit((byte[]) value);
      default -> throw new IllegalArgumentException("Spark has no constants of type " + type);
    };
  }

  private static Expr timestamp(Instant value, boolean isUtc) {
    return isUtc ? lit(value) : lit(LocalDateTime.ofInstant(value, ZoneOffset.UTC));
  }

  /** Spark's strings can hold bytes that are not UTF-8, which would not survive as a Java string. */
  private static Expr string(UTF8String value) {
    String text = value.toString();
    return UTF8String.fromString(text).equals(value) ? lit(text) : lit(value.getBytes());
  }
}
