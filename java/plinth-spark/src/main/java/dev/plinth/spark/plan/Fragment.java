package dev.plinth.spark.plan;

import static java.util.stream.Collectors.toList;

import dev.plinth.Plan;
import dev.plinth.PlinthException;
import dev.plinth.spark.base.Declined;
import dev.plinth.spark.base.Scala;
import dev.plinth.spark.exec.Downloads;
import dev.plinth.spark.exec.Evaluation;
import dev.plinth.spark.exec.Feed;
import dev.plinth.spark.exec.OperatorMetrics;
import dev.plinth.spark.exec.Program;
import dev.plinth.spark.expr.Failures;
import dev.plinth.spark.expr.Parts;
import dev.plinth.spark.expr.SparkTypes;
import dev.plinth.spark.expr.Subqueries;
import dev.plinth.spark.expr.Translator;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import org.apache.spark.SparkException;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.execution.RowToColumnarExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.types.DataType;

/**
 * Some adjoining operators on their way into one message, which rust/plinth/src/exec/message.rs reads. They form a
 * chain, so each operator of the message takes the one before. Columns are {@linkplain Evaluation#nameOf named by their
 * ids}.
 */
final class Fragment {
  /** A trial translates one operator while the query is planned. It has no rows, and its subqueries have no results. */
  private final boolean isTrial;

  private final Parts parts = new Parts();
  private final Translator translator = new Translator(parts, new Columns());
  private final List<Object> operators = new ArrayList<>();
  private final Set<ExprId> used = new HashSet<>();
  private final List<OperatorMetrics> metrics = new ArrayList<>();
  private final List<Evaluation> callOuts = new ArrayList<>();
  private final List<Evaluation> fallible = new ArrayList<>();
  /** What Spark must compute before the next operator, and the name of each result. */
  private final Map<Expression, String> pending = new LinkedHashMap<>();

  private final Set<String> reasons = new LinkedHashSet<>();
  private RDD<Feed> feeds;
  private boolean keepsOrder = true;
  private int names;

  private Fragment(boolean isTrial) {
    this.isTrial = isTrial;
  }

  /** Declines an operator that Plinth cannot run. Otherwise gives the reasons why Spark must compute parts of it. */
  static Set<String> tryOut(PlinthExec operator) throws Declined {
    Fragment fragment = new Fragment(true);
    try {
      operator.translate(fragment);
      List<Attribute> output = Scala.list(operator.output());
      fragment.select(output);
      try (Plan plan = Plan.fromMessage(fragment.message())) {
        for (int index = 0; index < output.size(); index++) {
          checkType(output.get(index), plan.schema().fields().get(index).type());
        }
      }
      return fragment.reasons;
    } catch (PlinthException refusal) {
      throw new Declined(refusal.getMessage(), refusal);
    } catch (LinkageError failure) {
      throw new Declined("the driver cannot load Plinth: " + failure.getMessage(), failure);
    }
  }

  /** An operator's output as feeds: for another fragment, or if they are {@code leaving} the device, for Spark. */
  static RDD<Feed> feedsOf(SparkPlan operator, boolean isLeaving) {
    List<Attribute> output = Scala.list(operator.output());
    if (!(operator instanceof PlinthExec)) {
      // Spark puts that under every columnar operator, and it would only copy the rows once more.
      SparkPlan source = operator instanceof RowToColumnarExec ? operator.children().head() : operator;
      boolean isColumnar = source == operator && source.supportsColumnar();
      List<DataType> types = SparkTypes.typesOf(output);
      return isColumnar ? Feed.ofRows(source.executeColumnar(), types) : Feed.ofRows(source.execute(), types);
    }
    Fragment fragment = new Fragment(false);
    output.forEach(column -> fragment.used.add(column.exprId()));
    try {
      fragment.take(operator);
    } catch (Declined why) {
      throw Scala.unchecked(
          new SparkException("Plinth took " + operator.nodeName() + ", and then: " + why.getMessage(), why));
    }
    fragment.select(output);
    if (isLeaving) {
      fragment.add("rebatch", Map.of("bytes", Downloads.BATCH_BYTES));
    }
    Program program = new Program(fragment.message(), fragment.callOuts, fragment.fallible, fragment.metrics);
    return program.over(fragment.feeds, fragment.keepsOrder);
  }

  boolean isTrial() {
    return isTrial;
  }

  /** Whether an operator above uses a column. */
  boolean uses(Attribute column) {
    return used.contains(column.exprId());
  }

  /** Notes that the rows come in no fixed order from here on. */
  void loseOrder() {
    keepsOrder = false;
  }

