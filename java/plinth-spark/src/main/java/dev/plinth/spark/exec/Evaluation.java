package dev.plinth.spark.exec;

import static java.util.stream.Collectors.toList;

import dev.plinth.Batch;
import dev.plinth.Input;
import dev.plinth.spark.base.Scala;
import dev.plinth.spark.expr.SparkTypes;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.vectorized.ColumnarBatch;

/** Expressions for Spark to compute from some named columns of a batch. */
public final class Evaluation implements Serializable {
  private static final long serialVersionUID = 1;

  private final List<Expression> expressions;
  private final List<Attribute> arguments = new ArrayList<>();

  public Evaluation(List<Expression> expressions) {
    this.expressions = expressions;
    Map<String, Attribute> byName = new LinkedHashMap<>();
    expressions.forEach(each -> Scala.list(each.references().toSeq()).forEach(it -> byName.put(nameOf(it), it)));
    arguments.addAll(byName.values());
  }

  /** What plans call a column. */
  public static String nameOf(Attribute column) {
    return "#" + column.exprId().id();
  }

  public List<String> argumentNames() {
    return arguments.stream().map(Evaluation::nameOf).collect(toList());
  }

  boolean appliesTo(Batch batch) {
    return argumentNames().stream().allMatch(name -> batch.schema().indexOf(name) >= 0);
  }

  /** What gives a batch of the results. */
  public Input.Function start(DeviceTask task) {
    UnsafeProjection compute = UnsafeProjection.create(Scala.seq(expressions), Scala.seq(arguments));
    compute.initialize(task.context().partitionId());
    Downloads downloads = Downloads.open(task, SparkTypes.typesOf(arguments));
    return batch -> {
      RowWriter results = new RowWriter(SparkTypes.typesOf(expressions));
      downloads.load(argumentNames().stream().map(batch::column).collect(toList()), batch.rows());
      for (ColumnarBatch window; (window = downloads.nextWindow(Downloads.WINDOW_ROWS)) != null; ) {
        task.checkOpen();
        window.rowIterator().forEachRemaining(row -> results.append(compute.apply(row)));
      }
      return results.finish(task);
    };
  }
}
