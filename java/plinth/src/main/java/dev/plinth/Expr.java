package dev.plinth;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.plinth.DataType.Kind;
import dev.plinth.DataType.Unit;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;

/**
 * A value computed from each row of a batch, by the rules of Spark in ANSI mode. It is immutable, belongs to no device
 * and needs no closing. Types are checked when it meets a schema.
 *
 * <pre>{@code
 * import static dev.plinth.Expr.col;
 * import static dev.plinth.Expr.lit;
 *
 * Expr recent = col("shipped").ge(lit(LocalDate.of(1994, 1, 1))).and(col("quantity").lt(lit(24)));
 * }</pre>
 */
public final class Expr {
  /** In the order of read_node in rust/plinth-ffi/src/java/expr.rs. */
  private enum Node {
    TEXT,
    COLUMN,
    LITERAL,
    CAST,
    OPERATOR,
    MESSAGE,
    CALL
  }

  /** In the order of PlinthOperator in plinth.h. */
  private enum Operator {
    EQUAL,
    NOT_EQUAL,
    LESS,
    LESS_OR_EQUAL,
    GREATER,
    GREATER_OR_EQUAL,
    IN,
    BETWEEN,
    STARTS_WITH,
    IS_NULL,
    IS_NOT_NULL,
    AND,
    OR,
    NOT,
    IF,
    ADD,
    SUBTRACT,
    MULTIPLY,
    DIVIDE,
    REMAINDER,
    ENDS_WITH,
    CONTAINS,
    LIKE,
    YEAR,
    QUARTER,
    MONTH,
    DAY,
    DAY_OF_WEEK,
    HOUR,
    MINUTE,
    SECOND
  }

  /** Beyond what the library takes. It ends the walk of a tree whose shared parts make it vast. */
  private static final int MOST_NODES = 1 << 17;

  private final Node node;
  private final List<Expr> operands;
  private final Consumer<WireWriter> details;

  private Expr(Node node, List<Expr> operands, Consumer<WireWriter> details) {
    this.node = node;
    this.operands = List.copyOf(operands);
    this.details = details;
  }

  /** Reads a small part of Spark's SQL, such as {@code price * (1 - discount) > 99.5}. */
  public static Expr parse(String text) {
    Expr expr = new Expr(Node.TEXT, List.of(), out -> out.text(text));
    Native.get().exprText(expr.request());
    return expr;
  }

  /** The last of a JSON list of parts, as the message of a {@link Plan} has them. */
  public static Expr fromMessage(String message) {
    Objects.requireNonNull(message, "message");
    return new Expr(Node.MESSAGE, List.of(), out -> out.text(message));
  }

  /** The function of this name, such as {@code upper} or {@code try_add}. The manual lists them. */
  public static Expr call(String name, Expr... arguments) {
    Objects.requireNonNull(name, "name");
    return new Expr(Node.CALL, List.of(arguments), out -> out.text(name));
  }

  /** The column with exactly this name. A schema that has several is refused when it meets this. */
  public static Expr col(String name) {
    Objects.requireNonNull(name, "name");
    return new Expr(Node.COLUMN, List.of(), out -> out.text(name));
  }

  /** A boolean. */
  public static Expr lit(boolean value) {
    return literal(DataType.of(Kind.BOOLEAN), new byte[] {(byte) (value ? 1 : 0)});
  }

  /** An 8-bit integer. */
  public static Expr lit(byte value) {
    return bits(Kind.INT8, value);
  }

  /** A 16-bit integer. */
  public static Expr lit(short value) {
    return bits(Kind.INT16, value);
  }

  /** A 32-bit integer. */
  public static Expr lit(int value) {
    return bits(Kind.INT32, value);
  }

  /** A 64-bit integer. */
  public static Expr lit(long value) {
    return bits(Kind.INT64, value);
  }

  /** A 32-bit float. */
  public static Expr lit(float value) {
    return bits(Kind.FLOAT32, Float.floatToIntBits(value));
  }

  /** A 64-bit float. */
  public static Expr lit(double value) {
    return bits(Kind.FLOAT64, Double.doubleToLongBits(value));
  }

  /** A decimal with the value's scale, or 0 if that is negative, and the least precision that holds it. */
  public static Expr lit(BigDecimal value) {
    int scale = Math.max(value.scale(), 0);
    return lit(value, DataType.decimal(Math.max(value.precision() - value.scale(), 0) + scale, scale));
  }

