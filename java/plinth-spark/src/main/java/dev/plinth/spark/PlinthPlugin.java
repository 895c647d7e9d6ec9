package dev.plinth.spark;

import java.util.Arrays;
import java.util.Map;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkContext;
import org.apache.spark.api.plugin.DriverPlugin;
import org.apache.spark.api.plugin.ExecutorPlugin;
import org.apache.spark.api.plugin.PluginContext;
import org.apache.spark.api.plugin.SparkPlugin;

/** The value for {@code spark.plugins}. */
public final class PlinthPlugin implements SparkPlugin {
  @Override
  public DriverPlugin driverPlugin() {
    return new DriverPlugin() {
      @Override
      public Map<String, String> init(SparkContext spark, PluginContext context) {
        // A bad setting stops the application here, rather than each executor in turn.
        Settings.Executor.of(spark.conf());
        append(spark.conf(), "spark.sql.extensions", PlinthExtensions.class);
        append(spark.conf(), "spark.sql.extendedExplainProviders", Reasons.class);
        return Map.of();
      }
    };
  }

  @Override
  public ExecutorPlugin executorPlugin() {
    return new ExecutorPlugin() {
      @Override
      public void init(PluginContext context, Map<String, String> extraSettings) {
        Devices.start(Settings.Executor.of(context.conf()), Devices.gpusAmong(context.resources()));
      }

      @Override
      public void shutdown() {
        Devices.stop();
      }
    };
  }

  private static void append(SparkConf conf, String key, Class<?> addition) {
    String classes = conf.get(key, "");
    if (Arrays.stream(classes.split(",")).map(String::strip).noneMatch(addition.getName()::equals)) {
      conf.set(key, classes.isBlank() ? addition.getName() : classes + "," + addition.getName());
    }
  }
}
