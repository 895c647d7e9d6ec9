package dev.plinth.spark;

import dev.plinth.Batch;
import dev.plinth.DeviceStream;
import dev.plinth.Expr;
import dev.plinth.GroupBy;
import dev.plinth.PlinthException;
import dev.plinth.Schema;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateExpression;

/** A query in Plinth's terms. The driver makes one to see whether it can, and each task makes its own. */
final class DeviceQuery {
  private final Translator translator;
  private final PartialResults results;
  private final GroupBy groupBy;
  private final Optional<Expr> prune;

  DeviceQuery(Query query) throws Declined {
    try {
      translator = new Translator(query.columns());
      GroupBy.Builder builder = GroupBy.builder();
      for (Expression condition : query.conditions()) {
        builder.filter(translator.column(condition));
      }
      results = new PartialResults(translator, builder, query.floatSums());
      addResults(query);
      groupBy = builder.build();
      prune = Translator.prune(query.columns(), query.conditions());
    } catch (PlinthException refusal) {
      throw new Declined(refusal.getMessage(), refusal);
    }
  }

  private void addResults(Query query) throws Declined {
    for (Expression key : query.keys()) {
      results.addKey(key);
    }
    for (AggregateExpression aggregate : query.aggregates()) {
      results.addAggregate(aggregate);
    }
    for (Expression value : query.projected()) {
      if (Functions.mayFail(value) && !query.columns().isConstant(value)) {
        results.addEvaluation(value);
      }
    }
  }

  GroupBy groupBy() {
    return groupBy;
  }

  Optional<Expr> prune() {
    return prune;
  }

  /** The files' columns, and then the constants. */
  Schema schema() {
    return translator.schema();
  }

  List<Expression> constants() {
    return translator.constants();
  }

  List<PartialResults.Output> outputs() {
    return results.outputs();
  }

  /** Declines a result that could differ from Spark's, which depends on the order of the rows. */
  void check(DeviceStream stream, Batch result) throws Declined {
    results.check(stream, result);
  }
}
