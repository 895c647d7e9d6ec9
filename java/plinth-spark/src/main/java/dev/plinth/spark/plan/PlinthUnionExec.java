package dev.plinth.spark.plan;

import static java.util.stream.Collectors.toList;

import dev.plinth.spark.base.Declined;
import dev.plinth.spark.base.Scala;
import dev.plinth.spark.exec.Feed;
import java.util.List;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.plans.physical.Partitioning;
import org.apache.spark.sql.catalyst.plans.physical.UnknownPartitioning;
import org.apache.spark.sql.execution.SparkPlan;
import scala.reflect.ClassTag$;

/**
 * A union, each of whose children is a fragment that feeds the one above. A task has the rows of one child, or of all
 * if they are partitioned alike and Spark is to keep that.
 */
public final class PlinthUnionExec extends PlinthExec {
  private static final long serialVersionUID = 1;

  PlinthUnionExec(SparkPlan operator) {
    super(operator);
  }

  @Override
  void translate(Fragment to) throws Declined {
    Partitioning dealt = outputPartitioning();
    boolean isJoinedUp = !(dealt instanceof UnknownPartitioning);
    if (isJoinedUp
        && !dealt.getClass().getSimpleName().matches("SinglePartition.|.*HashPartitioning|PartitioningCollection")) {
      throw new Declined("Plinth cannot keep its " + dealt);
    }
    to.input(Scala.list(output()), () -> {
      List<RDD<Feed>> feeds =
          Scala.list(children()).stream().map(isJoinedUp ? Fragment::batchesOf : Fragment::feedsOf).collect(toList());
      return isJoinedUp
          ? feeds.stream().filter(each -> each.getNumPartitions() > 0).reduce(Feed::chain).orElse(feeds.get(0))
          : sparkContext().union(Scala.seq(feeds), ClassTag$.MODULE$.apply(Feed.class));
    });
  }
}
