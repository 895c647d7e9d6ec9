package dev.plinth;

import java.util.Arrays;
import java.util.Optional;

/**
 * What a Parquet file says of a field beyond its type. The reader reports it, the writer writes it back, and nothing
 * else depends on it.
 */
public final class Annotation {
  /** What it says. Later versions may add more. */
  public enum Kind {
    // In the order of PlinthAnnotation in plinth.h, after its none.
    /** Timestamps in microseconds or nanoseconds that are stored as INT96, or the 12 bytes of such values. */
    INT96,
    /** Times of day in UTC, and not on a local clock. */
    UTC_TIME,
    /** 16 bytes that are a UUID. */
    UUID,
    /** 12 bytes that count months, days and milliseconds. */
    INTERVAL,
    /** Strings that are JSON. */
    JSON,
    /** Strings that name the members of an enum. */
    ENUM,
    /** Binary that is BSON. */
    BSON,
    /** Any other member of the format's {@code LogicalType} union, such as VARIANT or GEOMETRY. */
    OTHER
  }

  private static final byte[] NO_BYTES = {};

  private final Kind kind;
  private final byte[] logicalType;

  private Annotation(Kind kind, byte[] logicalType) {
    this.kind = kind;
    this.logicalType = logicalType;
  }

  /** An annotation of any kind but {@link Kind#OTHER}. */
  public static Annotation of(Kind kind) {
    if (kind.equals(Kind.OTHER)) {
      throw PlinthException.invalid("another logical type needs its bytes");
    }
    return new Annotation(kind, NO_BYTES);
  }

  /** Another logical type, given the union in Thrift's compact protocol. */
  public static Annotation other(byte[] logicalType) {
    return new Annotation(Kind.OTHER, logicalType.clone());
  }

  static Optional<Annotation> read(WireReader in) {
    int code = in.smallNumber();
    byte[] logicalType = in.bytes();
    return code == 0 ? Optional.empty() : Optional.of(new Annotation(Kind.values()[code - 1], logicalType));
  }

  static void write(WireWriter out, Annotation orNull) {
    out.number(orNull == null ? 0 : orNull.kind.ordinal() + 1).bytes(orNull == null ? NO_BYTES : orNull.logicalType);
  }

  /** What it says. */
  public Kind kind() {
    return kind;
  }

  /** For {@link Kind#OTHER}, the union in Thrift's compact protocol. Otherwise it is empty. */
  public byte[] logicalType() {
    return logicalType.clone();
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof Annotation
        && kind == ((Annotation) other).kind
        && Arrays.equals(logicalType, ((Annotation) other).logicalType);
  }

  @Override
  public int hashCode() {
    return 31 * kind.hashCode() + Arrays.hashCode(logicalType);
  }

  @Override
  public String toString() {
    return kind.toString();
  }
}
