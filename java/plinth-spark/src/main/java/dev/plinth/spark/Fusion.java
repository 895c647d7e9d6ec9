package dev.plinth.spark;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.EqualTo;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.IsNotNull;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateExpression;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateMode;
import org.apache.spark.sql.catalyst.expressions.aggregate.Complete$;
import org.apache.spark.sql.catalyst.expressions.aggregate.Partial$;
import org.apache.spark.sql.execution.ColumnarToRowExec;
import org.apache.spark.sql.execution.FileSourceScanExec;
import org.apache.spark.sql.execution.FilterExec;
import org.apache.spark.sql.execution.InputAdapter;
import org.apache.spark.sql.execution.ProjectExec;
import org.apache.spark.sql.execution.SortExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.WholeStageCodegenExec;
import org.apache.spark.sql.execution.aggregate.BaseAggregateExec;

/** Flattens a partial aggregate, and the projections and filters between it and a file scan, into one query. */
final class Fusion {
  /** Inlining doubles an expression at each step that names its input twice. These keep it in proportion to the plan. */
  private static final long MOST_GROWTH = 16;

  private static final long FREE_NODES = 4096;

  private final BaseAggregateExec aggregate;
  private final Map<ExprId, Expression> aliases = new HashMap<>();
  private final Map<ExprId, Long> aliasSizes = new HashMap<>();
  private final List<Expression> conditions = new ArrayList<>();
  private final List<Expression> projected = new ArrayList<>();
  private FileSourceScanExec scan;
  private long spareNodes = FREE_NODES;

  private Fusion(BaseAggregateExec aggregate) {
    this.aggregate = aggregate;
  }

  /** Whether it aggregates plain rows, rather than merging what another aggregate made. */
  static boolean takesRows(BaseAggregateExec aggregate) {
    return isPartial(aggregate) || !aggregate.aggregateExpressions().isEmpty() && isAll(aggregate, Complete$.MODULE$);
  }

  private static boolean isPartial(BaseAggregateExec aggregate) {
    return aggregate.requiredChildDistributionExpressions().isEmpty() && isAll(aggregate, Partial$.MODULE$);
  }

  private static boolean isAll(BaseAggregateExec aggregate, AggregateMode mode) {
    return Shims.list(aggregate.aggregateExpressions()).stream().allMatch(each -> each.mode() == mode);
  }

  static Fusion of(BaseAggregateExec aggregate) throws Declined {
    if (aggregate.isStreaming()) {
      throw new Declined("it is part of a streaming aggregation");
    }
    Fusion fusion = new Fusion(aggregate);
    fusion.absorb(aggregate.child());
    if (!isPartial(aggregate)) {
      throw new Declined("it has no partial step; see spark.sql.execution.combineAdjacentAggregation");
    }
    fusion.checkOutput();
    return fusion;
  }

  /** The operator inside those that Spark adds only to run it. */
  static SparkPlan unwrap(SparkPlan plan) {
    boolean isWrapper =
        plan instanceof WholeStageCodegenExec || plan instanceof InputAdapter || plan instanceof ColumnarToRowExec;
    return isWrapper ? unwrap(plan.children().head()) : plan;
  }

  FileSourceScanExec scan() {
    return scan;
  }

  Query query() throws Declined {
    List<Expression> keys = new ArrayList<>();
    for (NamedExpression key : Shims.list(aggregate.groupingExpressions())) {
      keys.add(inline(key instanceof Alias alias ? alias.child() : (Expression) key));
    }
    List<AggregateExpression> functions = new ArrayList<>();
    for (AggregateExpression function : Shims.list(aggregate.aggregateExpressions())) {
      functions.add((AggregateExpression) inline(function));
    }
    ScanColumns columns = ScanColumns.of(scan);
    return new Query(columns, conditions, projected, keys, functions, Settings.floatSums(scan.conf()));
  }

  private void checkOutput() throws Declined {
    List<Attribute> usual = new ArrayList<>();
    Shims.list(aggregate.groupingExpressions()).forEach(key -> usual.add(key.toAttribute()));
    for (AggregateExpression function : Shims.list(aggregate.aggregateExpressions())) {
      usual.addAll(Shims.list(function.aggregateFunction().inputAggBufferAttributes()));
    }
    List<NamedExpression> results = Shims.list(aggregate.resultExpressions());
    boolean isUsual = results.size() == usual.size();
    for (int index = 0; isUsual && index < usual.size(); index++) {
      isUsual = results.get(index) instanceof Attribute result && result.dataType().equals(usual.get(index).dataType());
    }
    if (!isUsual) {
      throw new Declined("its output is not its keys and buffers");
    }
  }

  private void absorb(SparkPlan wrapped) throws Declined {
    SparkPlan plan = unwrap(wrapped);
    if (plan instanceof FileSourceScanExec files) {
      scan = files;
    } else if (plan instanceof SortExec sort && !sort.global() && plan == unwrap(aggregate.child())) {
      // It sorts by the keys, which only Spark's way of grouping needs.
      absorb(sort.child());
    } else if (plan instanceof ProjectExec project) {
      absorb(project.child());
      for (NamedExpression each : Shims.list(project.projectList())) {
        if (each instanceof Alias alias) {
          aliases.put(alias.exprId(), inline(alias.child()));
          aliasSizes.put(alias.exprId(), size(alias.child(), aliasSizes));
          projected.add(aliases.get(alias.exprId()));
        }
      }
    } else if (plan instanceof FilterExec filter) {
      absorb(filter.child());
      absorbCondition(inline(filter.condition()));
    } else {
      throw new Declined("its input comes from " + plan.nodeName() + ", not straight from a file scan");
    }
  }

  private void absorbCondition(Expression condition) throws Declined {
    ScanColumns columns = ScanColumns.of(scan);
    if (projected.stream().anyMatch(each -> Functions.mayFail(each) && !columns.isConstant(each))) {
      throw new Declined("a projection that may overflow comes before a filter");
    }
    // Spark's generated code puts off most tests for null, and its interpreter does not. So such a test saves no other
    // term from overflowing, and is itself evaluated in its place, where comparing it with itself rejects no row.
    List<Expression> terms = Functions.terms(condition);
    for (Expression term : terms) {
      if (!(term instanceof IsNotNull)) {
        conditions.add(term);
      } else if (Functions.mayFail(term)) {
        conditions.add(new EqualTo(term, term));
      }
    }
    terms.stream().filter(IsNotNull.class::isInstance).forEach(conditions::add);
  }

  /** The same expression over the scan's columns. */
  private Expression inline(Expression expression) throws Declined {
    if (!expression.deterministic()) {
      throw new Declined(expression + " is not deterministic");
    }
    spareNodes += MOST_GROWTH * size(expression, Map.of()) - size(expression, aliasSizes);
    if (spareNodes < 0) {
      throw new Declined("its projections use each other's results too often to be made one expression");
    }
    return replaceAliases(expression);
  }

  /** How many nodes it has, if some of its columns stand for expressions of these sizes. */
  private static long size(Expression expression, Map<ExprId, Long> sizes) {
    return expression instanceof Attribute column
        ? sizes.getOrDefault(column.exprId(), 1L)
        : 1 + Shims.list(expression.children()).stream().mapToLong(child -> size(child, sizes)).sum();
  }

  private Expression replaceAliases(Expression expression) {
    return expression instanceof Attribute column
        ? aliases.getOrDefault(column.exprId(), column)
        : expression.mapChildren(this::replaceAliases);
  }
}
