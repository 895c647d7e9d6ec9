package dev.plinth.spark;

import dev.plinth.spark.base.Settings;
import java.io.IOException;
import java.util.Map;
import org.apache.hadoop.fs.Path;
import org.apache.parquet.example.data.simple.SimpleGroup;
import org.apache.parquet.hadoop.example.ExampleParquetWriter;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.MessageTypeParser;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CalendarTest extends Differential {
  private static final String READ_MODE = "spark.sql.parquet.datetimeRebaseModeInRead";
  private static final String MODERN = "(date '1582-10-15', timestamp '1900-01-01 00:00:00.000001')";
  private static final String ANCIENT = "(date '1001-01-01', timestamp '1001-01-01 01:02:03.004')";

  @ParameterizedTest
  @ValueSource(strings = {"INT96", "TIMESTAMP_MICROS", "TIMESTAMP_MILLIS"})
  void theFooterOutranksTheSettings(String type) {
    set("spark.sql.parquet.outputTimestampType", type);
    values("gregorian", "day, instant", MODERN + ", " + ANCIENT);
    set("spark.sql.parquet.datetimeRebaseModeInWrite", "LEGACY");
    set("spark.sql.parquet.int96RebaseModeInWrite", "LEGACY");
    values("julian", "day, instant", MODERN + ", " + ANCIENT);
    values("lately", "day, instant", MODERN);
    assertRuns("select min(instant) from julian");
    assertRuns("select count(*) from julian where day = date '1001-01-01'");
    assertRuns("select min(day), min(instant) from lately");
    set(READ_MODE, "LEGACY");
    set("spark.sql.parquet.int96RebaseModeInRead", "EXCEPTION");
    assertRuns("select day, instant, count(*) from gregorian group by all");
  }

  @ParameterizedTest
  @ValueSource(strings = {"UTC", "America/Los_Angeles", "Asia/Tehran"})
  void everyCenturyIsRebasedAtAnyDepth(String zone) {
    set("spark.sql.session.timeZone", zone);
    set("spark.sql.parquet.datetimeRebaseModeInWrite", "LEGACY");
    set("spark.sql.parquet.int96RebaseModeInWrite", "LEGACY");
    String folder = table("centuries", """
        select day, instant, array(named_struct('a', day), null) as days, map(instant, day) as instants
        from (select make_date(id div 5 * 100 + 100, 2, 26) + cast(id % 5 as int) as day from range(0, 100, 1, 1)),
          lateral (select if(dayofyear(day) = 57, null, cast(day as timestamp) + interval 23 hours) as any),
          lateral (select coalesce(any, timestamp '1883-11-18 12:01:00') as instant)""");
    for (String device : devices()) {
      restart(Map.of(Settings.DEVICE, device));
      assertWhole("select *, count(*) over () from centuries");
    }
    set("spark.sql.parquet.datetimeRebaseModeInWrite", "CORRECTED");
    append(folder, "select * from centuries");
    spark.read().parquet(folder).createOrReplaceTempView("centuries");
    compare("select day, count(*) from centuries group by day");
  }

  @Test
  @Tag("sample")
  void theSettingsDecideForOtherWriters() throws IOException {
    MessageType schema = MessageTypeParser.parseMessageType("message rows { required int32 day (DATE); }");
    Path file = new Path(newFolder(), "foreign.parquet");
    try (var writer = ExampleParquetWriter.builder(file).withType(schema).build()) {
      writer.write(new SimpleGroup(schema).append("day", -300_000));
    }
    spark.read().parquet(file.toString()).createOrReplaceTempView("other");
    assertRuns("select min(day) from other");
    set(READ_MODE, "LEGACY");
    assertRuns("select min(day) from other");
    set(READ_MODE, "EXCEPTION");
    assertFails("select min(day) from other", "INCONSISTENT_BEHAVIOR_CROSS_VERSION");
  }

  @Test
  void convertingInt96IsLeftToSpark() {
    mixed();
    set("spark.sql.parquet.int96TimestampConversion", true);
    assertFallsBack("select min(instant) from mixed");
    assertRuns("select min(day) from mixed");
  }
}
