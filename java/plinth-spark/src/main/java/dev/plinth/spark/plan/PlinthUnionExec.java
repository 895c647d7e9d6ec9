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

/** A union. Each task has the rows of one child, so each child is a fragment whose batches feed the one above. */
public final class PlinthUnionExec extends PlinthExec {
  private static final long serialVersionUID = 1;

  PlinthUnionExec(SparkPlan operator) {
    super(operator);
  }

  @Override
  PlinthExec running(SparkPlan other) {
    return new PlinthUnionExec(other);
  }

  @Override
  void translate(Fragment to) throws Declined {
    if (to.isTrial() && !(operator().outputPartitioning() instanceof UnknownPartitioning)) {
      throw new Declined("Spark joins up its children's partitions; see spark.sql.unionOutputPartitioning");
    }
    to.input(Scala.list(output()), () -> {
      List<RDD<Feed>> feeds =
          Scala.list(children()).stream().map(Fragment::feedsOf).collect(toList());
      return sparkContext().union(Scala.seq(feeds), ClassTag$.MODULE$.apply(Feed.class));
    });
  }

  /** It stays unknown, whatever adaptive execution makes of the children. */
  @Override
  public Partitioning outputPartitioning() {
    return new UnknownPartitioning(0);
  }
}
