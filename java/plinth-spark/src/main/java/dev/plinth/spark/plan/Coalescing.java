package dev.plinth.spark.plan;

import dev.plinth.spark.base.Scala;
import dev.plinth.spark.base.Waves;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.LongStream;
import org.apache.spark.sql.catalyst.expressions.UserDefinedExpression;
import org.apache.spark.sql.catalyst.plans.physical.HashPartitioning;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.execution.CoalescedPartitionSpec;
import org.apache.spark.sql.execution.ShufflePartitionSpec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.adaptive.AQEShuffleReadExec;
import org.apache.spark.sql.execution.adaptive.AQEShuffleReadRule;
import org.apache.spark.sql.execution.adaptive.BroadcastQueryStageExec;
import org.apache.spark.sql.execution.adaptive.ShuffleQueryStageExec;
import org.apache.spark.sql.execution.exchange.ENSURE_REQUIREMENTS$;
import org.apache.spark.sql.execution.exchange.ShuffleOrigin;
import org.apache.spark.sql.execution.joins.CartesianProductExec;
import org.apache.spark.sql.internal.SQLConf;
import scala.Option;

/**
 * Gives a stage that reads only Plinth's shuffles the tasks that suit a GPU, unless the user has chosen their size.
 * Spark's own suit one core.
 */
public final class Coalescing extends Rule<SparkPlan> implements AQEShuffleReadRule {
  /** A task with fewer bytes than these mostly starts and ends. */
  private static final long LEAST_TASK_BYTES = 16 << 20;

  private static final long MOST_TASK_BYTES = 1 << 30;
  /** A task with this fraction of its memory in rows builds one table of them, and need not deal them again. */
  private static final long ROOM_FOR_TABLES = 4;

  @Override
  public scala.collection.immutable.List<ShuffleOrigin> supportedShuffleOrigins() {
    return Scala.seq(List.of(ENSURE_REQUIREMENTS$.MODULE$));
  }

  @Override
  public SparkPlan apply(SparkPlan plan) {
    boolean isFree =
        conf().coalesceShufflePartitionsEnabled() && conf().getAllConfs().keys().forall(key -> !isOfSizes(key));
    List<long[]> shuffles = new ArrayList<>();
    if (!isFree || !gather(plan, shuffles) || shuffles.stream().map(sizes -> sizes.length).distinct().count() != 1) {
      return plan;
    }
    long[] bytes = new long[shuffles.get(0).length];
    Arrays.setAll(bytes, partition -> shuffles.stream().mapToLong(sizes -> sizes[partition]).sum());
    return reading(plan, cut(bytes, plan.session().sparkContext().defaultParallelism()));
  }

  private static boolean isOfSizes(String setting) {
    return setting.equals(SQLConf.ADVISORY_PARTITION_SIZE_IN_BYTES().key())
        || setting.startsWith("spark.sql.adaptive.coalescePartitions.min");
  }

  /** Adds the bytes of each partition of each shuffle, and says whether any of their partitions may be joined. */
  private boolean gather(SparkPlan plan, List<long[]> shuffles) {
    if (plan instanceof AQEShuffleReadExec) {
      return ((AQEShuffleReadExec) plan).partitionSpecs().forall(CoalescedPartitionSpec.class::isInstance)
          && !((AQEShuffleReadExec) plan).isLocalRead() && gather(plan.children().head(), shuffles);
    } else if (plan instanceof ShuffleQueryStageExec) {
      var stage = (ShuffleQueryStageExec) plan;
      boolean isFree = stage.shuffle() instanceof PlinthShuffleExec
          && stage.shuffle().shuffleOrigin() == ENSURE_REQUIREMENTS$.MODULE$
          && stage.outputPartitioning() instanceof HashPartitioning;
      return isFree && stage.mapStats().exists(sizes -> shuffles.add(plainBytes(stage, sizes.bytesByPartitionId())));
    }
    boolean callsUser = plan.expressions().exists(
        each -> !each.deterministic() || each.find(UserDefinedExpression.class::isInstance).isDefined());
    boolean mayBePlinths = Operators.isPlinths(plan) || Operators.hasCounterpart(plan);
    boolean staysOnDevice =
        mayBePlinths && plan.children().nonEmpty() && !callsUser && !(plan instanceof CartesianProductExec);
    return plan instanceof BroadcastQueryStageExec
        || staysOnDevice && plan.children().forall(child -> gather(child, shuffles));
  }

  /** Spark knows only the packed size of a stored partition. */
  private static long[] plainBytes(ShuffleQueryStageExec stage, long[] stored) {
    double ratio = stage.getRuntimeStatistics().sizeInBytes().doubleValue() / Math.max(1, LongStream.of(stored).sum());
    return LongStream.of(stored).map(bytes -> (long) (ratio * bytes)).toArray();
  }

  /** Where each task's partitions start, and where the last end. They have equal shares, in whole waves. */
  private static int[] cut(long[] bytes, int wave) {
    long total = LongStream.of(bytes).sum();
    long most = Math.max(LEAST_TASK_BYTES, Math.min(MOST_TASK_BYTES, Gpus.taskBytes() / ROOM_FOR_TABLES));
    return Waves.cut(bytes, Math.min(1 + total / LEAST_TASK_BYTES, Waves.tasksFor(total, wave, most)));
  }

  private static SparkPlan reading(SparkPlan plan, int[] starts) {
    SparkPlan stage = plan instanceof AQEShuffleReadExec ? plan.children().head() : plan;
    if (!(stage instanceof ShuffleQueryStageExec)) {
      return plan.mapChildren(child -> reading(child, starts));
    }
    long[] bytes = ((ShuffleQueryStageExec) stage).mapStats().get().bytesByPartitionId();
    List<ShufflePartitionSpec> shares = new ArrayList<>();
    for (int task = 1; task < starts.length; task++) {
      shares.add(new CoalescedPartitionSpec(
          starts[task - 1], starts[task], Option.apply(Arrays.stream(bytes, starts[task - 1], starts[task]).sum())));
    }
    return new AQEShuffleReadExec(stage, Scala.seq(shares));
  }
}
