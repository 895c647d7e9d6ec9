package dev.plinth.spark;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.plinth.Batch;
import dev.plinth.BatchReader;
import dev.plinth.Codec;
import dev.plinth.Device;
import dev.plinth.DeviceStream;
import dev.plinth.Encoding;
import dev.plinth.ParquetFile;
import dev.plinth.ParquetWriter;
import dev.plinth.Scan;
import dev.plinth.Sink;
import dev.plinth.Source;
import dev.plinth.Split;
import dev.plinth.WriteOptions;
import dev.plinth.spark.base.Settings;
import java.net.URI;
import java.nio.file.Path;
import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Spark's own reader on the files that Plinth writes. */
class WrittenFilesTest extends Differential {
  private static final String PUSHDOWN = "spark.sql.parquet.filterPushdown";
  private static final String DEVICE = System.getenv(SIMULATOR) == null ? "cpu" : "cuda";
  private static final String LONG = "p".repeat(62) + "語";

  /** Values rise with the row, through zero. The first row group of 200 has NaN among its sixes. */
  private static final String SOURCE = append(newFolder(), """
      select id, cast(step / 3 as tinyint) as tiny, step * 0.25 as price, cast(step * 1e17 as decimal(30, 2)) as wide,
        date_add(date '1970-01-01', step) as day, timestamp_seconds(step) as instant, id > 450 as paid,
        concat('%s', format_string('%%04d', id)) as text, elt(cast(id / 150 + 1 as int), 'a', null, 'z', 'é') as word,
        if(id < 200, if(id = 7, double('NaN'), 6d), step / 2d) as real,
        if(id %% 7 = 0, null, named_struct('x', id, 'list', slice(array(id, null), 1, cast(id %% 3 as int)))) as place,
        map(id, 'v') as pairs
      from (select id, cast(id - 300 as int) as step from range(0, 600, 1, 1))""".formatted(LONG));

  private static final List<String> FILTERS = List.of("id = 399", "tiny < 0", "price between -0.50 and 0.25",
      "wide < 0", "day >= date '1970-01-01'", "paid", "text = '" + LONG + "0333'", "text > '" + LONG + "0590'",
      "word > 'z'", "word is null", "real != 6", "real > 1000", "real <= 0", "place.x = 321");

  @BeforeEach
  void usePlainSpark() {
    set(Settings.ENABLED, false);
  }

  private static Dataset<Row> rewritten(WriteOptions.Builder options) {
    Path from = Path.of(URI.create(spark.read().parquet(SOURCE).inputFiles()[0]));
    Path to = Path.of(newFolder(), "written.parquet");
    try (Device device = Device.builder().choice(DEVICE).open();
        DeviceStream stream = device.newStream();
        ParquetFile file = ParquetFile.open(Source.of(from));
        BatchReader reader = stream.read(Scan.builder().add(file, Split.all()).build());
        Batch batch = reader.next()) {
      file.keyValues().forEach(options::keyValue);
      options.rowGroupRows(200).pageRows(50);
      try (ParquetWriter writer = stream.write(Sink.of(to), file.schema(), options.build())) {
        writer.write(batch);
        writer.commit();
      }
    }
    return spark.read().parquet(to.toString());
  }

  /** How many rows the scan hands to the filter. */
  private static long rowsScanned(Dataset<Row> query) {
    return Outcome.of(query).plan().collectLeaves().head().longMetric("numOutputRows").value();
  }

  @Test
  @Tag("sample")
  void everyCodecAndEncodingGivesTheSameRows() {
    List<String> wanted = Outcome.of(spark.read().parquet(SOURCE)).rows();
    String filter = "price > 12 and word = 'z'";
    List<String> passing = Outcome.of(spark.read().parquet(SOURCE).where(filter)).rows();
    assertEquals(101, passing.size());
    var v2 = WriteOptions.PageVersion.V2;
    for (WriteOptions.Builder options : List.of(
        WriteOptions.builder(),
        WriteOptions.builder().codec(Codec.zstd()).pageVersion(v2),
        WriteOptions.builder().codec(Codec.gzip()).encoding(Encoding.DELTA_BINARY_PACKED),
        WriteOptions.builder().codec(Codec.lz4()).pageVersion(v2),
        WriteOptions.builder().uncompressed().encoding(Encoding.PLAIN))) {
      Dataset<Row> written = rewritten(options);
      assertEquals(wanted, Outcome.of(written).rows());
      assertEquals(passing, Outcome.of(written.where(filter)).rows());
    }
    // Spark 4.0's vectorised reader looks up these lengths by the row in its batch, not by the value in the page.
    set("spark.sql.parquet.enableVectorizedReader", !spark.version().startsWith("4.0."));
    var lengthsFirst = WriteOptions.builder().encoding(Encoding.DELTA_LENGTH_BYTE_ARRAY);
    assertEquals(wanted, Outcome.of(rewritten(lengthsFirst)).rows());
  }

  @Test
  void aPushedDownFilterLosesNoRow() {
    Dataset<Row> written = rewritten(WriteOptions.builder());
    for (String filter : FILTERS) {
      set(PUSHDOWN, false);
      List<String> wanted = Outcome.of(written.where(filter).select("id", "place")).rows();
      set(PUSHDOWN, true);
      assertFalse(wanted.isEmpty(), filter);
      assertEquals(wanted, Outcome.of(written.where(filter).select("id", "place")).rows(), filter);
    }
  }

  @Test
  void sparkSkipsRowGroupsAndPages() {
    Dataset<Row> written = rewritten(WriteOptions.builder().encoding(Encoding.PLAIN));
    assertEquals(50, rowsScanned(written.where("id = 399")));
    assertEquals(150, rowsScanned(written.where("word = 'é'")));
    // The row group with the NaN has no bounds, so it is read whole.
    assertEquals(200 + 50, rowsScanned(written.where("real > 140")));
  }

  @Test
  void aCascadedColumnFailsOrIsSilentlySkipped() {
    Dataset<Row> written = rewritten(WriteOptions.builder().codec("id", Codec.cascaded()));
    assertEquals(600, written.select("text").collectAsList().size());
    assertThrows(Exception.class, () -> written.select("id").collectAsList());
    set("spark.sql.files.ignoreCorruptFiles", true);
    assertEquals(List.of(), written.select("id").collectAsList());
  }
}
