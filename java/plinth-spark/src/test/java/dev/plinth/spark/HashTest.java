package dev.plinth.spark;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.plinth.Batch;
import dev.plinth.BatchReader;
import dev.plinth.Column;
import dev.plinth.Device;
import dev.plinth.DeviceStream;
import dev.plinth.Expr;
import dev.plinth.ParquetFile;
import dev.plinth.Reduction;
import dev.plinth.Scan;
import dev.plinth.Source;
import dev.plinth.Split;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.util.sketch.BloomFilter;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The library's hashes and Bloom filters, against those that Spark's own classes make of the same rows. */
class HashTest extends Differential {
  private static final String VALUES =
      """
      flag, i8, i16, i32, i64, f32, f64, d7, d15, d38, day, instant, clock, text, bytes,
      repeat(text, id % 40) as long_text, double(elt(k + 1, '0', '-0.0', 'NaN', '-Infinity', '1')) as odd,
      if(k = 0, null, struct(i8, text, if(flag, null, struct(d38, array(f32))) as deep)) as record,
      if(k = 1, null, slice(array(array(i32, null), null, array(), array(k, k, i16)), 1, id % 5)) as lists,
      if(k = 2, map(), map(id, struct(text, array(bytes, null)), -1, null)) as pairs""";

  private static Batch read(DeviceStream stream, Dataset<Row> rows) throws IOException {
    String folder = newFolder();
    onPlainSpark(() -> {
      rows.coalesce(1).write().mode("append").parquet(folder);
      return folder;
    });
    try (Stream<Path> files = Files.list(Path.of(folder));
        ParquetFile file =
            ParquetFile.open(Source.of(files.filter(it -> it.toString().endsWith(".parquet")).findAny().orElseThrow()));
        BatchReader reader = stream.read(Scan.builder().add(file, Split.all()).build())) {
      return reader.next();
    }
  }

  private static long count(DeviceStream stream, Column flags) {
    try (flags) {
      return stream.reduce(flags, Reduction.sum()).get(0).asLong();
    }
  }

  @ParameterizedTest
  @MethodSource("devices")
  void hashesOfEveryTypeAreSparks(String choice) throws IOException {
    mixed();
    set("spark.sql.legacy.allowHashOnMapType", true);
    set("spark.sql.parquet.outputTimestampType", "TIMESTAMP_MICROS");
    Dataset<Row> values = spark.sql("select " + VALUES + " from mixed");
    List<String> calls = Stream.concat(Stream.of(values.columns()), Stream.of(String.join(", ", values.columns())))
        .flatMap(columns -> Stream.of("hash(" + columns + ")", "xxhash64(" + columns + ")"))
        .toList();
    Stream<String> results = calls.stream().map(call -> call + " as h" + calls.indexOf(call));
    try (Device device = Device.builder().choice(choice).open();
        DeviceStream stream = device.newStream();
        Batch batch = read(stream, values.selectExpr(Stream.concat(Stream.of("*"), results).toArray(String[]::new)))) {
      for (String call : calls) {
        assertEquals(
            1200, count(stream, stream.evaluate(batch, Expr.parse(call + " = h" + calls.indexOf(call)))), call);
      }
    }
  }

  /** Spark reads what Plinth has filled, and fills an empty one of the same version itself. */
  @ParameterizedTest
  @MethodSource("devices")
  void bloomFiltersAreSparksBitForBit(String choice) throws IOException {
    Dataset<Row> items = spark.sql("select xxhash64(id) as item from range(2000)");
    List<Long> longs = onPlainSpark(items::collectAsList).stream().map(row -> row.getLong(0)).toList();
    int newest = bytesOf(BloomFilter.create(1, 64L))[3];
    try (Device device = Device.builder().choice(choice).open();
        DeviceStream stream = device.newStream();
        Batch batch = read(stream, items);
        Column half = batch.column(0).slice(0, 1000)) {
      for (int version = 1; version <= newest; version++) {
        try (var own = stream.bloomFilter(1000, 5001, version)) {
          BloomFilter sparks =
              version == newest ? BloomFilter.create(1000, 5001L)
                  : BloomFilter.readFrom(new ByteArrayInputStream(own.toBytes(stream)));
          longs.subList(0, 1000).forEach(sparks::putLong);
          own.add(stream, half);
          assertArrayEquals(bytesOf(sparks), own.toBytes(stream));
          try (var read = stream.readBloomFilter(bytesOf(sparks))) {
            long wanted = longs.stream().filter(sparks::mightContainLong).count();
            assertEquals(wanted, count(stream, read.mightContain(stream, batch.column(0))));
          }
        }
      }
    }
  }

  private static byte[] bytesOf(BloomFilter filter) throws IOException {
    var bytes = new ByteArrayOutputStream();
    filter.writeTo(bytes);
    return bytes.toByteArray();
  }
}
