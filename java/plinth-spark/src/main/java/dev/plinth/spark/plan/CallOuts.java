package dev.plinth.spark.plan;

import dev.plinth.spark.base.Declined;
import dev.plinth.spark.exec.Downloads;
import dev.plinth.spark.exec.Evaluation;
import dev.plinth.spark.expr.SparkTypes;
import dev.plinth.spark.expr.Translator;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;

/**
 * A <i>call-out</i> has Spark compute an expression in the middle of a fragment, and gives Plinth the result as one
 * more column. This collects those that the fragment's next operator needs.
 */
final class CallOuts implements Translator.Columns {
  private final Fragment fragment;
  /** What Spark computes for every row, and the name of each result. */
  private final Map<Expression, String> pending = new LinkedHashMap<>();
  /** Each adds one more operator, which may use the columns of those before it. */
  private final List<Runnable> later = new ArrayList<>();
  /** Why Spark computes what it does for every row. */
  final Set<String> reasons = new LinkedHashSet<>();

  CallOuts(Fragment fragment) {
    this.fragment = fragment;
  }

  @Override
  public String nameOf(Attribute column) {
    return Evaluation.nameOf(column);
  }

  @Override
  public String leaveToSpark(Expression expression, Declined why) throws Declined {
    SparkTypes.check(expression.dataType());
    reasons.add(why.getMessage());
    return pending.computeIfAbsent(expression, absent -> fragment.newName());
  }

  @Override
  public String askSpark(Expression expression, int condition) {
    String name = fragment.newName();
    later.add(() -> callOut(Map.of(expression, name), Map.of("only", List.of(condition, Downloads.BATCH_BYTES))));
    return name;
  }

  @Override
  public String partitionId(Expression id) {
    String name = fragment.newName();
    later.add(() -> {
      fragment.add("call_out", Map.of("arguments", List.of(), "results", List.of(List.of(name, "int32"))));
      fragment.addSource((task, inputs) -> inputs.partitionId(task));
    });
    return name;
  }

  /** Adds their operators. */
  void flush() {
    Map<Expression, String> forEveryRow = new LinkedHashMap<>(pending);
    List<Runnable> others = List.copyOf(later);
    pending.clear();
    later.clear();
    if (!forEveryRow.isEmpty()) {
      fragment.add("rebatch", Map.of("bytes", Downloads.BATCH_BYTES));
      callOut(forEveryRow, Map.of());
    }
    others.forEach(Runnable::run);
  }

  private void callOut(Map<Expression, String> names, Map<String, Object> options) {
    Evaluation evaluation = new Evaluation(new ArrayList<>(names.keySet()));
    List<Object> results = new ArrayList<>();
    names.forEach((expression, name) -> results.add(List.of(name, typeOf(expression))));
    Map<String, Object> details = new HashMap<>(options);
    details.putAll(Map.of("arguments", evaluation.argumentNames(), "results", results));
    fragment.add("call_out", details);
    fragment.addSource((task, inputs) -> evaluation.start(task));
  }

  private static Object typeOf(Expression checked) {
    try {
      return SparkTypes.message(checked.dataType());
    } catch (Declined impossible) {
      throw new IllegalStateException(impossible);
    }
  }
}
