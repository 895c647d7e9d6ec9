package dev.plinth;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.util.EnumSet;
import java.util.Set;

/** Values of a fixed width in bytes, as Java's objects. Buffers are little-endian. */
final class FlatValues {
  private static final Set<DataType.Kind> UNSIGNED = EnumSet.range(DataType.Kind.UINT8, DataType.Kind.UINT64);
  private static final BigInteger BILLION = BigInteger.valueOf(1_000_000_000);
  private static final int HALF_INFINITY = 0x7c00;

  private FlatValues() {}

  /** Takes the next value. A time that Java's classes cannot hold is an invalid argument. */
  static Object read(DataType type, ByteBuffer from) {
    switch (type.kind()) {
      case INT8:
        return from.get();
      case INT16:
        return from.getShort();
      case INT32:
        return from.getInt();
      case INT64:
        return from.getLong();
      case UINT8:
        return (short) Byte.toUnsignedInt(from.get());
      case UINT16:
        return Short.toUnsignedInt(from.getShort());
      case UINT32:
        return Integer.toUnsignedLong(from.getInt());
      case UINT64:
        return new BigInteger(1, reversed(take(from, Long.BYTES)));
      case FLOAT16:
        return floatOf(from.getShort());
      case FLOAT32:
        return from.getFloat();
      case FLOAT64:
        return from.getDouble();
      case DECIMAL:
        return new BigDecimal(new BigInteger(reversed(take(from, type.byteWidth()))), type.scale());
      case FIXED_BINARY:
        return take(from, type.byteWidth());
      default:
        return timeOf(type, type.byteWidth() == Integer.BYTES ? from.getInt() : from.getLong());
    }
  }

  /** A date, a time or a timestamp, from the integer that stores it. */
  static Object timeOf(DataType type, long stored) {
    if (type.kind() == DataType.Kind.DATE) {
      return LocalDate.ofEpochDay(stored);
    }
    long perSecond = BILLION.longValue() / nanosEach(type);
    Instant instant =
        Instant.ofEpochSecond(Math.floorDiv(stored, perSecond), Math.floorMod(stored, perSecond) * nanosEach(type));
    LocalDateTime clock = LocalDateTime.ofInstant(instant, ZoneOffset.UTC);
    if (type.kind() == DataType.Kind.TIMESTAMP) {
      return type.isUtc() ? instant : clock;
    } else if (!clock.toLocalDate().equals(LocalDate.EPOCH)) {
      throw PlinthException.invalid(stored + " is no time of day in a " + type);
    }
    return clock.toLocalTime();
  }

  /** Adds a value. Only a float is ever rounded. */
  static void write(DataType type, Object value, ByteBuffer to) {
    switch (type.kind()) {
      case FLOAT16:
        to.putShort(halfOf(((Number) value).doubleValue()));
        return;
      case FLOAT32:
        to.putFloat(((Number) value).floatValue());
        return;
      case FLOAT64:
        to.putDouble(((Number) value).doubleValue());
        return;
      case FIXED_BINARY:
        requireFit(((byte[]) value).length == type.byteWidth());
        to.put((byte[]) value);
        return;
      default:
        BigInteger stored = integerOf(type, value);
        int bits = Byte.SIZE * (int) type.byteWidth();
        requireFit(UNSIGNED.contains(type.kind()) ? stored.signum() >= 0 && stored.bitLength() <= bits
            : stored.bitLength() < bits);
        for (int shift = 0; shift < bits; shift += Byte.SIZE) {
          to.put(stored.shiftRight(shift).byteValue());
        }
    }
  }

  private static BigInteger integerOf(DataType type, Object value) {
    switch (type.kind()) {
      case DATE:
        return BigInteger.valueOf(((LocalDate) value).toEpochDay());
      case TIME:
        return ticksOf(type, Instant.EPOCH.plusNanos(((LocalTime) value).toNanoOfDay()));
      case TIMESTAMP:
        return ticksOf(type, type.isUtc() ? (Instant) value : ((LocalDateTime) value).toInstant(ZoneOffset.UTC));
      default:
        BigDecimal number = new BigDecimal(((Number) value).toString()).stripTrailingZeros();
        int mostDigits = type.kind() == DataType.Kind.DECIMAL ? type.precision() : Long.toUnsignedString(-1).length();
        boolean hasRoom = (long) number.precision() - number.scale() <= mostDigits - type.scale();
        requireFit(number.signum() == 0 || hasRoom && number.scale() <= type.scale());
        return number.setScale(type.scale(), RoundingMode.UNNECESSARY).unscaledValue();
    }
  }

  private static BigInteger ticksOf(DataType type, Instant instant) {
    requireFit(instant.getNano() % nanosEach(type) == 0);
    BigInteger nanos =
        BigInteger.valueOf(instant.getEpochSecond()).multiply(BILLION).add(BigInteger.valueOf(instant.getNano()));
    return nanos.divide(BigInteger.valueOf(nanosEach(type)));
  }

  private static long nanosEach(DataType type) {
    return type.unit() == DataType.Unit.MILLISECOND ? 1_000_000 : type.unit() == DataType.Unit.MICROSECOND ? 1000 : 1;
  }

  private static void requireFit(boolean fits) {
    if (!fits) {
      throw new IllegalArgumentException();
    }
  }

  private static float floatOf(short half) {
    int exponent = (half & HALF_INFINITY) >> 10;
    int fraction = half & 0x3ff;
    float finite = exponent == 0 ? Math.scalb((float) fraction, -24) : Math.scalb(fraction + 1024f, exponent - 25);
    float size = exponent < 31 ? finite : fraction == 0 ? Float.POSITIVE_INFINITY : Float.NaN;
    return half < 0 ? -size : size;
  }

  private static short halfOf(double value) {
    int exponent = Math.max(Math.getExponent(value), -14);
    double size = 1024.0 * (exponent + 14) + Math.rint(Math.scalb(Math.abs(value), 10 - exponent));
    int sign = Double.doubleToRawLongBits(value) < 0 ? 0x8000 : 0;
    return (short) (Double.isNaN(value) ? 0x7e00 : sign | (int) Math.min(size, HALF_INFINITY));
  }

  private static byte[] take(ByteBuffer from, long count) {
    byte[] bytes = new byte[(int) count];
    from.get(bytes);
    return bytes;
  }

  private static byte[] reversed(byte[] bytes) {
    byte[] other = new byte[bytes.length];
    for (int at = 0; at < bytes.length; at++) {
      other[at] = bytes[bytes.length - 1 - at];
    }
    return other;
  }
}
