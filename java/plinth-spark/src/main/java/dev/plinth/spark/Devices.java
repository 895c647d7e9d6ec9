package dev.plinth.spark;

import dev.plinth.PlinthException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.resource.ResourceInformation;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The devices of this executor. Each is opened once, and one that fails to open is not tried again. */
final class Devices {
  private static final Logger LOG = LoggerFactory.getLogger(Devices.class);
  private static Devices current;

  private final Settings.Executor settings;
  /** The addresses of the GPUs that Spark gave this executor, if it schedules them. */
  private final List<String> assigned;

  private final Map<String, SharedDevice> opened = new HashMap<>();
  private final Map<String, String> problems = new HashMap<>();
  private boolean isClosed;

  private Devices(Settings.Executor settings, List<String> assigned) {
    this.settings = settings;
    this.assigned = assigned;
  }

  /** Opens the executor's devices in the background, so that the first query finds them ready. */
  static synchronized void start(Settings.Executor settings, List<String> assigned) {
    stop();
    current = new Devices(settings, assigned);
    Thread opener = new Thread(current::prepare, "plinth-start");
    opener.setDaemon(true);
    opener.start();
  }

  static synchronized void stop() {
    if (current != null) {
      current.close();
      current = null;
    }
  }

  static synchronized Devices get() {
    // A session can have the rules without the plugin, by spark.sql.extensions.
    if (current == null) {
      current = new Devices(Settings.Executor.of(SparkEnv.get().conf()), List.of());
    }
    return current;
  }

  static List<String> gpusAmong(Map<String, ResourceInformation> resources) {
    return resources.containsKey("gpu") ? List.of(resources.get("gpu").addresses()) : List.of();
  }

  Settings.Executor settings() {
    return settings;
  }

  /** The device that the settings name, or else the task's GPU, or else one of the executor's, or else any. */
  SharedDevice of(TaskContext task) throws Declined {
    List<String> own = gpusAmong(task.resourcesJMap());
    List<String> choices = choices(own.isEmpty() ? assigned : own);
    return named(choices.get(task.partitionId() % choices.size()));
  }

  synchronized SharedDevice named(String choice) throws Declined {
    if (isClosed) {
      throw new Declined("the executor is ending");
    }
    if (!opened.containsKey(choice) && !problems.containsKey(choice)) {
      try {
        opened.put(choice, SharedDevice.open(choice, settings));
        LOG.info("Plinth uses {}", opened.get(choice));
      } catch (Declined | PlinthException | LinkageError failure) {
        problems.put(choice, failure.getMessage());
        LOG.warn("Plinth has no usable GPU, so Spark runs this executor's tasks: {}", failure.getMessage());
      }
    }
    if (problems.containsKey(choice)) {
      throw new Declined("there is no usable GPU: " + problems.get(choice));
    }
    return opened.get(choice);
  }

  private List<String> choices(List<String> addresses) {
    boolean isAnyGpu = settings.device().equals("auto") || settings.device().equals("cuda");
    if (!isAnyGpu || addresses.isEmpty()) {
      return List.of(settings.device());
    }
    return addresses.stream().map(address -> "cuda:" + address).toList();
  }

  private void prepare() {
    for (String choice : choices(assigned)) {
      try {
        named(choice);
      } catch (Declined why) {
        LOG.debug("Plinth did not start on {}", choice, why);
      }
    }
  }

  private synchronized void close() {
    isClosed = true;
    opened.values().forEach(SharedDevice::close);
  }
}
