package dev.plinth;

import static java.util.stream.Collectors.toList;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;

/**
 * The rows that one run of a {@link Plan} has dealt into partitions. They stay on the device unless they spill. They
 * are in <i>pieces</i>, each of which has some rows of one partition. {@link DeviceStream#stash} makes an empty one.
 */
public final class Stash implements Input, AutoCloseable {
  final Handle handle;

  Stash(long id) {
    handle = new Handle(id, Stash.class);
  }

  /** What it holds in the first {@code count} partitions. */
  public Sizes sizes(int count) {
    return new Sizes(new WireReader(Native.get().stashDescribe(handle)), count);
  }

  /** The partitions from {@code first} up to {@code end}, for another run on the same device. */
  public Block partitions(int first, int end) {
    return new Block(handle, null, first, end);
  }

  /** The pieces of the same partitions, in order, and in runs that are each as many as should be packed at once. */
  public List<Round> rounds(int first, int end) {
    return new WireReader(Native.get().stashRounds(handle, range(first, end))).list(Round::new);
  }

  private static byte[] range(int first, int end) {
    return new WireWriter().number(first).number(end).finish();
  }

  /** A run that has taken some of its partitions keeps those. */
  @Override
  public void close() {
    handle.close();
  }

  /** Some of a stash's pieces. */
  public final class Round {
    private final byte[] pieces;

    private Round(WireReader in) {
      pieces = range(in.smallNumber(), in.smallNumber());
    }

    /** Compresses them, and brings them to the heap. */
    public List<Piece> pack() {
      WireReader in = new WireReader(Native.get().stashPack(handle, pieces));
      List<int[]> lengths = in.list(each -> new int[] {each.smallNumber(), each.smallNumber()});
      return lengths.stream().map(each -> new Piece(each[0], in.view(each[1]))).collect(toList());
    }
  }

  /** Some rows of one partition, packed. */
  public static final class Piece {
    private final int partition;
    private final ByteBuffer bytes;

    private Piece(int partition, ByteBuffer bytes) {
      this.partition = partition;
      this.bytes = bytes;
    }

    /** The number of its partition. */
    public int partition() {
      return partition;
    }

    /** What {@link Block#packed} takes, in an array that the pieces of its round share. */
    public ByteBuffer bytes() {
      return bytes.slice();
    }
  }

  /** Counts of a stash's rows. */
  public static final class Sizes {
    private final long[] rows;
    private final long[] bytes;

    private Sizes(WireReader in, int count) {
      rows = Arrays.copyOf(in.numbers(), count);
      bytes = Arrays.copyOf(in.numbers(), count);
    }

    /** Those of one partition. */
    public long rows(int partition) {
      return rows[partition];
    }

    /** About those of one partition, before they are packed. */
    public long bytes(int partition) {
      return bytes[partition];
    }
  }
}
