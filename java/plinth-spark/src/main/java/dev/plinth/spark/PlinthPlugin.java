package dev.plinth.spark;

import dev.plinth.spark.base.Settings;
import dev.plinth.spark.exec.Devices;
import dev.plinth.spark.plan.Gpus;
import dev.plinth.spark.shuffle.LineResidence;
import java.io.IOException;
import java.util.Arrays;
import java.util.Map;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkContext;
import org.apache.spark.api.plugin.DriverPlugin;
import org.apache.spark.api.plugin.ExecutorPlugin;
import org.apache.spark.api.plugin.PluginContext;
import org.apache.spark.api.plugin.SparkPlugin;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The value for {@code spark.plugins}. */
public final class PlinthPlugin implements SparkPlugin {
  private static final Logger LOG = LoggerFactory.getLogger(PlinthPlugin.class);
  /** The one message that an executor sends the driver. */
  private static final String HAS_GPU = "has a GPU";

  @Override
  public DriverPlugin driverPlugin() {
    return new DriverPlugin() {
      @Override
      public Map<String, String> init(SparkContext spark, PluginContext context) {
        // A bad setting stops the application here, rather than each executor in turn.
        new Settings.Executor(spark.conf());
        append(spark.conf(), "spark.sql.extensions", PlinthExtensions.class);
        Explainer.SETTINGS.forEach((key, addition) -> append(spark.conf(), key, addition));
        LineResidence.install(spark.conf());
        Gpus.setReported(false);
        return Map.of();
      }

      @Override
      public Object receive(Object message) {
        Gpus.setReported(true);
        return null;
      }
    };
  }

  @Override
  public ExecutorPlugin executorPlugin() {
    return new ExecutorPlugin() {
      @Override
      public void init(PluginContext context, Map<String, String> extraSettings) {
        var settings = new Settings.Executor(context.conf());
        Devices.start(settings, Devices.gpusAmong(context.resources()), () -> report(context));
      }

      @Override
      public void shutdown() {
        Devices.stop();
      }
    };
  }

  private static void report(PluginContext context) {
    try {
      context.send(HAS_GPU);
    } catch (IOException | IllegalStateException failure) {
      LOG.warn("Plinth could not tell the driver of this executor's GPU", failure);
    }
  }

  private static void append(SparkConf conf, String key, Class<?> addition) {
    String classes = conf.get(key, "");
    if (Arrays.stream(classes.split(",")).map(String::strip).noneMatch(addition.getName()::equals)) {
      conf.set(key, classes.isBlank() ? addition.getName() : classes + "," + addition.getName());
    }
  }
}
