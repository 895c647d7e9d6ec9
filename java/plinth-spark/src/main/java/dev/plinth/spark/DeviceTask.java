package dev.plinth.spark;

import dev.plinth.Device;
import dev.plinth.DeviceLostException;
import dev.plinth.DeviceStream;
import dev.plinth.PlinthException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.TimeUnit;
import org.apache.spark.TaskContext;
import org.apache.spark.TaskKilledException;
import org.apache.spark.util.TaskCompletionListener;

/**
 * One task's use of a device, which is closed at the latest when the task ends. One thread uses it, but that need not
 * be the task's own, and may still be at work then. Closing waits for whoever holds this object's lock.
 */
final class DeviceTask implements AutoCloseable {
  private static final int MOST_RETRIES = 3;
  private static final int SHRINKAGE = 4;
  /** A kill need not interrupt the thread, so a waiting task looks for one this often. */
  private static final long POLL_MILLISECONDS = 50;

  private final TaskContext context;
  private final Metrics metrics;
  private final SharedDevice shared;
  private final DeviceStream stream;
  private final Deque<Runnable> releases = new ArrayDeque<>();
  private long batchBytes;
  private int retries;
  private long readNanos;
  private boolean isClosed;

  private DeviceTask(TaskContext context, Metrics metrics, SharedDevice shared) throws Declined {
    this.context = context;
    this.metrics = metrics;
    this.shared = shared;
    shared.checkUsable();
    batchBytes = shared.batchBytes();
    try {
      stream = shared.device().newStream();
    } catch (PlinthException failure) {
      throw declined(failure);
    }
    onClose(stream::close);
    context.addTaskCompletionListener((TaskCompletionListener) ended -> close());
  }

  static DeviceTask start(TaskContext context, Metrics metrics) throws Declined {
    return new DeviceTask(context, metrics, Devices.get().of(context));
  }

  static DeviceTask startOnCpu(TaskContext context, Metrics metrics) throws Declined {
    return new DeviceTask(context, metrics, Devices.get().named("cpu"));
  }

  TaskContext context() {
    return context;
  }

  Metrics metrics() {
    return metrics;
  }

  Device device() {
    return shared.device();
  }

  DeviceStream stream() {
    return stream;
  }

  long batchBytes() {
    return batchBytes;
  }

  /** Releases something along with the task. The last to be added goes first, and at once if the task is closed. */
  synchronized void onClose(Runnable release) {
    releases.push(release);
    if (isClosed) {
      close();
    }
  }

  /** Undoes {@link #onClose}, for something that has been released. */
  synchronized void forget(Runnable release) {
    releases.remove(release);
  }

  /** Waits for a seat on the device. On its last retry a task takes them all. */
  Turn admit() {
    int seats = retries == MOST_RETRIES ? shared.seats() : 1;
    long start = System.nanoTime();
    try {
      do {
        context.killTaskIfInterrupted();
      } while (!shared.freeSeats().tryAcquire(seats, POLL_MILLISECONDS, TimeUnit.MILLISECONDS));
    } catch (InterruptedException interruption) {
      Thread.currentThread().interrupt();
      throw new TaskKilledException("interrupted while waiting for the GPU");
    }
    metrics.waitTime().add(System.nanoTime() - start);
    return new Turn(seats);
  }

  /** Makes the next readers' batches smaller, after memory ran out. False if that has been tried enough. */
  boolean shrink() {
    if (retries == MOST_RETRIES) {
      return false;
    }
    retries++;
    batchBytes = Math.max(1, batchBytes / SHRINKAGE);
    metrics.retries().add(1);
    return true;
  }

  /** The reason to give for a failure, unless it came of a kill, which this throws. */
  Declined declined(Exception failure) {
    if (failure instanceof DeviceLostException loss) {
      shared.lose(loss);
    }
    context.killTaskIfInterrupted();
    return new Declined(failure instanceof PlinthException ? failure.getMessage() : failure.toString(), failure);
  }

  void countRead(long bytes, long nanos) {
    readNanos += nanos;
    metrics.readTime().add(nanos);
    metrics.bytesRead().add(bytes);
    context.taskMetrics().inputMetrics().incBytesRead(bytes);
  }

  @Override
  public synchronized void close() {
    isClosed = true;
    while (!releases.isEmpty()) {
      releases.pop().run();
    }
  }

  /** A task's time in its seat. What it does not spend in the file system counts as the GPU's. */
  final class Turn implements AutoCloseable {
    private final int seats;
    private final long start = System.nanoTime() - readNanos;

    private Turn(int seats) {
      this.seats = seats;
    }

    @Override
    public void close() {
      shared.freeSeats().release(seats);
      metrics.deviceTime().add(System.nanoTime() - readNanos - start);
    }
  }
}
