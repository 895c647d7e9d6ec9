package dev.plinth.spark.plan;

import static java.util.stream.Collectors.toList;

import dev.plinth.spark.base.Declined;
import dev.plinth.spark.base.Scala;
import dev.plinth.spark.exec.Evaluation;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.ExplodeBase;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Inline;
import org.apache.spark.sql.catalyst.expressions.PosExplode;
import org.apache.spark.sql.execution.GenerateExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.types.MapType;

/** {@code explode}, {@code posexplode} or {@code inline}, outer or not. */
public final class PlinthGenerateExec extends PlinthExec {
  private static final long serialVersionUID = 1;

  PlinthGenerateExec(SparkPlan operator) {
    super(operator);
  }

  @Override
  void translate(Fragment to) throws Declined {
    GenerateExec generate = (GenerateExec) operator();
    Expression generator = (Expression) generate.generator();
    if (!(generator instanceof ExplodeBase || generator instanceof Inline)) {
      throw new Declined(generator + " is not supported");
    }
    to.take(children().head());
    List<Attribute> kept = Scala.list(generate.requiredChildOutput()).stream().filter(to::uses).collect(toList());
    Map<String, Integer> columns = to.keeping(kept);
    Expression lists = generator.children().head();
    columns.put(to.newName(), to.expression(lists));
    to.project(columns);
    to.add("explode", Map.of("keeps_empty", generate.outer()));

    // The generator's columns are perhaps the position, and then either the element or each of its fields.
    boolean hasPosition = generator instanceof PosExplode;
    int position = hasPosition ? to.column("position") : -1;
    boolean givesFields = generator instanceof Inline || lists.dataType() instanceof MapType;
    columns = to.keeping(kept);
    int field = hasPosition ? -1 : 0;
    for (Attribute column : Scala.list(generate.generatorOutput())) {
      int element = to.column("element");
      int value = field < 0 ? position : givesFields ? to.parts().field(element, field) : element;
      columns.put(Evaluation.nameOf(column), value);
      field++;
    }
    to.project(columns);
  }
}
