package dev.plinth.spark;

import dev.plinth.spark.base.Settings;
import dev.plinth.spark.exec.Devices;
import dev.plinth.spark.plan.Gpus;
import dev.plinth.spark.shuffle.LineResidence;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkContext;
import org.apache.spark.api.plugin.DriverPlugin;
import org.apache.spark.api.plugin.ExecutorPlugin;
import org.apache.spark.api.plugin.PluginContext;
import org.apache.spark.api.plugin.SparkPlugin;

/** The value for {@code spark.plugins}. */
public final class PlinthPlugin implements SparkPlugin {
  /**
   * Adaptive execution takes its estimate of a running stage's rows for a bound, and estimates none after an offset. So
   * these drop a sort, a distinct or a limit if another stage ends first, and Plinth changes which does.
   */
  private static final List<String> UNSOUND_RULES = List.of("OptimizeOneRowPlan", "EliminateLimits");

  @Override
  public DriverPlugin driverPlugin() {
    return new DriverPlugin() {
      @Override
      public Map<String, String> init(SparkContext spark, PluginContext context) {
        Line.check(spark.version(), scala.util.Properties.versionNumberString());
        // A bad setting stops the application here, rather than each executor in turn.
        new Settings.Executor(spark.conf());
        append(spark.conf(), "spark.sql.extensions", PlinthExtensions.class.getName());
        Explainer.SETTINGS.forEach((key, addition) -> append(spark.conf(), key, addition.getName()));
        UNSOUND_RULES.forEach(rule -> append(spark.conf(), "spark.sql.adaptive.optimizer.excludedRules",
            "org.apache.spark.sql.catalyst.optimizer." + rule));
        LineResidence.install(spark.conf());
        Gpus.forget();
        return Map.of();
      }

      /** The one message that an executor sends has a card that it uses, its own id, and the bytes for each task. */
      @Override
      public Object receive(Object message) {
        String[] parts = (String[]) message;
        return Gpus.report(parts[0], parts[1], Long.parseLong(parts[2]));
      }
    };
  }

  @Override
  public ExecutorPlugin executorPlugin() {
    return new ExecutorPlugin() {
      @Override
      public void init(PluginContext context, Map<String, String> extraSettings) {
        var settings = new Settings.Executor(context.conf());
        Devices.start(settings, Devices.gpusAmong(context.resources()),
            (card, bytes) -> (int) context.ask(new String[] {card, context.executorID(), Long.toString(bytes)}));
      }

      @Override
      public void shutdown() {
        Devices.stop();
      }
    };
  }

  private static void append(SparkConf conf, String key, String addition) {
    String classes = conf.get(key, "");
    if (Arrays.stream(classes.split(",")).map(String::strip).noneMatch(addition::equals)) {
      conf.set(key, classes.isBlank() ? addition : classes + "," + addition);
    }
  }
}
