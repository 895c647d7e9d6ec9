package dev.plinth;

import java.util.List;
import java.util.Map;
import java.util.Optional;

/** A status and a size for each chunk of a batch, in the order of its inputs. It needs no closing. */
public final class ChunkResults {
  private final List<ChunkStatus> statuses;
  private final long[] sizes;

  /** The PlinthStatus and the message of the first chunk that failed. */
  private final Optional<Map.Entry<Integer, String>> failure;

  ChunkResults(WireReader in) {
    ChunkStatus[] byCode = ChunkStatus.values();
    statuses = in.list(each -> byCode[each.smallNumber()]);
    sizes = in.numbers();
    failure = in.option(each -> Map.entry(each.smallNumber(), each.text()));
  }

  /** The number of chunks. */
  public int count() {
    return statuses.size();
  }

  /** How a chunk ended. */
  public ChunkStatus status(int index) {
    return statuses.get(checked(index));
  }

  /** A chunk's size in bytes, or 0 if it failed. */
  public long size(int index) {
    return sizes[checked(index)];
  }

  /** Every chunk's size, as {@link DeviceStream#trim} and {@link DeviceStream#allocateChunks} take them. */
  public long[] sizes() {
    return sizes.clone();
  }

  /**
   * Throws the exception of the first chunk that failed, if one did. An output that is too small is an {@link
   * InvalidArgumentException}.
   *
   * @return these results
   */
  public ChunkResults check() {
    if (failure.isPresent()) {
      throw PlinthException.of(failure.get().getKey(), failure.get().getValue());
    }
    return this;
  }

  private int checked(int index) {
    if (index < 0 || index >= count()) {
      throw PlinthException.invalid("there is no chunk " + index + " among " + count());
    }
    return index;
  }

  @Override
  public String toString() {
    long failed = statuses.stream().filter(status -> status != ChunkStatus.OK).count();
    return "ChunkResults(" + count() + " chunks, " + failed + " failed)";
  }
}
