package dev.plinth.spark;

import dev.plinth.Device;
import dev.plinth.DeviceLostException;
import java.util.concurrent.Semaphore;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A device, and how an executor's tasks share it: its memory is cut into a few seats, each for one batch at a time. */
final class SharedDevice implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(SharedDevice.class);

  private static final long SEAT_BYTES = 2L << 30;
  private static final int MOST_SEATS = 16;
  /** Beside a batch, a seat holds its stored and decompressed pages, and then the values of expressions. */
  private static final int BATCHES_IN_A_SEAT = 4;
  /** The CPU back end's share of the host, where no limit is set. */
  private static final long HOST_BYTES = 4L << 30;

  private final Device device;
  private final int seats;
  private final long batchBytes;
  private final Semaphore freeSeats;
  private volatile DeviceLostException loss;

  private SharedDevice(Device device, Settings.Executor settings) {
    this.device = device;
    long memory = Math.min(settings.memoryLimit().orElse(Long.MAX_VALUE), memoryOf(device));
    seats = settings.concurrentTasks().orElse((int) Math.max(1, Math.min(memory / SEAT_BYTES, MOST_SEATS)));
    batchBytes = settings.batchBytes().orElse(Math.max(1, memory / seats / BATCHES_IN_A_SEAT));
    freeSeats = new Semaphore(seats, true);
  }

  /** Only the choice {@code cpu} gives the CPU back end: where {@code auto} finds no GPU, Spark does the work. */
  static SharedDevice open(String choice, Settings.Executor settings) throws Declined {
    Device.Builder builder = Device.builder().choice(choice);
    settings.memoryLimit().ifPresent(builder::memoryLimit);
    Device device = builder.open();
    if (device.fallbackReason().isPresent()) {
      device.close();
      throw new Declined(device.fallbackReason().get());
    }
    return new SharedDevice(device, settings);
  }

  private static long memoryOf(Device device) {
    if (!device.isGpu()) {
      return HOST_BYTES;
    }
    var info = Device.list().stream().filter(each -> each.choice().equals(device.choice())).findFirst();
    return info.orElseThrow().memoryBytes().orElse(HOST_BYTES);
  }

  Device device() {
    return device;
  }

  int seats() {
    return seats;
  }

  Semaphore freeSeats() {
    return freeSeats;
  }

  long batchBytes() {
    return batchBytes;
  }

  void checkUsable() throws Declined {
    if (loss != null) {
      throw new Declined(loss.getMessage(), loss);
    }
  }

  synchronized void lose(DeviceLostException failure) {
    if (loss == null) {
      loss = failure;
      LOG.error("Plinth lost {}, so Spark runs its tasks until this executor ends", device, failure);
    }
  }

  @Override
  public void close() {
    device.close();
  }

  @Override
  public String toString() {
    return device + ", for " + seats + " tasks at once, in batches of " + batchBytes + " bytes";
  }
}
