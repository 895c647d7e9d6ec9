package dev.plinth;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;

/**
 * How to join two sides. Two rows match if all their keys are equal and the condition holds. With no keys it is a
 * nested-loop join, and with no condition either, a cross join. It belongs to no device, needs no closing, and may be
 * given to {@link DeviceStream#joinTable} any number of times.
 */
public final class Join {
  /** Which rows a join gives. */
  public enum Kind {
    // In the order of PlinthJoinKind in plinth.h.
    /** Each pair that matches: the left row's columns, and then the right's. */
    INNER,
    /** Those, and each left row that is in none, beside nulls. */
    LEFT_OUTER,
    /** The same for the right rows. */
    RIGHT_OUTER,
    /** The same for both. */
    FULL_OUTER,
    /** Each left row that matches some right one. */
    SEMI,
    /** Each left row that matches none. */
    ANTI,
    /** SQL's {@code not in}: the same, but a null key matches any other. */
    NULL_AWARE_ANTI,
    /** Each left row, with one more column, {@code exists}, that says whether it matches some right one. */
    EXISTENCE
  }

  final byte[] request;

  private Join(Builder builder) {
    request = new WireWriter()
        .number(builder.kind.ordinal())
        .list(builder.keys, (out, key) -> key.accept(out))
        .list(builder.conditions, (out, condition) -> condition.write(out))
        .flag(builder.buildsLeft)
        .option(builder.columns, (out, names) -> out.list(names, WireWriter::text))
        .option(builder.batchBytes, WireWriter::number)
        .finish();
  }

  /** No keys and no condition yet. The right side is built, and every column is given. */
  public static Builder builder(Kind kind) {
    return new Builder(Objects.requireNonNull(kind, "kind"));
  }

  /** The parts of a join that is not described in full yet. */
  public static final class Builder {
    private final Kind kind;
    private final List<Consumer<WireWriter>> keys = new ArrayList<>();
    private final List<Expr> conditions = new ArrayList<>();
    private boolean buildsLeft;
    private List<String> columns;
    private Long batchBytes;

    private Builder(Kind kind) {
      this.kind = kind;
    }

    /**
     * Adds a key of each side. They must have one type, with no list or map in it. A null equals nothing, but within
     * structs it equals a null. NaNs equal each other, and -0.0 equals 0.0.
     */
    public Builder on(Expr left, Expr right) {
      return key(false, List.of(left, right));
    }

    /** The same, but a null equals a null. */
    public Builder onNullSafe(Expr left, Expr right) {
      return key(true, List.of(left, right));
    }

    private Builder key(boolean isNullSafe, List<Expr> sides) {
      keys.add(out -> {
        out.flag(isNullSafe);
        sides.forEach(side -> side.write(out));
      });
      return this;
    }

    /**
     * Adds a condition, which may name any column whose name only one side has. It is computed only for rows whose keys
     * are equal.
     */
    public Builder condition(Expr condition) {
      conditions.add(Objects.requireNonNull(condition, "condition"));
      return this;
    }

    /** Builds the left side, which is quicker if that is the smaller. The rows are the same, in another order. */
    public Builder buildLeft() {
      buildsLeft = true;
      return this;
    }

    /** Gives only these of its columns, so that the others are never copied. */
    public Builder columns(String... names) {
      columns = List.of(names);
      return this;
    }

    /** About the most that one of its batches takes, unless it has only one row. The default suits the device. */
    public Builder batchBytes(long bytes) {
      batchBytes = bytes;
      return this;
    }

    /** The join. It is checked when it meets its sides. */
    public Join build() {
      return new Join(this);
    }
  }
}
