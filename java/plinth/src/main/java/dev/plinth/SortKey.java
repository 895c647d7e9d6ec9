package dev.plinth;

import java.util.List;
import java.util.Objects;

/**
 * What to sort by, of any type that has no list or map in it. The order is Spark's: NaN is the greatest float, -0.0
 * equals 0.0, strings compare by their bytes, and structs by their fields, in which a null is least.
 */
public final class SortKey {
  private final Expr key;
  private final boolean descending;
  private final boolean nullsFirst;

  private SortKey(Expr key, boolean descending, boolean nullsFirst) {
    this.key = Objects.requireNonNull(key, "key");
    this.descending = descending;
    this.nullsFirst = nullsFirst;
  }

  /** From the least value, after the nulls. */
  public static SortKey ascending(Expr key) {
    return new SortKey(key, false, true);
  }

  /** From the greatest value, before the nulls. */
  public static SortKey descending(Expr key) {
    return new SortKey(key, true, false);
  }

  /** The same key with the nulls first, or else last. */
  public SortKey nullsFirst(boolean first) {
    return new SortKey(key, descending, first);
  }

  static byte[] request(SortKey... keys) {
    return new WireWriter()
        .list(List.of(keys), (out, it) -> it.key.write(out.flag(it.descending).flag(it.nullsFirst)))
        .finish();
  }
}
