package dev.plinth.spark;

import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import org.apache.spark.SparkConf;
import org.apache.spark.sql.internal.SQLConf;

/** Every setting. docs/spark.md says what each means. */
final class Settings {
  static final String ENABLED = "spark.plinth.enabled";
  static final String AGGREGATES = "spark.plinth.aggregate.enabled";
  static final String FLOAT_SUMS = "spark.plinth.aggregate.floatSums";
  static final String SCANS = "spark.plinth.scan.enabled";

  static final String DEVICE = "spark.plinth.device";
  static final String MEMORY_LIMIT = "spark.plinth.memoryLimit";
  static final String BATCH_BYTES = "spark.plinth.batchBytes";
  static final String CONCURRENT_TASKS = "spark.plinth.concurrentTasks";
  static final String READ_THREADS = "spark.plinth.readThreads";

  private Settings() {}

  static boolean enabled(SQLConf conf) {
    return flag(conf, ENABLED, true);
  }

  static boolean aggregates(SQLConf conf) {
    return flag(conf, AGGREGATES, true);
  }

  static boolean floatSums(SQLConf conf) {
    return flag(conf, FLOAT_SUMS, true);
  }

  /** Empty where it is not set, and the size of a table decides. */
  static Optional<Boolean> scans(SQLConf conf) {
    return conf.contains(SCANS) ? Optional.of(flag(conf, SCANS, false)) : Optional.empty();
  }

  private static boolean flag(SQLConf conf, String key, boolean byDefault) {
    String value = conf.getConfString(key, String.valueOf(byDefault)).strip();
    if (!value.equalsIgnoreCase("true") && !value.equalsIgnoreCase("false")) {
      throw invalid(key, "true or false", value);
    }
    return Boolean.parseBoolean(value);
  }

  private static IllegalArgumentException invalid(String key, String wanted, String value) {
    return new IllegalArgumentException(key + " must be " + wanted + ", not \"" + value + "\"");
  }

  /** The settings that are fixed when an executor starts. */
  record Executor(
      String device, OptionalLong memoryLimit, OptionalLong batchBytes, OptionalInt concurrentTasks, int readThreads) {
    private static final int DEFAULT_READ_THREADS = 16;

    static Executor of(SparkConf conf) {
      String device = conf.get(DEVICE, "auto").strip();
      if (!device.matches("auto|cpu|cuda(:[0-9]+)?")) {
        throw invalid(DEVICE, "auto, cpu, cuda or cuda:N", device);
      }
      int readThreads = count(conf, READ_THREADS).orElse(DEFAULT_READ_THREADS);
      return new Executor(
          device, bytes(conf, MEMORY_LIMIT), bytes(conf, BATCH_BYTES), count(conf, CONCURRENT_TASKS), readThreads);
    }

    private static OptionalLong bytes(SparkConf conf, String key) {
      if (!conf.contains(key)) {
        return OptionalLong.empty();
      }
      if (conf.getSizeAsBytes(key) <= 0) {
        throw invalid(key, "a size above 0, such as 8g", conf.get(key));
      }
      return OptionalLong.of(conf.getSizeAsBytes(key));
    }

    private static OptionalInt count(SparkConf conf, String key) {
      if (!conf.contains(key)) {
        return OptionalInt.empty();
      }
      if (conf.getInt(key, 0) <= 0) {
        throw invalid(key, "at least 1", conf.get(key));
      }
      return OptionalInt.of(conf.getInt(key, 0));
    }
  }
}
