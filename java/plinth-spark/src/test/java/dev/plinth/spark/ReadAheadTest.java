package dev.plinth.spark;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.plinth.spark.base.Settings;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Scans of a file system that Plinth reads in large pieces, ahead of the reader. */
class ReadAheadTest extends ScanDifferential {
  @AfterEach
  void unhook() {
    RemoteFileSystem.hook = () -> {};
  }

  /** Two files, each of several pieces and row groups. */
  private static void defineLarge() {
    String columns = AggregateTest.each("xxhash64(id, %1$s) as c%1$s", "1 2 3 4");
    String folder = newFolder();
    spark.sql("select id, " + columns + " from range(0, 600000, 1, 2)").write().mode("append")
        .option("parquet.block.size", 9 << 20).parquet(folder);
    spark.read().parquet("store:" + folder).createOrReplaceTempView("large");
  }

  @Test
  @Tag("sample")
  void smallFilesAndBatchesOnEachDevice() {
    spark.read().parquet("store:" + mixed()).createOrReplaceTempView("stored");
    for (String device : devices()) {
      restart(Map.of(Settings.DEVICE, device, Settings.BATCH_BYTES, "40k"));
      assertScans("select text, id, d38 from stored where k <> 2 and id > 700");
    }
  }

  @Test
  void piecesServeAnyCutOfTheRowsAndAFailedOneLosesNone() {
    defineLarge();
    set(Settings.AGGREGATES, true);
    String all = "select sum(hash(*)) from large";
    List<String> whole = assertRuns(all).rows();
    restart(Map.of(Settings.BATCH_BYTES, "1m"));
    assertEquals(whole, Outcome.of(spark.sql(all)).rows());
    assertRuns("select max(c4), max(c1) from large where id between 250000 and 350000 or id = 7");

    AtomicInteger reads = new AtomicInteger();
    RemoteFileSystem.hook = () -> {
      if (reads.incrementAndGet() == 15_000) {
        throw new IOException("the connection was reset");
      }
    };
    Outcome outcome = Outcome.of(spark.sql(all));
    assertEquals(whole, outcome.rows());
    assertTrue(reads.get() > 15_000 && outcome.fallbacks() <= 1);
  }
}
