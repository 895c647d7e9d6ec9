package dev.plinth;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.time.DateTimeException;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;

/**
 * A value, such as the result of a reduction. The column's type says what it means: a date is an integer of days.
 *
 * <p>Values are exact. Asking for one of another kind, or for a null's, is an {@link InvalidArgumentException}.
 */
public final class Scalar {
  /** What a reduction gave. Later versions may add more. */
  public enum Kind {
    // In the order of PlinthScalarKind in plinth.h.

    /** There were no values. */
    NULL,
    /** A truth value. */
    BOOLEAN,
    /** A count, or an integer, date, time or timestamp. A sum may need more than 64 bits. */
    INTEGER,
    /** A float of any width. */
    FLOAT,
    /** A decimal. */
    DECIMAL,
    /** A string or binary value. */
    BYTES,
    /** An exact result that has more digits than its type holds. */
    OVERFLOW
  }

  private final Kind kind;
  private final Object value;
  /** The type that it is a value of, if it is no count or sum. It only decides how it prints. */
  private final DataType typeOrNull;

  Scalar(WireReader in, DataType typeOrNull) {
    this.typeOrNull = typeOrNull;
    kind = Kind.values()[in.smallNumber()];
    value = readValue(kind, in);
  }

  /** The results of some reductions of a type. */
  static List<Scalar> results(byte[] reply, List<Reduction> reductions, DataType typeOrNull) {
    Iterator<Reduction> each = reductions.iterator();
    Set<Reduction> choosing = Set.of(Reduction.min(), Reduction.max());
    return new WireReader(reply).list(in -> new Scalar(in, choosing.contains(each.next()) ? typeOrNull : null));
  }

  private static Object readValue(Kind kind, WireReader in) {
    switch (kind) {
      case BOOLEAN:
        return in.flag();
      case INTEGER:
        return new BigDecimal(new BigInteger(in.bytes()));
      case FLOAT:
        return Double.longBitsToDouble(in.number());
      case DECIMAL:
        return new BigDecimal(new BigInteger(in.bytes()), in.smallNumber());
      case BYTES:
        // Unlike an array, a buffer is compared by its content.
        return ByteBuffer.wrap(in.bytes());
      default:
        return null;
    }
  }

  /** What the reduction gave. */
  public Kind kind() {
    return kind;
  }

  /** Whether there were no values. */
  public boolean isNull() {
    return kind == Kind.NULL;
  }

  /** A truth value. */
  public boolean asBoolean() {
    return as(Boolean.class, "a boolean");
  }

  /**
   * An integer, or a decimal that is a whole number.
   *
   * @throws ArithmeticException if a long cannot hold it exactly
   */
  public long asLong() {
    return asBigDecimal().longValueExact();
  }

  /**
   * An integer or a decimal.
   *
   * @throws ArithmeticException if it is a result that overflowed
   */
  public BigDecimal asBigDecimal() {
    if (kind == Kind.OVERFLOW) {
      throw new ArithmeticException("the result has more digits than its type holds");
    }
    return as(BigDecimal.class, "an integer or a decimal");
  }

  /** A float of any width. */
  public double asDouble() {
    return as(Double.class, "a float");
  }

  /** A copy of a string or binary value. */
  public byte[] asBytes() {
    return as(ByteBuffer.class, "a string or binary value").array().clone();
  }

  /** A string. Bytes that are not UTF-8 become U+FFFD. */
  public String asString() {
    return new String(asBytes(), UTF_8);
  }

  private <T> T as(Class<T> type, String wanted) {
    if (!type.isInstance(value)) {
      throw PlinthException.invalid("the scalar is " + kind + ", not " + wanted);
    }
    return type.cast(value);
  }

  /** Whether the other has the same kind, value and scale. NaN equals NaN, and -0.0 does not equal 0.0. */
  @Override
  public boolean equals(Object other) {
    return other instanceof Scalar && kind == ((Scalar) other).kind && Objects.equals(value, ((Scalar) other).value);
  }

  @Override
  public int hashCode() {
    return Objects.hash(kind.ordinal(), value);
  }

  /** The value for people. Dates and times are in ISO 8601, and binary is in hexadecimal. */
  @Override
  public String toString() {
    DataType.Kind type = typeOrNull == null ? null : typeOrNull.kind();
    switch (kind) {
      case NULL:
      case OVERFLOW:
        return kind.name().toLowerCase(Locale.ROOT);
      case INTEGER:
        return type == DataType.Kind.DATE || type == DataType.Kind.TIME || type == DataType.Kind.TIMESTAMP ? asTime()
            : value.toString();
      case FLOAT:
        boolean isNarrow = type != null && type != DataType.Kind.FLOAT64 && (float) asDouble() == asDouble();
        return isNarrow ? Float.toString((float) asDouble()) : value.toString();
      case DECIMAL:
        return asBigDecimal().toPlainString();
      case BYTES:
        return type == DataType.Kind.STRING ? asString() : asHex();
      default:
        return value.toString();
    }
  }

  /** A histogram's last edge may be past the end of its type, and stays a number. */
  private String asTime() {
    try {
      return FlatValues.timeOf(typeOrNull, asLong()).toString();
    } catch (ArithmeticException | DateTimeException | InvalidArgumentException outside) {
      return value.toString();
    }
  }

  private String asHex() {
    StringBuilder digits = new StringBuilder();
    for (byte each : asBytes()) {
      digits.append(Character.forDigit(each >> 4 & 15, 16)).append(Character.forDigit(each & 15, 16));
    }
    return digits.toString();
  }
}
