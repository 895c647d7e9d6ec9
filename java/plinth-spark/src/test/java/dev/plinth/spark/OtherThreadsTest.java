package dev.plinth.spark;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.plinth.spark.base.Declined;
import dev.plinth.spark.base.Shims;
import dev.plinth.spark.exec.Devices;
import dev.plinth.spark.plan.PlinthScanExec;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.unsafe.types.UTF8String;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Scans whose rows are read on another thread than the task's, also after the task has ended. */
@Timeout(300)
class OtherThreadsTest extends ScanDifferential {
  private static final int ROWS = 200_000;
  /** Local tasks run in this JVM, so they can leave things here. */
  private static volatile Iterator<InternalRow> abandoned;

  private static volatile UTF8String kept;

  @BeforeAll
  static void write() {
    table("lines", "select concat(id, repeat('x', 30)) as line from range(0, " + ROWS + ", 1, 1)");
  }

  private static JavaRDD<InternalRow> rows(String query) {
    var execution = spark.sql(query).queryExecution();
    assertTrue(execution.executedPlan().toString().contains("PlinthScan"));
    return execution.toRdd().toJavaRDD();
  }

  @Test
  @Tag("sample")
  void aScriptOrAPipeMayBeLeftUnfinished() {
    for (int round = 0; round < 4; round++) {
      assertEquals(5, compare("select transform(line) using 'cat' as (line) from lines limit 5").rows().size());
      var lines = rows("select line from lines").map(row -> row.getString(0));
      assertEquals("4" + "x".repeat(30), lines.pipe("cat").take(5).get(4));
    }
  }

  @Test
  @Tag("sample")
  void aStringOutlivesItsTask() {
    var plan = Shims.operators(spark.sql("select line from lines").queryExecution().executedPlan());
    var scan = plan.stream().filter(PlinthScanExec.class::isInstance).findFirst().orElseThrow();
    scan.executeColumnar().toJavaRDD().foreachPartition(batches -> {
      if (batches.hasNext()) {
        kept = batches.next().column(0).getUTF8String(7);
      }
    });
    assertScans("select text from parquet.`" + mixed() + "`");
    assertInstanceOf(byte[].class, kept.getBaseObject());
    assertEquals("7" + "x".repeat(30), kept.toString());
  }

  @Test
  void theRestOfABatchCanBeReadAfterTheTask() throws Declined, InterruptedException {
    set(BATCH_ROWS, 100);
    rows("select line from lines").foreachPartition(rows -> {
      if (rows.hasNext()) {
        abandoned = rows;
      }
    });
    awaitFreed(Devices.get().named("cpu"));
    assertScans("select text from parquet.`" + mixed() + "`");
    for (int row = 0; row < 100; row++) {
      assertTrue(abandoned.hasNext());
      assertEquals(row + "x".repeat(30), abandoned.next().getString(0));
    }
  }

  @Test
  void aThreadThatKnowsNothingOfTheTaskMayRead() {
    var counts = rows("select line from lines").mapPartitions(rows -> {
      var count = new AtomicLong();
      Thread reader = new Thread(() -> rows.forEachRemaining(row -> count.incrementAndGet()));
      reader.start();
      reader.join();
      return List.of(count.get()).iterator();
    });
    assertEquals(ROWS, counts.reduce(Long::sum));
  }

  @Test
  void aTasksInputCountsWhatItsHelpersReadAndItsFilterDropped() throws Exception {
    String columns = AggregateTest.each("xxhash64(id, %1$s) as c%1$s", "1 2 3 4");
    Path file = Footers.write("select " + columns + " from range(" + ROWS + ")", Map.of());
    set("spark.sql.files.minPartitionNum", 1);
    var input = rows("select * from parquet.`" + file + "` where c1 > 0").mapPartitions(rows -> {
      rows.forEachRemaining(row -> {});
      var metrics = TaskContext.get().taskMetrics().inputMetrics();
      return List.of(metrics.recordsRead(), metrics.bytesRead()).iterator();
    }).collect();
    assertEquals(ROWS, input.get(0));
    assertEquals(Files.size(file), input.get(1), Files.size(file) * 0.05);
  }
}
