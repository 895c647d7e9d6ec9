package dev.plinth.spark.base;

import java.util.OptionalLong;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkException;
import org.apache.spark.sql.internal.SQLConf;

/** Every setting. docs/spark.md says what each means. */
public final class Settings {
  public static final String ENABLED = "spark.plinth.enabled";
  public static final String AGGREGATES = "spark.plinth.aggregate.enabled";
  public static final String FLOAT_SUMS = "spark.plinth.aggregate.floatSums";
  public static final String SCANS = "spark.plinth.scan.enabled";
  public static final String WRITES = "spark.plinth.write.enabled";
  public static final String ROWS = "spark.plinth.rows.enabled";
  public static final String SHUFFLES = "spark.plinth.shuffle.enabled";
  public static final String RESIDENT = "spark.plinth.shuffle.resident";
  public static final String STRICT = "spark.plinth.strict";

  public static final String DEVICE = "spark.plinth.device";
  public static final String MEMORY_LIMIT = "spark.plinth.memoryLimit";
  public static final String BATCH_BYTES = "spark.plinth.batchBytes";
  public static final String READ_THREADS = "spark.plinth.readThreads";

  private Settings() {}

  public static boolean enabled(SQLConf conf) {
    return flag(conf, ENABLED, true);
  }

  public static boolean aggregates(SQLConf conf) {
    return flag(conf, AGGREGATES, true);
  }

  public static boolean floatSums(SQLConf conf) {
    return flag(conf, FLOAT_SUMS, true);
  }

  public static boolean scans(SQLConf conf) {
    return flag(conf, SCANS, true);
  }

  public static boolean writes(SQLConf conf) {
    return flag(conf, WRITES, true);
  }

  public static boolean rows(SQLConf conf) {
    return flag(conf, ROWS, false);
  }

  public static boolean shuffles(SQLConf conf) {
    return flag(conf, SHUFFLES, true);
  }

  public static boolean resident(SQLConf conf) {
    return flag(conf, RESIDENT, true);
  }

  public static boolean strict(SQLConf conf) {
    return flag(conf, STRICT, false);
  }

  /** Fails if the query is strict. In a task, that is the query of the task. */
  public static void allowFallback(SQLConf conf, String what) {
    if (strict(conf)) {
      throw Scala.unchecked(new SparkException(STRICT + " is true, and " + what));
    }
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
  public static final class Executor {
    private static final int DEFAULT_READ_THREADS = 16;

    public final String device;
    public final OptionalLong memoryLimit;
    public final OptionalLong batchBytes;
    public final int readThreads;
    /** The memory that its container has beside the heap. */
    public final long overheadBytes;

    public final int taskSlots;

    public Executor(SparkConf conf) {
      device = conf.get(DEVICE, "auto").strip();
      if (!device.matches("auto|cpu|cuda(:([0-9]+|(GPU|MIG)-[-0-9a-fA-F]+))?")) {
        throw invalid(DEVICE, "auto, cpu, cuda or cuda:N", device);
      }
      memoryLimit = bytes(conf, MEMORY_LIMIT);
      batchBytes = bytes(conf, BATCH_BYTES);
      readThreads = conf.getInt(READ_THREADS, DEFAULT_READ_THREADS);
      if (readThreads <= 0) {
        throw invalid(READ_THREADS, "at least 1", conf.get(READ_THREADS));
      }
      overheadBytes = overheadOf(conf);
      int cores = conf.getInt("spark.executor.cores", Runtime.getRuntime().availableProcessors());
      taskSlots = Math.max(1, (int) (cores / conf.getDouble("spark.task.cpus", 1)));
    }

    /** As Spark works it out for a cluster's manager. In local mode the heap is the driver's. */
    private static long overheadOf(SparkConf conf) {
      long heap = conf.contains("spark.executor.memory") ? conf.getSizeAsMb("spark.executor.memory") << 20
                                                         : Runtime.getRuntime().maxMemory();
      long least = mebibytes(conf, "spark.executor.minMemoryOverhead", 384);
      long usual = Math.max(least, (long) (heap * conf.getDouble("spark.executor.memoryOverheadFactor", 0.1)) >> 20);
      return mebibytes(conf, "spark.executor.memoryOverhead", usual) << 20;
    }

    private static long mebibytes(SparkConf conf, String key, long byDefault) {
      return conf.getSizeAsMb(key, String.valueOf(byDefault));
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
  }
}