  /** Adds an operator's child, and all that is under it. */
  void take(SparkPlan child) throws Declined {
    if (isTrial || !(child instanceof PlinthExec)) {
      input(Scala.list(child.output()), () -> feedsOf(child, false));
      return;
    }
    PlinthExec operator = (PlinthExec) child;
    Scala.list(operator.references().toSeq()).forEach(column -> used.add(column.exprId()));
    operator.waitForSubqueries();
    operator.translate(this);
    add("metered", Map.of("place", metrics.size()));
    metrics.add(operator.operatorMetrics());
  }

  /** Starts the chain. A column that comes twice is known by its first place. */
  void input(List<Attribute> columns, Supplier<RDD<Feed>> rows) throws Declined {
    Set<String> seen = new HashSet<>();
    List<Object> fields = new ArrayList<>();
    for (Attribute column : columns) {
      String name = seen.add(Evaluation.nameOf(column)) ? Evaluation.nameOf(column) : newName();
      fields.add(List.of(name, SparkTypes.message(column.dataType())));
    }
    operators.add(Map.of("input", Map.of("fields", fields)));
    feeds = isTrial ? null : rows.get();
  }

  /** The place of an expression that the next operator computes for every row. */
  int expression(Expression expression) throws Declined {
    Expression known = withSubqueries(expression instanceof Alias ? ((Alias) expression).child() : expression);
    int place = translator.column(known);
    if (Failures.mayFail(known)) {
      fallible.add(new Evaluation(List.of(known)));
    }
    return place;
  }

  /** Whether Plinth has all of an expression. */
  boolean hasAllOf(Expression expression) {
    try {
      new Translator(new Parts(), Evaluation::nameOf).column(withSubqueries(expression));
      return true;
    } catch (Declined lacking) {
      return false;
    }
  }

  Expression withSubqueries(Expression expression) {
    return isTrial ? Subqueries.withNulls(expression) : Subqueries.withResults(expression);
  }

  int column(String name) {
    return parts.column(name);
  }

  /** A name that no other column has. */
  String newName() {
    return "t" + names++;
  }

  /** Adds a projection of expressions, each of which makes the column with the same place. */
  void project(List<Attribute> columns, List<? extends Expression> values) throws Declined {
    Map<String, Integer> named = new LinkedHashMap<>();
    for (int index = 0; index < columns.size(); index++) {
      named.putIfAbsent(Evaluation.nameOf(columns.get(index)), expression(values.get(index)));
    }
    project(named);
  }

  void project(Map<String, Integer> columns) {
    add("project", Map.of("columns", pairs(columns)));
  }

  static List<Object> pairs(Map<String, Integer> named) {
    return named.entrySet().stream().map(each -> List.of(each.getKey(), each.getValue())).collect(toList());
  }

  /** Adds an operator of the message, after whatever Spark must compute for it. */
  void add(String kind, Map<String, Object> details) {
    if (!pending.isEmpty()) {
      callOut();
    }
    Map<String, Object> all = new HashMap<>(details);
    all.put("input", operators.size() - 1);
    operators.add(Map.of(kind, all));
  }

  private void callOut() {
    Evaluation evaluation = new Evaluation(new ArrayList<>(pending.keySet()));
    List<Object> results = new ArrayList<>();
    pending.forEach((expression, name) -> results.add(List.of(name, typeOf(expression))));
    pending.clear();
    add("rebatch", Map.of("bytes", Downloads.BATCH_BYTES));
    add("call_out", Map.of("arguments", evaluation.argumentNames(), "results", results));
    callOuts.add(evaluation);
  }

  /** Ends with just these columns, in order, however often each comes. */
  private void select(List<Attribute> columns) {
    var named = columns.stream().map(Evaluation::nameOf).map(name -> List.of(name, parts.column(name)));
    add("project", Map.of("columns", named.collect(toList())));
  }

  private String message() {
    return Parts.json(Map.of("expressions", parts, "operators", operators));
  }

  private static Object typeOf(Expression checked) {
    try {
      return SparkTypes.message(checked.dataType());
    } catch (Declined impossible) {
      throw new IllegalStateException(impossible);
    }
  }

  private static void checkType(Attribute column, dev.plinth.DataType type) throws Declined {
    if (!SparkTypes.isNested(column.dataType()) && !type.equals(SparkTypes.flat(column.dataType()))) {
      throw new Declined(column + " is " + column.dataType().catalogString() + " here, and " + type + " in Plinth");
    }
  }

  private final class Columns implements Translator.Columns {
    @Override
    public String nameOf(Attribute column) {
      return Evaluation.nameOf(column);
    }

    @Override
    public String leaveToSpark(Expression expression, Declined why) throws Declined {
      SparkTypes.message(expression.dataType());
      reasons.add(why.getMessage());
      return pending.computeIfAbsent(expression, absent -> newName());
    }
  }
}
