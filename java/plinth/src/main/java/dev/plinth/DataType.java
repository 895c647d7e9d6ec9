package dev.plinth;

import java.util.List;
import java.util.Objects;

/** What a column's values mean. Lists, maps and structs have children, so a type is a tree. */
public final class DataType {
  /** The family of a type. Later versions may add more. */
  public enum Kind {
    // In the order of PlinthTypeKind in plinth.h.

    /** Only nulls, with no storage. */
    NULL,
    /** One bit a value. */
    BOOLEAN,
    /** Signed 8-bit integers. */
    INT8,
    /** Signed 16-bit integers. */
    INT16,
    /** Signed 32-bit integers. */
    INT32,
    /** Signed 64-bit integers. */
    INT64,
    /** Unsigned 8-bit integers. */
    UINT8,
    /** Unsigned 16-bit integers. */
    UINT16,
    /** Unsigned 32-bit integers. */
    UINT32,
    /** Unsigned 64-bit integers. */
    UINT64,
    /** IEEE 754 half precision. */
    FLOAT16,
    /** IEEE 754 single precision. */
    FLOAT32,
    /** IEEE 754 double precision. */
    FLOAT64,
    /** Scaled integers, in the narrowest of 32, 64, 128 and 256 bits that holds the precision. */
    DECIMAL,
    /** Days since 1970-01-01, in 32 bits. */
    DATE,
    /** Time since midnight: 32 bits for milliseconds, else 64. */
    TIME,
    /** Time since 1970-01-01 00:00, in 64 bits. */
    TIMESTAMP,
    /** Byte strings of one length. */
    FIXED_BINARY,
    /** Byte strings of any length. */
    BINARY,
    /** Text. It should be UTF-8, but Plinth passes on whatever bytes were stored. */
    STRING,
    /** Its one child is the element. */
    LIST,
    /** Its one child is the entry, a struct of a key and a value. */
    MAP,
    /** Its children are the fields. */
    STRUCT
  }

  /** The resolution of a time or a timestamp. Later versions may add more. */
  public enum Unit {
    // In the order of PlinthTimeUnit in plinth.h.

    /** Thousandths of a second. */
    MILLISECOND,
    /** Millionths of a second. */
    MICROSECOND,
    /** Billionths of a second. */
    NANOSECOND
  }

  private static final List<Kind> KINDS_WITH_PARAMETERS =
      List.of(Kind.DECIMAL, Kind.TIME, Kind.TIMESTAMP, Kind.FIXED_BINARY, Kind.LIST, Kind.MAP, Kind.STRUCT);

  private final Kind kind;
  private final int precision;
  private final int scale;
  private final Unit unit;
  private final boolean utc;
  private final long byteWidth;
  private final List<Field> children;
  private final String text;

  DataType(WireReader in) {
    kind = Kind.values()[in.smallNumber()];
    precision = in.smallNumber();
    scale = in.smallNumber();
    unit = Unit.values()[in.smallNumber()];
    utc = in.flag();
    byteWidth = in.number();
    children = in.list(Field::new);
    text = in.text();
  }

  /** The type of a kind that has no parameters or children, such as {@link Kind#INT32}. */
  public static DataType of(Kind kind) {
    if (KINDS_WITH_PARAMETERS.contains(kind)) {
      throw PlinthException.invalid("a " + kind + " type needs more than its kind");
    }
    return leaf(kind, 0, 0, Unit.MILLISECOND, false, 0);
  }

  /** Decimals of 1 to 76 digits, {@code scale} of them after the point. */
  public static DataType decimal(int precision, int scale) {
    return leaf(Kind.DECIMAL, precision, scale, Unit.MILLISECOND, false, 0);
  }

  /** Times since midnight. */
  public static DataType time(Unit unit) {
    return leaf(Kind.TIME, 0, 0, unit, false, 0);
  }

  /** Instants in UTC, or else readings of a local clock. */
  public static DataType timestamp(Unit unit, boolean utc) {
    return leaf(Kind.TIMESTAMP, 0, 0, unit, utc, 0);
  }

  /** Byte strings of one length. */
  public static DataType fixedBinary(long byteWidth) {
    return leaf(Kind.FIXED_BINARY, 0, 0, Unit.MILLISECOND, false, byteWidth);
  }

  /** Lists of an element. */
  public static DataType list(Field element) {
    return nested(Kind.LIST, List.of(element));
  }

  /** Maps from a key, which is made not nullable, to a value. */
  public static DataType map(Field key, Field value) {
    return nested(Kind.MAP, List.of(Field.of("key_value", struct(List.of(key.notNull(), value)), false)));
  }

  /** Records of these fields. */
  public static DataType struct(List<Field> fields) {
    return nested(Kind.STRUCT, fields);
  }

  private static DataType leaf(Kind kind, int precision, int scale, Unit unit, boolean utc, long byteWidth) {
    return complete(writeNode(new WireWriter(), kind, precision, scale, unit, utc, byteWidth), List.of());
  }

  private static DataType nested(Kind kind, List<Field> children) {
    return complete(writeNode(new WireWriter(), kind, 0, 0, Unit.MILLISECOND, false, 0), children);
  }

  private static DataType complete(WireWriter node, List<Field> children) {
    return new DataType(new WireReader(Native.get().typeComplete(node.list(children, Field::write).finish())));
  }

  /** Its family. */
  public Kind kind() {
    return kind;
  }

  /** A decimal's digits in all, and 0 for other types. */
  public int precision() {
    return precision;
  }

  /** A decimal's digits after the point, and 0 for other types. */
  public int scale() {
    return scale;
  }

  /**
   * The resolution of a time or a timestamp.
   *
   * @throws InvalidArgumentException for other types
   */
  public Unit unit() {
    if (kind != Kind.TIME && kind != Kind.TIMESTAMP) {
      throw PlinthException.invalid(this + " has no unit");
    }
    return unit;
  }

  /** Whether it is a timestamp whose values are instants in UTC. */
  public boolean isUtc() {
    return utc;
  }

  /** The bytes of one value, or 0 if values do not take a fixed number of whole bytes. */
  public long byteWidth() {
    return byteWidth;
  }

  /** The fields directly inside a list, map or struct; none for the other types. */
  public List<Field> children() {
    return children;
  }

  byte[] request() {
    return write(new WireWriter()).finish();
  }

  WireWriter write(WireWriter out) {
    return writeNode(out, kind, precision, scale, unit, utc, byteWidth).list(children, Field::write);
  }

  private static WireWriter writeNode(
      WireWriter out, Kind kind, int precision, int scale, Unit unit, boolean utc, long byteWidth) {
    out.number(kind.ordinal()).number(precision).number(scale);
    return out.number(unit.ordinal()).flag(utc).number(byteWidth);
  }

  @Override
  public boolean equals(Object other) {
    // The text has the kind and every parameter.
    return other instanceof DataType
        && text.equals(((DataType) other).text)
        && children.equals(((DataType) other).children);
  }

  @Override
  public int hashCode() {
    return Objects.hash(text, children);
  }

  /** The type for people, such as {@code list<decimal(9, 2)>}. */
  @Override
  public String toString() {
    return text;
  }
}
