package dev.plinth.spark;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.plinth.spark.base.Settings;
import dev.plinth.spark.plan.PlinthShuffleExec;
import java.util.List;
import org.apache.spark.SparkEnv;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.api.java.UDF1;
import org.apache.spark.sql.execution.adaptive.AQEShuffleReadExec;
import org.apache.spark.sql.types.DataTypes;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Shuffles of each kind, resident and stored, and the sorts and limits over them. */
class ShuffleTest extends Differential {
  @BeforeAll
  static void write() {
    mixed();
    table(
        "deep", "select id, array(text, null) as list, named_struct('a', i32, 'b', map(k, d38)) as record from mixed");
  }

  @Tag("sample")
  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void rowsGoToSparksOwnPartitions(boolean isResident) {
    set(Settings.RESIDENT, isResident);
    set(ADAPTIVE, false);
    set(PARTITIONS, 7);
    for (String keys : List.of("text, f64, d38", "day, flag, i8", "k % 2")) {
      Outcome outcome = compare("select *, spark_partition_id() from (select * from mixed distribute by " + keys + ")");
      assertEquals(1200, outcome.metric(PlinthShuffleExec.class, "numOutputRows"));
    }
    assertWhole("select * from deep distribute by record.a");
  }

  @ParameterizedTest
  @CsvSource({"true, true", "true, false", "false, true", "false, false"})
  void sortsLimitsAndOffsets(boolean isResident, boolean isAdaptive) {
    set(Settings.RESIDENT, isResident);
    set(ADAPTIVE, isAdaptive);
    set(PARTITIONS, 5);
    assertWhole("select * from mixed order by text desc nulls first, f32, id");
    assertWhole("select id, d38 from mixed order by k % 2, d38 desc, id limit 9 offset 3");
    assertWhole("select id from mixed order by id desc offset 1190");
    assertWhole("select id from mixed where id < 0 order by id");
    assertWhole("select count(*) from (select id from mixed limit 700 offset 600)");
    assertWhole("select sum(id) from (select id from mixed order by i32, id limit 10)");
  }

  @Test
  void aStoredPartitionMayBeManyRecords() {
    set(Settings.RESIDENT, false);
    set(PARTITIONS, 2);
    String rows = "select id, repeat(cast(id as string), 5000) as long_text from mixed distribute by id > 3";
    Outcome outcome = compare("select id, md5(long_text) from (" + rows + ")");
    long bytes = outcome.metric(PlinthShuffleExec.class, "dataSize");
    long records = outcome.metric(PlinthShuffleExec.class, "shuffleRecordsWritten");
    assertTrue(bytes > 16 << 20 && records >= bytes / (4 << 20), records + " records of " + bytes + " bytes");
  }

  @Test
  void turnsAndRangesAreEven() {
    for (String hint : List.of("repartition(4)", "repartition_by_range(4, i64)")) {
      Dataset<Row> rows = spark.sql("select /*+ %s */ id, i64 from mixed".formatted(hint));
      List<Integer> sizes = rows.javaRDD().glom().map(List::size).collect();
      assertTrue(sizes.size() == 4 && sizes.stream().allMatch(size -> Math.abs(size - 300) < 90), sizes::toString);
      assertWhole("select /*+ %s */ id, i64 from mixed".formatted(hint));
    }
    assertWhole("select /*+ rebalance(k) */ * from mixed");
    assertWhole("select /*+ repartition(1) */ * from deep");
  }

  @Test
  void fewRowsMakeOneTaskUnlessTheUserChoosesASize() {
    set(PARTITIONS, 200);
    String query = "select id, max(text) from mixed group by id";
    assertEquals(1, assertWhole(query).metric(AQEShuffleReadExec.class, "numPartitions"));
    set("spark.sql.adaptive.coalescePartitions.minPartitionSize", 100);
    assertTrue(assertWhole(query).metric(AQEShuffleReadExec.class, "numPartitions") > 1);
  }

  @Test
  void outputThatIsLostIsMadeAgain() {
    Dataset<Row> groups = spark.sql("select k, sum(id) from mixed group by k");
    List<String> first = Outcome.of(groups).rows();
    SparkEnv.get().shuffleManager().unregisterShuffle(
        ((PlinthShuffleExec) Outcome.of(groups).operators(PlinthShuffleExec.class).get(0)).shuffleId());
    assertEquals(first, Outcome.of(groups).rows());
    // On Spark 3.5 the output is Spark's own files, whose loss disowns the executor with no plugin too.
    if (IS_SPARK_4) {
      assertTrue(SparkEnv.get().blockManager().master().getMemoryStatus().nonEmpty(), "the executor is disowned");
    }
  }

  @Test
  void aPlanMayBePartlySparks() {
    String csv = newFolder();
    spark.table("mixed").select("id", "k").write().mode("append").option("header", true).csv(csv);
    spark.read().schema("id long, k int").option("header", true).csv(csv).createOrReplaceTempView("text_rows");
    compare("select /*+ merge(a) */ a.k, sum(d15) from mixed a join text_rows using (id) group by all order by 1");
    spark.udf().register("twice", (UDF1<Integer, Integer>) k -> 2 * k, DataTypes.IntegerType);
    compare("select twice(k) as t, max(text) from mixed group by t order by t");
    compare("select id, explode(list) from (select * from deep distribute by id)");
    String totals = "select k, sum(d15) as total from mixed group by k";
    List<String> wanted = compare("select * from mixed join (" + totals + ") using (k)").rows();
    Dataset<Row> cached = spark.sql(totals).cache();
    assertEquals(wanted, Outcome.of(spark.table("mixed").join(cached, "k")).rows());
    cached.unpersist(true);
  }

  @Test
  void anOffsetWhoseStageEndsLastKeepsTheDistinctAndTheLimitAboveIt() {
    UDF1<Long, Long> slowly = id -> {
      Thread.sleep(id == 3 ? 500 : 0);
      return id;
    };
    spark.udf().register("slowly", slowly, DataTypes.LongType);
    set(BROADCAST_BYTES, -1);
    String rows =
        "from (select k from mixed order by slowly(id) limit 20 offset 1)"
            + " anti join (select k from mixed where k = 0) using (k)";
    assertEquals(4, spark.sql("select distinct k " + rows).collectAsList().size());
    assertEquals(3, spark.sql("select k " + rows + " limit 3").collectAsList().size());
  }
}
