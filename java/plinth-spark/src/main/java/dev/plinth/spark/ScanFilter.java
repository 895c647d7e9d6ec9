package dev.plinth.spark;

import dev.plinth.Expr;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.BasePredicate;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Predicate;
import org.apache.spark.sql.execution.FileSourceScanExec;

/**
 * The conditions that a scan applies on the device, so that only passing rows come to the host. None can fail, so
 * Plinth and Spark agree on which rows pass. Spark's own filter still follows the scan.
 */
record ScanFilter(ScanColumns columns, List<Expression> conditions) implements Serializable {
  static final ScanFilter NONE = new ScanFilter(null, List.of());

  static ScanFilter of(FileSourceScanExec scan) throws Declined {
    ScanColumns columns = ScanColumns.of(scan);
    List<Expression> conditions = new ArrayList<>();
    for (Expression condition : Shims.list(scan.dataFilters())) {
      if (!Functions.mayFail(condition) && Translator.prune(columns, List.of(condition)).isPresent()) {
        conditions.add(condition);
      }
    }
    return new ScanFilter(columns, conditions);
  }

  Optional<Expr> forPlinth() throws Declined {
    return conditions.isEmpty() ? Optional.empty() : Translator.prune(columns, conditions);
  }

  /** There must be a condition. */
  BasePredicate forSpark() {
    return Predicate.create(conditions.stream().reduce(And::new).orElseThrow(), Shims.seq(columns.output()));
  }
}
