package dev.plinth.spark.exec;

import static java.util.stream.Collectors.toList;

import dev.plinth.Device;
import dev.plinth.DeviceInfo;
import dev.plinth.DeviceLostException;
import dev.plinth.DeviceStream;
import dev.plinth.PlinthException;
import dev.plinth.spark.base.Declined;
import dev.plinth.spark.base.Settings;
import java.io.File;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.resource.ResourceInformation;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The devices of this executor. Each is opened once, and one that fails to open or is lost is not tried again. */
public final class Devices {
  private static final Logger LOG = LoggerFactory.getLogger(Devices.class);
  /** The memory of the CPU back end where it is the chosen device, and no limit is set for it. */
  private static final long CHOSEN_HOST_BYTES = 4L << 30;

  /** About what each process takes of a card beside its buffers. */
  private static final long CONTEXT_BYTES = 1L << 30;

  /** How often an executor tells the driver which cards it uses. */
  public static final long REPORT_MILLIS = 5000;

  private static Devices current;

  private final Settings.Executor settings;
  /** The addresses of the GPUs that Spark gave this executor, if it schedules them. */
  private final List<String> assigned;
  private final HostBudget budget;

  private final Map<String, Device> opened = new HashMap<>();
  private final Map<String, String> problems = new HashMap<>();
  private final Plans plans = new Plans();
  private final Map<Device, DeviceStream> spillStreams = new HashMap<>();

  private Device host;
  private boolean isClosed;

  private Devices(Settings.Executor settings, List<String> assigned) {
    this.settings = settings;
    this.assigned = assigned;
    budget = new HostBudget(settings, assigned.size());
  }

  /** Tells the driver that this executor uses a card, with some bytes for each task. Gives how many executors do. */
  public interface Reporter {
    int report(String card, long taskBytes) throws Exception;
  }

  /** Opens the executor's devices in the background, so that the first query finds them ready. */
  public static synchronized void start(Settings.Executor settings, List<String> assigned, Reporter reporter) {
    stop();
    Devices devices = new Devices(settings, assigned);
    current = devices;
    Thread opener = new Thread(() -> devices.watch(reporter), "plinth-devices");
    opener.setDaemon(true);
    opener.start();
  }

  public static synchronized void stop() {
    if (current != null) {
      current.close();
      current = null;
    }
  }

  public static synchronized Devices get() {
    // A session can have the rules without the plugin, by spark.sql.extensions.
    if (current == null) {
      current = new Devices(new Settings.Executor(SparkEnv.get().conf()), List.of());
    }
    return current;
  }

  public static List<String> gpusAmong(Map<String, ResourceInformation> resources) {
    return resources.containsKey("gpu") ? List.of(resources.get("gpu").addresses()) : List.of();
  }

  public Settings.Executor settings() {
    return settings;
  }

  /** The device that the settings name, or else the task's GPU, or else one of the executor's, or else any. */
  Device of(TaskContext task) throws Declined {
    List<String> own = gpusAmong(task.resourcesJMap());
    List<String> choices = choices(own.isEmpty() ? assigned : own);
    return named(choices.get(task.partitionId() % choices.size()));
  }

  /** The device of a first task that has no GPU of its own. */
  public Device first() throws Declined {
    return named(choices(assigned).get(0));
  }

  public synchronized Device named(String choice) throws Declined {
    if (!opened.containsKey(choice) && !problems.containsKey(choice)) {
      try {
        opened.put(choice, open(choice));
        LOG.info("Plinth uses {}", opened.get(choice));
      } catch (Declined | PlinthException | LinkageError failure) {
        problems.put(choice, failure.getMessage());
        LOG.warn("Plinth has no usable GPU: {}", failure.getMessage());
      }
    }
    if (problems.containsKey(choice)) {
      throw new Declined("there is no usable GPU: " + problems.get(choice));
    }
    return opened.get(choice);
  }

  /** The CPU back end, which holds rows on their way to a device, and takes over from one that fails. */
  public synchronized Device host() {
    if (host == null) {
      host = builder("cpu").memoryLimit(budget.fallbackBytes()).open();
    }
    return host;
  }

  synchronized void lose(Device device, DeviceLostException loss) {
    opened.forEach((choice, each) -> {
      if (each == device && problems.putIfAbsent(choice, loss.getMessage()) == null) {
        LOG.error("Plinth lost {}, and does without it until this executor ends", device, loss);
      }
    });
  }

  HostBudget budget() {
    return budget;
  }

  Plans plans() {
    return plans;
  }

  /** Map output outlasts its task's stream, so it spills and is packed on this one. */
  synchronized DeviceStream spillStreamOf(Device device) {
    return spillStreams.computeIfAbsent(device, Device::newStream);
  }

  /** Only the choice {@code cpu} gives the CPU back end. */
  private Device open(String choice) throws Declined {
    long limit = settings.memoryLimit.orElse(choice.equals("cpu") ? CHOSEN_HOST_BYTES : Long.MAX_VALUE);
    Device device = builder(choice).memoryLimit(limit).open();
    if (device.fallbackReason().isPresent()) {
      device.close();
      throw new Declined(device.fallbackReason().get());
    }
    return device;
  }

  private Device.Builder builder(String choice) {
    if (isClosed) {
      throw new IllegalStateException("the executor is ending");
    }
    return Device.builder()
        .choice(choice)
        .pinnedLimit(budget.pinnedBytes())
        .spillHostLimit(budget.spillBytes(choice.equals("cpu")))
        .spillDirectories(spillDirectories());
  }

  /** Spark's own. Plinth's files there are always encrypted. */
  private static List<Path> spillDirectories() {
    SparkEnv spark = SparkEnv.get();
    if (spark == null) {
      return List.of();
    }
    return Stream.of(spark.blockManager().diskBlockManager().localDirs()).map(File::toPath).collect(toList());
  }

  private List<String> choices(List<String> addresses) {
    boolean isAnyGpu = settings.device.equals("auto") || settings.device.equals("cuda");
    if (!isAnyGpu || addresses.isEmpty()) {
      return List.of(settings.device);
    }
    return addresses.stream().map(address -> "cuda:" + address).collect(toList());
  }

  /** Keeps each device to its share of its card, as other executors come and go. */
  private void watch(Reporter reporter) {
    do {
      for (String choice : choices(assigned)) {
        try {
          share(named(choice), reporter);
        } catch (Exception why) {
          LOG.debug("Plinth did not report {}", choice, why);
        }
      }
    } while (pause());
  }

  private void share(Device device, Reporter reporter) throws Exception {
    DeviceInfo card = Device.list().stream().filter(it -> it.choice().equals(device.choice())).findAny().orElseThrow();
    long bytes = card.memoryBytes().orElse(CHOSEN_HOST_BYTES);
    long taskBytes = Math.min(bytes, settings.memoryLimit.orElse(bytes)) / settings.taskSlots;
    int count = reporter.report(card.uuid().orElse(card.choice()), taskBytes);
    if (device.isGpu()) {
      device.setMemoryShare(count <= 1 ? bytes : Math.max(bytes / count - CONTEXT_BYTES, bytes / count / 2));
    }
  }

  /** Waits until the next report is due. False if the executor is ending. */
  private synchronized boolean pause() {
    try {
      if (!isClosed) {
        wait(REPORT_MILLIS);
      }
      return !isClosed;
    } catch (InterruptedException ending) {
      return false;
    }
  }

  private synchronized void close() {
    isClosed = true;
    notifyAll();
    plans.close();
    spillStreams.values().forEach(DeviceStream::close);
    opened.values().forEach(Device::close);
    if (host != null) {
      host.close();
    }
  }
}
