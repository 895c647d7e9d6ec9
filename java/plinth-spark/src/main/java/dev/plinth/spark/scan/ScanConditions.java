package dev.plinth.spark.scan;

import dev.plinth.Batch;
import dev.plinth.DeviceStream;
import dev.plinth.Expr;
import dev.plinth.Scan;
import java.io.Serializable;
import java.util.Optional;

/** What a scan knows of the filter above it. Each condition is the message of an expression, or null. */
public final class ScanConditions implements Serializable {
  private static final long serialVersionUID = 1;

  private final String skipping;
  private final boolean isExact;
  private final String hazard;

  /**
   * @param skipping cannot fail, and rows for which it is not true may be left out
   * @param isExact whether they all should be, and not just those that metadata rules out
   * @param hazard may fail for a row that Spark's reader skips. Only that reader knows, so it takes over if this fails.
   */
  public ScanConditions(String skipping, boolean isExact, String hazard) {
    this.skipping = skipping;
    this.isExact = isExact;
    this.hazard = hazard;
  }

  void addTo(Scan.Builder scan) {
    Optional.ofNullable(skipping).map(Expr::fromMessage).ifPresent(isExact ? scan::filter : scan::prune);
  }

  void check(DeviceStream stream, Batch batch) {
    if (hazard != null) {
      stream.evaluate(batch, Expr.fromMessage(hazard)).close();
    }
  }
}