  /** A decimal of a given type, which must hold the value without rounding. */
  public static Expr lit(BigDecimal value, DataType type) {
    if (type.kind() != Kind.DECIMAL || value.stripTrailingZeros().scale() > type.scale()) {
      throw PlinthException.invalid(value + " is not a constant of type " + type);
    }
    return integer(type, value.setScale(type.scale()).unscaledValue());
  }

  /** A string. */
  public static Expr lit(String value) {
    return literal(DataType.of(Kind.STRING), value.getBytes(UTF_8));
  }

  /** A binary value. */
  public static Expr lit(byte[] value) {
    return literal(DataType.of(Kind.BINARY), value.clone());
  }

  /** A date. */
  public static Expr lit(LocalDate value) {
    return bits(Kind.DATE, value.toEpochDay());
  }

  /** A timestamp in UTC: in microseconds, unless it needs nanoseconds. */
  public static Expr lit(Instant value) {
    return timestamp(value, true);
  }

  /** A reading of a local clock: in microseconds, unless it needs nanoseconds. */
  public static Expr lit(LocalDateTime value) {
    return timestamp(value.toInstant(ZoneOffset.UTC), false);
  }

  /** The null of a type. That of {@link Kind#NULL} takes the type of whatever it is used with. */
  public static Expr nullOf(DataType type) {
    return literal(type, null);
  }

  /** {@code this = other}. NaN equals itself, and -0.0 equals 0.0. */
  public Expr eq(Expr other) {
    return apply(Operator.EQUAL, other);
  }

  /** {@code this <> other}. */
  public Expr ne(Expr other) {
    return apply(Operator.NOT_EQUAL, other);
  }

  /** {@code this < other}. NaN is greater than every number, and strings compare as unsigned bytes. */
  public Expr lt(Expr other) {
    return apply(Operator.LESS, other);
  }

  /** {@code this <= other}. */
  public Expr le(Expr other) {
    return apply(Operator.LESS_OR_EQUAL, other);
  }

  /** {@code this > other}. */
  public Expr gt(Expr other) {
    return apply(Operator.GREATER, other);
  }

  /** {@code this >= other}. */
  public Expr ge(Expr other) {
    return apply(Operator.GREATER_OR_EQUAL, other);
  }

  /** True if the value equals one of the list, else null if it or one of the list is null. False for an empty list. */
  public Expr in(Expr... list) {
    return apply(Operator.IN, list);
  }

  /** {@code this >= low and this <= high}. */
  public Expr between(Expr low, Expr high) {
    return apply(Operator.BETWEEN, low, high);
  }

  /** Whether a string's bytes begin with those of the prefix. */
  public Expr startsWith(Expr prefix) {
    return apply(Operator.STARTS_WITH, prefix);
  }

  /** Whether a string's bytes end with those of the suffix. */
  public Expr endsWith(Expr suffix) {
    return apply(Operator.ENDS_WITH, suffix);
  }

  /** Whether a string's bytes have those of the part somewhere in them. */
  public Expr contains(Expr part) {
    return apply(Operator.CONTAINS, part);
  }

  /**
   * Whether a whole string fits a pattern, where {@code %} is any text, {@code _} is any one character, and a backslash
   * makes the next character stand for itself.
   */
  public Expr like(Expr pattern) {
    return apply(Operator.LIKE, pattern);
  }

  /** The year of a date or timestamp. Every part is an int32 in the Gregorian calendar, and in UTC for an instant. */
  public Expr year() {
    return apply(Operator.YEAR);
  }

  /** Its quarter, from 1 to 4. */
  public Expr quarter() {
    return apply(Operator.QUARTER);
  }

  /** Its month, from 1 to 12. */
  public Expr month() {
    return apply(Operator.MONTH);
  }

  /** Its day of the month, from 1 to 31. */
  public Expr day() {
    return apply(Operator.DAY);
  }

  /** Its day of the week, from 1 for Sunday to 7. */
  public Expr dayOfWeek() {
    return apply(Operator.DAY_OF_WEEK);
  }

  /** Its hour, from 0 to 23. */
  public Expr hour() {
    return apply(Operator.HOUR);
  }

  /** Its minute, from 0 to 59. */
  public Expr minute() {
    return apply(Operator.MINUTE);
  }

  /** Its whole second, from 0 to 59. */
  public Expr second() {
    return apply(Operator.SECOND);
  }

  /** Whether a value of any type is null. */
  public Expr isNull() {
    return apply(Operator.IS_NULL);
  }

  /** Whether a value of any type is not null. */
  public Expr isNotNull() {
    return apply(Operator.IS_NOT_NULL);
  }

