package dev.plinth.spark.exec;

import dev.plinth.Batch;
import dev.plinth.Device;
import dev.plinth.DeviceLostException;
import dev.plinth.DeviceStream;
import dev.plinth.HostBuffer;
import dev.plinth.OutOfMemoryException;
import dev.plinth.Packed;
import dev.plinth.PlinthException;
import dev.plinth.Stash;
import dev.plinth.spark.base.Declined;
import dev.plinth.spark.base.Scala;
import dev.plinth.spark.base.Settings;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.apache.spark.SparkException;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.util.TaskCompletionListener;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One task's use of a device, which is closed at the latest when the task ends. One thread uses it at a time, but that
 * need not be the task's own, and may still be at work then. Closing waits for whoever holds this object's lock.
 */
public final class DeviceTask implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(DeviceTask.class);

  private final TaskContext context;
  private final Devices devices;
  private final Device device;
  private final DeviceStream stream;
  private final Deque<Runnable> releases = new ArrayDeque<>();
  private final Queue<Runnable> cancellers = new ConcurrentLinkedQueue<>();
  private DeviceStream hostStream;
  private Stash output;
  private boolean isClosed;

  private DeviceTask(TaskContext context, Devices devices, Device device) {
    this.context = context;
    this.devices = devices;
    this.device = device;
    stream = device.newStream();
    onClose(stream::close);
    context.addTaskCompletionListener((TaskCompletionListener) ended -> close());
  }

  /** On the task's own device, or on the CPU back end if that cannot be used. */
  public static DeviceTask start(TaskContext context) {
    Devices devices = Devices.get();
    try {
      return new DeviceTask(context, devices, devices.of(context));
    } catch (Declined | PlinthException why) {
      Settings.allowFallback(SQLConf.get(), "a task would run on the CPU: " + why.getMessage());
      LOG.info("Task {} runs on the CPU: {}", context.taskAttemptId(), why.getMessage());
      return startOnHost(context);
    }
  }

  public static DeviceTask startOnHost(TaskContext context) {
    Devices devices = Devices.get();
    return new DeviceTask(context, devices, devices.host());
  }

  /**
   * Closes this, and gives another on the CPU back end if it {@code mayRestart} and the device was lost or too small.
   */
  public DeviceTask after(PlinthException failure, boolean mayRestart) {
    close();
    boolean isLost = failure instanceof DeviceLostException;
    if (isLost) {
      devices.lose(device, (DeviceLostException) failure);
    }
    context.killTaskIfInterrupted();
    if (!mayRestart || hasFallenBack() || !(isLost || failure instanceof OutOfMemoryException)) {
      throw Scala.unchecked(new SparkException("Plinth failed: " + failure.getMessage(), failure));
    }
    Settings.allowFallback(SQLConf.get(), "a task would start again on the CPU: " + failure.getMessage());
    LOG.info("Task {} starts again on the CPU: {}", context.taskAttemptId(), failure.getMessage());
    return startOnHost(context);
  }

  /** Makes the stash that its exchange is to fill, for the caller to close. */
  public Stash newOutput(int firstTurn) {
    output = devices.spillStreamOf(device).stash(firstTurn);
    return output;
  }

  public Stash output() {
    return output;
  }

  public TaskContext context() {
    return context;
  }

  public Devices devices() {
    return devices;
  }

  public Device device() {
    return device;
  }

  /** Whether the CPU back end is standing in for the chosen device. */
  boolean hasFallenBack() {
    return device == devices.host();
  }

  public DeviceStream stream() {
    return stream;
  }

  /** For making batches on the CPU, which a plan then uploads when it has room for them. */
  DeviceStream hostStream() {
    if (hostStream == null) {
      hostStream = devices.host().newStream();
      onClose(hostStream::close);
    }
    return hostStream;
  }

  /** A copy on its device of a batch that is on the CPU, for the caller to close. */
  public Batch upload(Batch batch) {
    try (Packed packed = hostStream().pack(List.of(batch));
        HostBuffer bytes = devices.host().allocateHost(packed.bytes().length())) {
      hostStream().copy(packed.bytes(), bytes);
      return stream.unpack(batch.schema(), bytes);
    }
  }

  /** Releases something along with the task. The last to be added goes first, and at once if the task is closed. */
  public synchronized void onClose(Runnable release) {
    releases.push(release);
    if (isClosed) {
      close();
    }
  }

  /** Stops some work when the task is closed, before that waits for it. */
  void onCancel(Runnable cancel) {
    cancellers.add(cancel);
  }

  /** A thread that outlives its task must not take the rows so far for all of them. */
  public synchronized void checkOpen() {
    context.killTaskIfInterrupted();
    if (isClosed) {
      throw Scala.unchecked(new SparkException("The task has ended, and gives no more rows"));
    }
  }

  @Override
  public void close() {
    synchronized (cancellers) {
      for (Runnable cancel; (cancel = cancellers.poll()) != null; ) {
        cancel.run();
      }
    }
    synchronized (this) {
      isClosed = true;
      cancellers.clear();
      while (!releases.isEmpty()) {
        releases.pop().run();
      }
    }
  }
}
