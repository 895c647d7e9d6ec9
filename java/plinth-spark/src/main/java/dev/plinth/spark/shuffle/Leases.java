package dev.plinth.spark.shuffle;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Iterator;
import java.util.stream.IntStream;
import org.apache.spark.MapOutputTrackerMaster;
import org.apache.spark.SparkContext;
import org.apache.spark.SparkEnv;
import org.apache.spark.sql.execution.SQLExecution;

/**
 * Frees the resident shuffles of queries that have ended, on the driver's side. Spark drops a shuffle only when the
 * garbage collector finds it unused, and until then the next queries would have to spill it. If a job does read one
 * again, Spark runs its stage again, as it does for any output that is lost.
 */
final class Leases {
  /** What may stay for a second action on the same rows. */
  private static final long KEPT_BYTES = 1L << 30;

  /** The newest comes first. */
  private static final Deque<Lease> ALL = new ArrayDeque<>();

  private static final class Lease {
    final MapOutputTrackerMaster tracker = (MapOutputTrackerMaster) SparkEnv.get().mapOutputTracker();
    final String query;
    final int shuffle;
    final ExchangeMetrics metrics;

    Lease(String query, int shuffle, ExchangeMetrics metrics) {
      this.query = query;
      this.shuffle = shuffle;
      this.metrics = metrics;
    }
  }

  private Leases() {}

  static synchronized void add(SparkContext spark, int shuffle, ExchangeMetrics metrics) {
    String query = spark.getLocalProperty(SQLExecution.EXECUTION_ROOT_ID_KEY());
    if (query != null) {
      ALL.push(new Lease(query, shuffle, metrics));
    }
  }

  /** Has Spark forget the output of the oldest shuffles, and gives their ids for the executors to free. */
  static synchronized int[] takeStale() {
    IntStream.Builder stale = IntStream.builder();
    long kept = 0;
    for (Iterator<Lease> each = ALL.iterator(); each.hasNext(); ) {
      Lease lease = each.next();
      if (SQLExecution.getQueryExecution(Long.parseLong(lease.query)) != null) {
        continue;
      } else if (lease.tracker != SparkEnv.get().mapOutputTracker() || !lease.tracker.containsShuffle(lease.shuffle)) {
        each.remove();
      } else if (kept + lease.metrics.bytes() <= KEPT_BYTES) {
        kept += lease.metrics.bytes();
      } else {
        lease.tracker.unregisterAllMapAndMergeOutput(lease.shuffle);
        stale.add(lease.shuffle);
        each.remove();
      }
    }
    return stale.build().toArray();
  }
}
