package dev.plinth.spark.shuffle;

import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.network.buffer.ManagedBuffer;
import org.apache.spark.network.buffer.NioManagedBuffer;
import org.apache.spark.scheduler.MapStatus;
import org.apache.spark.scheduler.MapStatus$;
import org.apache.spark.shuffle.IndexShuffleBlockResolver;
import org.apache.spark.shuffle.ShuffleWriteProcessor;
import org.apache.spark.shuffle.sort.SortShuffleManager;
import org.apache.spark.storage.BlockId;
import org.apache.spark.storage.BlockManagerId;
import org.apache.spark.storage.ShuffleBlockBatchId;
import scala.Option;
import scala.Product2;

/** Spark's own shuffle manager, which also serves and frees {@link Resident} output. */
public final class LineResidence extends SortShuffleManager {
  private static final String MANAGER = "spark.shuffle.manager";
  /** With any of these, Spark expects a map task's output to outlast its executor. */
  private static final List<String> DURABLE_OUTPUT_SETTINGS = List.of("spark.shuffle.service.enabled",
      "spark.dynamicAllocation.enabled", "spark.decommission.enabled", "spark.shuffle.useOldFetchProtocol");

  private final IndexShuffleBlockResolver resolver;

  public LineResidence(SparkConf conf) {
    super(conf);
    resolver = new IndexShuffleBlockResolver(conf) {
      @Override
      public ManagedBuffer getBlockData(BlockId block, Option<String[]> directories) {
        var resident = Optional.of(block)
                           .filter(ShuffleBlockBatchId.class::isInstance)
                           .flatMap(it -> Resident.serve((ShuffleBlockBatchId) it));
        return resident.isPresent() ? new NioManagedBuffer(resident.get()) : super.getBlockData(block, directories);
      }
    };
  }

  /** Names this manager, unless the user has one or Spark would keep the output elsewhere. */
  public static void install(SparkConf conf) {
    boolean isPlain = !conf.contains(MANAGER) && !conf.contains("spark.shuffle.sort.io.plugin.class");
    if (isPlain && DURABLE_OUTPUT_SETTINGS.stream().noneMatch(key -> conf.getBoolean(key, false))) {
      conf.set(MANAGER, LineResidence.class.getName());
    }
  }

  static boolean isAvailable() {
    return SparkEnv.get().shuffleManager() instanceof LineResidence;
  }

  static ShuffleWriteProcessor writer() {
    return new Writer();
  }

  @Override
  public IndexShuffleBlockResolver shuffleBlockResolver() {
    return resolver;
  }

  @Override
  public boolean unregisterShuffle(int shuffle) {
    Resident.drop(shuffle);
    return super.unregisterShuffle(shuffle);
  }

  @Override
  public void stop() {
    Resident.dropAll();
    super.stop();
  }

  /** Writes nothing, and reports the sizes of what stays on the device. */
  private static final class Writer extends ShuffleWriteProcessor {
    private static final long serialVersionUID = 1;

    @Override
    public MapStatus write(scala.collection.Iterator<Object> records, ShuffleDependency<?, ?, ?> dependency,
        long attempt, int index, TaskContext context) {
      MapOutput output = (MapOutput) ((Product2<?, ?>) records.next())._2();
      Resident.add(dependency.shuffleId(), attempt, output);
      context.taskMetrics().shuffleWriteMetrics().incBytesWritten(LongStream.of(output.bytes()).sum());
      return statusOf(Resident.owner(), output.bytes(), attempt);
    }

    /** From Spark 4.1 on it also takes a checksum, of which 0 is none. */
    private static MapStatus statusOf(BlockManagerId owner, long[] bytes, long attempt) {
      Method apply = Stream.of(MapStatus$.class.getMethods())
                         .filter(each -> each.getName().equals("apply"))
                         .findAny()
                         .orElseThrow();
      try {
        return (MapStatus) apply.invoke(
            MapStatus$.MODULE$, Arrays.copyOf(new Object[] {owner, bytes, attempt, 0L}, apply.getParameterCount()));
      } catch (ReflectiveOperationException failure) {
        throw new IllegalStateException(failure);
      }
    }
  }
}
