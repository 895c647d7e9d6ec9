package dev.plinth.spark.exec;

import dev.plinth.spark.base.Scala;
import java.io.Serializable;
import java.util.Iterator;
import java.util.List;
import org.apache.spark.Partition;
import org.apache.spark.TaskContext;
import org.apache.spark.rdd.DeterministicLevel;
import org.apache.spark.rdd.RDD;
import scala.Enumeration;
import scala.reflect.ClassTag;
import scala.reflect.ClassTag$;

/** Has its parent's partitions. Unlike a map of them, it leaves to its function whether and when to compute each. */
public class PartitionRdd<T, U> extends RDD<U> {
  private static final long serialVersionUID = 1;

  /** What a task makes of its partition. */
  public interface Compute<T, U> extends Serializable {
    U apply(RDD<T> parent, Partition split, TaskContext context);
  }

  private final ClassTag<T> parentTag;
  private final Compute<T, Iterator<U>> compute;
  private final boolean keepsOrder;

  public PartitionRdd(RDD<T> parent, Class<U> kind, boolean keepsOrder, Compute<T, Iterator<U>> compute) {
    super(parent, ClassTag$.MODULE$.apply(kind));
    parentTag = parent.elementClassTag();
    this.compute = compute;
    this.keepsOrder = keepsOrder;
  }

  public static <T> RDD<Feed> ofFeeds(RDD<T> parent, Compute<T, Feed> feed) {
    return ofFeeds(parent, true, feed);
  }

  static <T> RDD<Feed> ofFeeds(RDD<T> parent, boolean keepsOrder, Compute<T, Feed> feed) {
    return new PartitionRdd<>(
        parent, Feed.class, keepsOrder, (rdd, split, context) -> List.of(feed.apply(rdd, split, context)).iterator());
  }

  @Override
  public Partition[] getPartitions() {
    return firstParent(parentTag).partitions();
  }

  @Override
  public scala.collection.Iterator<U> compute(Partition split, TaskContext context) {
    return Scala.iterator(compute.apply(firstParent(parentTag), split, context));
  }

  /** Spark runs more of a job again after a failure if a second attempt may give its rows in another order. */
  @Override
  public Enumeration.Value getOutputDeterministicLevel() {
    Enumeration.Value inherited = super.getOutputDeterministicLevel();
    return keepsOrder || !inherited.equals(DeterministicLevel.DETERMINATE()) ? inherited
                                                                             : DeterministicLevel.UNORDERED();
  }
}
