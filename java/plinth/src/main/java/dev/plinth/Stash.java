package dev.plinth;

import java.util.Arrays;
import java.util.List;

/**
 * The rows that one run of a {@link Plan} has dealt into partitions. They stay on the device unless they spill. They
 * are in <i>parts</i>, each of which has some rows of every partition. {@link DeviceStream#stash} makes an empty one.
 */
public final class Stash implements Input, AutoCloseable {
  final Handle handle;

  Stash(long id) {
    handle = new Handle(id, Stash.class);
  }

  /** What it holds so far in the first {@code count} partitions. */
  public Sizes sizes(int count) {
    return new Sizes(new WireReader(Native.get().stashDescribe(handle)), count);
  }

  /** The partitions from {@code first} up to {@code end}, for another run on the same device. */
  public Block partitions(int first, int end) {
    return new Block(handle, range(first, end));
  }

  /** The packed bytes of each of some partitions of a part, for {@link Block#packed}. */
  public List<byte[]> pack(int part, int first, int end) {
    return new WireReader(Native.get().stashPack(handle, part, range(first, end))).list(WireReader::bytes);
  }

  private static byte[] range(int first, int end) {
    return new WireWriter().number(first).number(end).finish();
  }

  /** A run that has taken some of its partitions keeps those. */
  @Override
  public void close() {
    handle.close();
  }

  /** Counts of a stash's rows. */
  public static final class Sizes {
    private final int parts;
    private final long[] rows;
    private final long[] bytes;

    private Sizes(WireReader in, int count) {
      parts = in.smallNumber();
      rows = Arrays.copyOf(in.numbers(), count);
      bytes = Arrays.copyOf(in.numbers(), count);
    }

    /** How many parts it has. */
    public int parts() {
      return parts;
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
