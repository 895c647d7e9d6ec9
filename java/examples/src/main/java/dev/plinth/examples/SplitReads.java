package dev.plinth.examples;

import dev.plinth.Batch;
import dev.plinth.BatchReader;
import dev.plinth.Device;
import dev.plinth.DeviceStream;
import dev.plinth.ParquetFile;
import dev.plinth.Scan;
import dev.plinth.Source;
import dev.plinth.Split;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/**
 * Reads a file as an engine's tasks do, each thread a split on a stream of its own, and times that beside one read of
 * the whole. Usage: {@code SplitReads FILE THREADS}.
 */
public final class SplitReads {
  private static final int TIMED_RUNS = 7;

  private SplitReads() {}

  public static void main(String[] args) throws IOException, ExecutionException, InterruptedException {
    int threads = Integer.parseInt(args[1]);
    ExecutorService pool = Executors.newFixedThreadPool(threads);
    try (Device device = Device.builder().open()) {
      for (int splits : new int[] {1, threads}) {
        double[] times = new double[1 + TIMED_RUNS];
        long rows = 0;
        for (int run = 0; run < times.length; run++) {
          long start = System.nanoTime();
          rows = readSplits(device, Path.of(args[0]), splits, pool);
          times[run] = (System.nanoTime() - start) / 1e6;
        }
        Arrays.sort(times, 1, times.length);
        System.out.printf(Locale.ROOT, "read/splits/%d %.2f ms, %d rows%n", splits, times[1 + TIMED_RUNS / 2], rows);
      }
    } finally {
      pool.shutdown();
    }
  }

  /** The rows of all the splits together. */
  static long readSplits(Device device, Path path, int splits, ExecutorService pool)
      throws IOException, ExecutionException, InterruptedException {
    long length = Files.size(path) / splits + 1;
    List<Callable<Long>> tasks = new ArrayList<>();
    for (int index = 0; index < splits; index++) {
      Split split = Split.bytes(index * length, length);
      tasks.add(() -> read(device, path, split));
    }
    long rows = 0;
    for (Future<Long> task : pool.invokeAll(tasks)) {
      rows += task.get();
    }
    return rows;
  }

  private static long read(Device device, Path path, Split split) {
    try (DeviceStream stream = device.newStream();
        ParquetFile file = ParquetFile.open(Source.of(path));
        BatchReader reader = stream.read(Scan.builder().add(file, split).build())) {
      long rows = 0;
      for (Batch next; (next = reader.next()) != null; ) {
        try (Batch batch = next) {
          rows += batch.rows();
        }
      }
      return rows;
    }
  }
}