  /** False if either is false, else null if either is null. The other is not evaluated where this is false. */
  public Expr and(Expr other) {
    return apply(Operator.AND, other);
  }

  /** True if either is true, else null if either is null. The other is not evaluated where this is true. */
  public Expr or(Expr other) {
    return apply(Operator.OR, other);
  }

  /** The opposite, or null where this is null. */
  public Expr not() {
    return apply(Operator.NOT);
  }

  /** The first value where this is true, and the second where it is false or null. Only the chosen one is evaluated. */
  public Expr ifElse(Expr then, Expr otherwise) {
    return apply(Operator.IF, then, otherwise);
  }

  /** {@code this + other}, for two numbers or for a date and a number of days. */
  public Expr add(Expr other) {
    return apply(Operator.ADD, other);
  }

  /** {@code this - other}, which for two dates is a number of days. */
  public Expr subtract(Expr other) {
    return apply(Operator.SUBTRACT, other);
  }

  /** {@code this * other}. */
  public Expr multiply(Expr other) {
    return apply(Operator.MULTIPLY, other);
  }

  /** {@code this / other}: a decimal for decimals, and otherwise a double. A divisor of zero is an overflow. */
  public Expr divide(Expr other) {
    return apply(Operator.DIVIDE, other);
  }

  /** {@code this % other}, which has the sign of this. A divisor of zero is an overflow. */
  public Expr remainder(Expr other) {
    return apply(Operator.REMAINDER, other);
  }

  /**
   * The value as another type, by Spark's rules in UTC. A number is cut towards zero for an integer, and rounded half
   * away from zero for a decimal. A value that does not fit is an overflow, and so is text that is malformed.
   */
  public Expr cast(DataType to) {
    return new Expr(Node.CAST, List.of(this), to::write);
  }

  /**
   * The type of its values over rows of a schema.
   *
   * @throws InvalidArgumentException if a column is missing, or a type does not fit its operation
   */
  public DataType type(Schema schema) {
    return new DataType(new WireReader(Native.get().exprType(request(), schema.request())));
  }

  /** The expression in the syntax of {@link #parse}. */
  @Override
  public String toString() {
    return new WireReader(Native.get().exprText(request())).text();
  }

  byte[] request() {
    return write(new WireWriter()).finish();
  }

  /** Each node goes after its operands. The tree may be too deep to walk by recursion. */
  WireWriter write(WireWriter out) {
    var nodes = new ArrayList<Expr>();
    for (var unvisited = new ArrayDeque<>(List.of(this)); !unvisited.isEmpty(); ) {
      if (nodes.size() == MOST_NODES) {
        throw PlinthException.invalid("the expression has too many parts");
      }
      Expr next = unvisited.pop();
      nodes.add(next);
      next.operands.forEach(unvisited::push);
    }
    Collections.reverse(nodes);
    return out.list(nodes, (to, each) -> each.writeNode(to));
  }

  private void writeNode(WireWriter out) {
    details.accept(out.number(operands.size()).number(node.ordinal()));
  }

  private Expr apply(Operator operator, Expr... others) {
    var all = new ArrayList<>(List.of(this));
    Collections.addAll(all, others);
    return new Expr(Node.OPERATOR, all, out -> out.number(operator.ordinal()));
  }

  private static Expr timestamp(Instant value, boolean utc) {
    boolean inMicroseconds = value.getNano() % 1000 == 0;
    BigDecimal seconds = BigDecimal.valueOf(value.getEpochSecond()).add(BigDecimal.valueOf(value.getNano(), 9));
    DataType type = DataType.timestamp(inMicroseconds ? Unit.MICROSECOND : Unit.NANOSECOND, utc);
    return integer(type, seconds.setScale(inMicroseconds ? 6 : 9).unscaledValue());
  }

  private static Expr bits(Kind kind, long bits) {
    return integer(DataType.of(kind), BigInteger.valueOf(bits));
  }

  private static Expr integer(DataType type, BigInteger value) {
    var littleEndian = new byte[(int) type.byteWidth()];
    if (value.bitLength() >= Byte.SIZE * littleEndian.length) {
      throw PlinthException.invalid("the constant does not fit " + type);
    }
    for (int index = 0; index < littleEndian.length; index++) {
      littleEndian[index] = value.shiftRight(Byte.SIZE * index).byteValue();
    }
    return literal(type, littleEndian);
  }

  private static Expr literal(DataType type, byte[] bytesOrNull) {
    Objects.requireNonNull(type, "type");
    return new Expr(Node.LITERAL, List.of(), out -> type.write(out).option(bytesOrNull, WireWriter::bytes));
  }
}
