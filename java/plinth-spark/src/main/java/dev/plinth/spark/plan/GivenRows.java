package dev.plinth.spark.plan;

import dev.plinth.spark.base.LinePlan;
import dev.plinth.spark.base.Scala;
import java.util.List;
import java.util.function.Supplier;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.execution.SparkPlan;

/** Rows for an operator of Spark's that one of Plinth's runs inside itself. It is in no plan. */
class GivenRows extends LinePlan {
  private static final long serialVersionUID = 1;

  private final List<Attribute> columns;
  private final transient Supplier<RDD<InternalRow>> rows;

  GivenRows(List<Attribute> columns, Supplier<RDD<InternalRow>> rows) {
    this.columns = columns;
    this.rows = rows;
  }

  @Override
  public RDD<InternalRow> doExecute() {
    return rows.get();
  }

  @Override
  public scala.collection.immutable.List<Attribute> output() {
    return Scala.seq(columns);
  }

  @Override
  public scala.collection.immutable.List<SparkPlan> children() {
    return Scala.seq(List.of());
  }

  @Override
  protected SparkPlan over(List<SparkPlan> children) {
    return this;
  }

  @Override
  public int productArity() {
    return 0;
  }

  @Override
  public Object productElement(int index) {
    throw new IndexOutOfBoundsException(index);
  }

  @Override
  public boolean canEqual(Object other) {
    return other == this;
  }
}
