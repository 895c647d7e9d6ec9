package dev.plinth.spark.scan;

import dev.plinth.Source.Request;
import dev.plinth.spark.base.Scala;
import dev.plinth.spark.exec.Devices;
import java.io.IOException;
import java.security.PrivilegedAction;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.FileSystem.Statistics;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.spark.TaskContext;
import org.apache.spark.TaskContext$;

/** Shares the executor's read threads among the tasks that are scanning, so that a few tasks still feed the GPU. */
final class ReadThreads {
  /** Less than this is not worth another thread and another stream. */
  private static final long LEAST_BYTES_A_THREAD = 1 << 20;

  private static final AtomicInteger SCANS = new AtomicInteger();
  private static final ExecutorService HELPERS = Executors.newCachedThreadPool(work -> {
    Thread thread = new Thread(null, work, "plinth-read", 0, false);
    thread.setDaemon(true);
    return thread;
  });

  interface Filler {
    void fill(Request request) throws IOException;
  }

  private final Queue<Request> waiting;
  private final Filler filler;
  private final AtomicReference<Exception> failure = new AtomicReference<>();

  private ReadThreads(List<Request> requests, Filler filler) {
    waiting = new ConcurrentLinkedQueue<>(requests);
    this.filler = filler;
  }

  static void enter() {
    SCANS.incrementAndGet();
  }

  static void leave() {
    SCANS.decrementAndGet();
  }

  /** Fills every request, here and on helpers. No helper still runs when this returns or throws. */
  static void share(TaskContext task, List<Request> requests, long bytes, Filler filler) throws IOException {
    int fairShare = Devices.get().settings().readThreads / Math.max(1, SCANS.get());
    long threads = Math.min(Math.min(fairShare, requests.size()), bytes / LEAST_BYTES_A_THREAD);
    ReadThreads read = new ReadThreads(requests, filler);
    List<CompletableFuture<Map<Statistics, Long>>> helpers = new ArrayList<>();
    try {
      while (helpers.size() + 1 < threads) {
        helpers.add(start(task, read::help));
      }
      read.drain();
    } finally {
      CompletableFuture.allOf(helpers.toArray(CompletableFuture<?>[]::new)).join();
    }
    helpers.forEach(helper -> helper.join().forEach(Statistics::incrementBytesRead));
    if (read.failure.get() != null) {
      throw Scala.unchecked(read.failure.get());
    }
  }

  /** Starts some work of a task on a helper. */
  static <T> CompletableFuture<T> start(TaskContext task, PrivilegedAction<T> work) throws IOException {
    return CompletableFuture.supplyAsync(asTask(task, work), HELPERS);
  }

  /** Spark takes a task's input bytes from Hadoop's counts for the calling thread, so a helper hands its own over. */
  @SuppressWarnings("deprecation") // These are the counts that Spark reads.
  private Map<Statistics, Long> help() {
    drain();
    Map<Statistics, Long> counts = new HashMap<>();
    FileSystem.getAllStatistics().forEach(each -> counts.put(each, each.getThreadStatistics().getBytesRead()));
    counts.forEach((statistics, bytes) -> statistics.incrementBytesRead(-bytes));
    return counts;
  }

  private void drain() {
    try {
      for (Request next; failure.get() == null && (next = waiting.poll()) != null; ) {
        filler.fill(next);
      }
    } catch (IOException | RuntimeException failed) {
      failure.compareAndSet(null, failed);
    }
  }

  /** File systems take their credentials from the user, and some from the task's properties or its class loader. */
  private static <T> Supplier<T> asTask(TaskContext task, PrivilegedAction<T> work) throws IOException {
    UserGroupInformation user = UserGroupInformation.getCurrentUser();
    ClassLoader loader = Thread.currentThread().getContextClassLoader();
    return () -> {
      Thread.currentThread().setContextClassLoader(loader);
      TaskContext$.MODULE$.setTaskContext(task);
      try {
        return user.doAs(work);
      } finally {
        TaskContext$.MODULE$.unset();
        Thread.currentThread().setContextClassLoader(null);
      }
    };
  }
}
