package dev.plinth;

import java.util.Arrays;

/** A part of a Parquet file. */
public final class Split {
  /** In the order of PlinthSplitKind in plinth.h. */
  private enum Kind {
    ALL,
    ROWS,
    ROW_GROUPS,
    BYTES
  }

  private final Kind kind;
  private final long start;
  private final long length;
  private final long[] rowGroups;

  private Split(Kind kind, long start, long length, int... rowGroups) {
    this.kind = kind;
    this.start = start;
    this.length = length;
    this.rowGroups = Arrays.stream(rowGroups).asLongStream().toArray();
  }

  /** The whole file. */
  public static Split all() {
    return new Split(Kind.ALL, 0, 0);
  }

  /** Some rows, counted from the file's first. Those past its end are left out. */
  public static Split rows(long first, long count) {
    return new Split(Kind.ROWS, first, count);
  }

  /** These row groups, in this order. */
  public static Split rowGroups(int... indices) {
    return new Split(Kind.ROW_GROUPS, 0, 0, indices);
  }

  /** The row groups whose midpoint is among these bytes, which is how Spark shares a file among tasks. */
  public static Split bytes(long start, long length) {
    return new Split(Kind.BYTES, start, length);
  }

  void write(WireWriter out) {
    out.number(kind.ordinal()).number(start).number(length).numbers(rowGroups);
  }
}
