package dev.plinth.spark.plan;

import dev.plinth.spark.base.Declined;
import dev.plinth.spark.base.Scala;
import dev.plinth.spark.base.Shims;
import dev.plinth.spark.exec.Feed;
import dev.plinth.spark.shuffle.Shuffle;
import java.util.List;
import java.util.Map;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.SortOrder;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.TakeOrderedAndProjectExec;

/** The first rows in some order. Those of each partition go to one task, which chooses among them. */
public final class PlinthTopExec extends PlinthExec {
  private static final long serialVersionUID = 1;

  private Shuffle.Metrics shuffleMetrics;

  PlinthTopExec(SparkPlan operator) {
    super(operator);
  }

  @Override
  void translate(Fragment to) throws Declined {
    TakeOrderedAndProjectExec top = (TakeOrderedAndProjectExec) operator();
    List<SortOrder> order = Scala.list(top.sortOrder());
    List<Attribute> columns = to.usedOf(top.child());
    Map<String, Object> count = Map.of("count", top.limit());
    if (to.isTrial() || top.child().outputPartitioning().numPartitions() == 1) {
      to.take(top.child());
    } else {
      to.input(columns, () -> gather(each -> {
        each.allowJoinedSplits();
        each.use(columns);
        Sorts.add(each, order, each.take(top.child()), count);
        Dealing.intoOne(each, columns);
      }));
    }
    Sorts.add(to, order, columns, count);
    to.add("limit", Map.of("start", top.offset(), "end", Long.MAX_VALUE));
    to.project(Scala.list(output()), Shims.expressionsOf(top.projectList()));
  }

  private synchronized RDD<Feed> gather(Fragment.Steps steps) {
    // An accumulator must stay reachable on the driver while tasks add to it.
    if (shuffleMetrics == null) {
      shuffleMetrics = new Shuffle.Metrics(sparkContext());
    }
    return new Shuffle(Fragment.run(steps), 1, false, shuffleMetrics, conf()).read();
  }
}
