package dev.plinth.spark;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.plinth.spark.base.Settings;
import dev.plinth.spark.plan.PlinthScanExec;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;

/** Comparisons over a table format's tables, whose library the build puts beside Spark. */
@Tag("tables")
abstract class TableDifferential extends ScanDifferential {
  private static final AtomicInteger TABLES = new AtomicInteger();
  private static final String ROWS = """
      select id, int(id % 4) as part, if(id % 7 = 0, null, concat('n', id % 50)) as name, int(id * 3) as small,
        cast(id / 8 as decimal(9, 3)) as price, date_add(date '1500-01-01', int(id) * 99) as day,
        timestamp_seconds(id * 9999) as instant, named_struct('x', id % 10, 'tags', array(string(id), null)) as nest
      from range(0, 3000, 1, 2)""";

  /** The name of the test's table. */
  String table;

  /** Runs statements on plain Spark, in which {@code %s} is the table. */
  void run(String... statements) {
    Stream.of(statements).forEach(statement -> onPlainSpark(() -> spark.sql(statement.replace("%s", table))));
  }

  void create(String namespace, String clauses) {
    table = namespace + ".t" + TABLES.incrementAndGet();
    run("create table %s " + clauses + " as " + ROWS);
  }

  void change() {
    run("delete from %s where id % 11 = 3 or id between 1400 and 1700",
        "update %s set name = 'changed', price = price + 1 where id % 13 = 5",
        """
        merge into %s t using (select id * 20 as id from range(100, 200)) s on t.id = s.id
        when matched and s.id % 3 = 0 then delete when matched then update set small = -1
        when not matched then insert (id, part, name, small, price, day, instant, nest)
          values (s.id, 5, 'new', 0, 0, null, null, null)""");
  }

  /** Plinth reads every split, with and without filters and aggregates. */
  void assertReads(String from) {
    for (String device : devices()) {
      restart(Map.of(Settings.DEVICE, device));
      assertScans("select * from " + from);
    }
    assertScans("select id, nest from " + from + " where id between 1000 and 2000 and part <> 2");
    set(Settings.AGGREGATES, true);
    assertRuns("select part, count(*), sum(price), min(day) from " + from + " where id > 77 group by part");
    set(Settings.AGGREGATES, false);
  }

  static void assertLeftToSpark(String query, String reason) {
    Outcome outcome = compare(query);
    assertEquals(List.of(), outcome.operators(PlinthScanExec.class));
    assertTrue(outcome.reasons().contains(reason), outcome::reasons);
  }
}
