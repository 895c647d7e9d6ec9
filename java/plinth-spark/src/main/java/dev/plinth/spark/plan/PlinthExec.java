package dev.plinth.spark.plan;

import dev.plinth.spark.base.Declined;
import dev.plinth.spark.base.LinePlan;
import dev.plinth.spark.base.Scala;
import dev.plinth.spark.exec.OperatorMetrics;
import dev.plinth.spark.expr.SparkTypes;
import java.util.List;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.SortOrder;
import org.apache.spark.sql.catalyst.plans.physical.Distribution;
import org.apache.spark.sql.catalyst.plans.physical.Partitioning;
import org.apache.spark.sql.execution.ColumnarToRowExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.metric.SQLMetric;
import org.apache.spark.sql.vectorized.ColumnarBatch;

/**
 * One of Spark's operators, run by Plinth. Spark's own never runs, but it holds the children and the expressions, and
 * answers for the output and the canonical form. So whatever Spark's rules do to this is done to that.
 *
 * <p>A subclass only translates. The topmost of some that adjoin hands them all to Plinth, as one {@link Fragment}.
 */
public abstract class PlinthExec extends LinePlan {
  private static final long serialVersionUID = 1;

  private final SparkPlan operator;
  private OperatorMetrics metrics;

  PlinthExec(SparkPlan operator) {
    this.operator = operator;
  }

  /** The same for another of Spark's operators, of the same class. */
  PlinthExec running(SparkPlan other) {
    return Operators.counterpartOf(other);
  }

  /** Adds itself to a fragment, after its input. It must give a column for each of its output's that is used. */
  abstract void translate(Fragment to) throws Declined;

  /** What it computes of its input's rows, where the operators above it are in a fragment. */
  List<? extends Expression> computedFor(Fragment to) {
    return Scala.list(references().toSeq());
  }

  SparkPlan operator() {
    return operator;
  }

  synchronized OperatorMetrics operatorMetrics() {
    if (metrics == null) {
      metrics = new OperatorMetrics(sparkContext());
    }
    return metrics;
  }

  @Override
  public scala.collection.immutable.Map<String, SQLMetric> metrics() {
    return Scala.map(operatorMetrics().asMap());
  }

  @Override
  public boolean supportsColumnar() {
    return true;
  }

  @Override
  public RDD<ColumnarBatch> doExecuteColumnar() {
    return Fragment.download(SparkTypes.typesOf(Scala.list(output())), Fragment.outputOf(this), null);
  }

  @Override
  public RDD<InternalRow> doExecute() {
    return new ColumnarToRowExec(this).execute();
  }

  @Override
  public scala.collection.immutable.List<Attribute> output() {
    return operator.output().toList();
  }

  @Override
  public AttributeSet producedAttributes() {
    return operator.producedAttributes();
  }

  @Override
  public Partitioning outputPartitioning() {
    return operator.outputPartitioning();
  }

  @Override
  public scala.collection.immutable.List<SortOrder> outputOrdering() {
    return operator.outputOrdering().toList();
  }

  @Override
  public scala.collection.immutable.List<Distribution> requiredChildDistribution() {
    return operator.requiredChildDistribution().toList();
  }

  @Override
  public scala.collection.immutable.List<SparkPlan> children() {
    return operator.children().toList();
  }

  @Override
  protected SparkPlan over(List<SparkPlan> children) {
    return running(operator.withNewChildren(Scala.seq(children)));
  }

  @Override
  public SparkPlan makeCopy(Object[] arguments) {
    return Operators.withTagsOf(this, running(operator.makeCopy(arguments)));
  }

  @Override
  public SparkPlan clone() {
    return Operators.withTagsOf(this, running(operator.clone()));
  }

  @Override
  public SparkPlan doCanonicalize() {
    return running(operator.canonicalized());
  }

  /** Spark's own text after its name, which hides what is secret. */
  @Override
  public String argString(int maxFields) {
    return operator.simpleString(maxFields).replaceFirst("^\\W*\\w+ ?", "");
  }

  /** The class of the values has moved between versions of the JSON library. */
  @Override
  @SuppressWarnings({"rawtypes", "unchecked"})
  public scala.collection.immutable.List jsonFields() {
    return operator.jsonFields();
  }

  @Override
  public int productArity() {
    return operator.productArity();
  }

  @Override
  public Object productElement(int index) {
    return operator.productElement(index);
  }

  @Override
  public boolean canEqual(Object other) {
    return getClass().isInstance(other);
  }

  @Override
  public boolean equals(Object other) {
    return canEqual(other) && operator.equals(((PlinthExec) other).operator);
  }

  @Override
  public int hashCode() {
    return 31 * operator.hashCode() + nodeName().hashCode();
  }
}
