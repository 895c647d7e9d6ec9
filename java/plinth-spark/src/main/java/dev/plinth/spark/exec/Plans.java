package dev.plinth.spark.exec;

import dev.plinth.Execution;
import dev.plinth.Input;
import dev.plinth.Plan;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;

/**
 * The plans that an executor has bound, each once for all the tasks of its stage. A plan holds the tables of its
 * broadcast joins, so it is closed soon after its last task.
 */
final class Plans {
  /** Longer than the gap between two tasks of a stage. */
  private static final Executor SOON = CompletableFuture.delayedExecutor(2, TimeUnit.SECONDS, Runnable::run);

  private final Map<String, Bound> bound = new HashMap<>();

  private static final class Bound {
    final Plan plan;
    int users;

    Bound(String message) {
      plan = Plan.fromMessage(message);
    }
  }

  Execution execute(DeviceTask task, String message, List<Input> inputs) {
    Plan plan = use(message);
    task.onClose(() -> SOON.execute(() -> release(message)));
    return task.stream().execute(plan, inputs);
  }

  private synchronized Plan use(String message) {
    Bound own = bound.computeIfAbsent(message, Bound::new);
    own.users++;
    return own.plan;
  }

  private synchronized void release(String message) {
    Bound own = bound.get(message);
    if (own != null && --own.users == 0) {
      bound.remove(message).plan.close();
    }
  }

  synchronized void close() {
    bound.values().forEach(each -> each.plan.close());
    bound.clear();
  }
}
