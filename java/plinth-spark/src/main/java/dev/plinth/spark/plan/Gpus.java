package dev.plinth.spark.plan;

import dev.plinth.spark.base.Declined;
import dev.plinth.spark.base.Settings;
import dev.plinth.spark.exec.Devices;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkContext;

/** Whether a query can expect a GPU. If not, its plan stays plain Spark's. */
public final class Gpus {
  private static volatile boolean isReported;

  private Gpus() {}

  /** Whether some executor of this application has said that it has one. */
  public static void setReported(boolean reported) {
    isReported = reported;
  }

  static void check(SparkContext spark) throws Declined {
    SparkConf conf = spark.conf();
    if (spark.isLocal()) {
      Devices.get().first();
    } else if (!isReported && !conf.contains("spark.executor.resource.gpu.amount") && isLeftToPlinth(conf)) {
      throw new Declined("Spark assigns no gpu resource, and no executor has reported a GPU");
    }
  }

  private static boolean isLeftToPlinth(SparkConf conf) {
    return new Settings.Executor(conf).device.equals("auto");
  }
}
