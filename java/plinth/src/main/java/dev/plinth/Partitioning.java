package dev.plinth;

import java.util.List;

/**
 * Which of up to 2<sup>24</sup> partitions each row goes to, for {@link DeviceStream#partition}. It needs no closing.
 */
public final class Partitioning {
  final byte[] request;
  /** Null unless it is by range. */
  final Handle bounds;

  private Partitioning(byte[] request, Handle bounds) {
    this.request = request;
    this.bounds = bounds;
  }

  /** By the Murmur3 of some keys of any type, exactly as Spark's hash partitioning does. */
  public static Partitioning hash(int count, Expr... keys) {
    // Having no first partition tells it from round robin.
    WireWriter request = new WireWriter().number(count).<Integer>option(null, WireWriter::number);
    return new Partitioning(request.list(List.of(keys), (out, key) -> key.write(out)).finish(), null);
  }

  /**
   * By some bounds, which have a column for each key, are sorted, and must be open whenever this is used. A row goes to
   * the partition of the first bound that it does not come after, or else to one more.
   */
  public static Partitioning range(Batch bounds, SortKey... keys) {
    return new Partitioning(SortKey.request(keys), bounds.handle);
  }

  /** A row to each partition in turn, from the {@code first}. */
  public static Partitioning roundRobin(int count, int first) {
    return new Partitioning(new WireWriter().number(count).<Integer>option(first, WireWriter::number).finish(), null);
  }
}
