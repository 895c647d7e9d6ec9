package dev.plinth.spark;

import static dev.plinth.spark.Footers.firstChunk;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.plinth.Batch;
import dev.plinth.BatchReader;
import dev.plinth.DeviceStream;
import dev.plinth.ParquetFile;
import dev.plinth.Scan;
import dev.plinth.Source;
import dev.plinth.Split;
import dev.plinth.spark.base.Declined;
import dev.plinth.spark.exec.Devices;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.parquet.HadoopReadOptions;
import org.apache.parquet.format.RowGroup;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.spark.TaskContext;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Plinth and parquet-java give each row group to the same split, so that either may run any task of a query. */
class SplitsTest extends Differential {
  private static final int ROWS = 2000;

  /** What a writer may say of each row group. */
  enum Footer {
    USUAL(group -> {}),
    DICTIONARY_AT_ZERO(group -> firstChunk(group).setDictionary_page_offset(0)),
    DICTIONARY_BEFORE_ZERO(group -> firstChunk(group).setDictionary_page_offset(-700)),
    DICTIONARY_AFTER_DATA(group -> firstChunk(group).setDictionary_page_offset(group.getFile_offset() + 900)),
    NO_SIZE(RowGroup::unsetTotal_compressed_size),
    SIZE_OF_ZERO(group -> group.setTotal_compressed_size(0)),
    SIZE_TOO_LARGE(group -> group.setTotal_compressed_size(group.getTotal_compressed_size() * 3 / 2 + 1)),
    NEGATIVE_SIZE(group -> group.setTotal_compressed_size(-3)),
    NO_OFFSET(RowGroup::unsetFile_offset),
    WRONG_OFFSET(group -> group.setFile_offset(4));

    private final Consumer<RowGroup> change;

    Footer(Consumer<RowGroup> change) {
      this.change = change;
    }

    Path write() throws IOException {
      Path file =
          Footers.write("select id, -id as other from range(" + ROWS + ")", Map.of("parquet.block.size", "8000"));
      Footers.edit(file, footer -> footer.getRow_groups().forEach(change));
      return file;
    }
  }

  private static long rowsOfParquetJava(Path path, long start, long end) throws IOException {
    var options = HadoopReadOptions.builder(spark.sparkContext().hadoopConfiguration()).withRange(start, end);
    try (var reader = ParquetFileReader.open(Footers.inputOf(path), options.build())) {
      return reader.getRecordCount();
    }
  }

  private static long rowsOfPlinth(ParquetFile file, long start, long end) throws Declined {
    Scan scan = Scan.builder().add(file, Split.bytes(start, end - start)).columns().build();
    long rows = 0;
    try (DeviceStream stream = Devices.get().named("cpu").newStream();
        BatchReader reader = stream.read(scan)) {
      for (Batch batch; (batch = reader.next()) != null; batch.close()) {
        rows += batch.rows();
      }
    }
    return rows;
  }

  /** Compares a range, and then both halves of it wherever it holds a row group, down to single bytes. */
  private static int compareSplits(ParquetFile file, Path path, long start, long end) throws Exception {
    long rows = rowsOfParquetJava(path, start, end);
    assertEquals(rows, rowsOfPlinth(file, start, end), "bytes " + start + " to " + end);
    if (rows == 0 || end - start == 1) {
      return rows == 0 ? 0 : 1;
    }
    long middle = (start + end) / 2;
    return compareSplits(file, path, start, middle) + compareSplits(file, path, middle, end);
  }

  @ParameterizedTest
  @EnumSource
  void everyRowGroupHasTheSameMidpoint(Footer footer) throws Exception {
    Path path = footer.write();
    try (ParquetFile file = ParquetFile.open(Source.of(path))) {
      assertTrue(file.rowGroups().size() > 2);
      assertTrue(compareSplits(file, path, 0, Files.size(path)) > 0);
    }
  }

  @Tag("sample")
  @ParameterizedTest
  @EnumSource(names = {"DICTIONARY_AT_ZERO", "SIZE_OF_ZERO", "SIZE_TOO_LARGE"})
  void everyRowIsCountedOnceWhicheverTaskFallsBack(Footer footer) throws IOException {
    spark.read().parquet("hdfs:" + footer.write()).createOrReplaceTempView("shared");
    set("spark.sql.files.maxPartitionBytes", 5000);
    for (int failing = 0; failing < 3; failing++) {
      int partition = 2 * failing;
      RemoteFileSystem.hook = () -> {
        boolean isPlinths =
            StackWalker.getInstance().walk(all -> all.anyMatch(it -> it.getClassName().endsWith("HadoopSource")));
        if (isPlinths && TaskContext.get().partitionId() == partition) {
          throw new IOException("the connection was reset");
        }
      };
      Outcome outcome = assertFallsBack("select count(*) as n, count(other) as m from shared");
      assertEquals(List.of("{\"n\":%1$d,\"m\":%1$d}".formatted(ROWS)), outcome.rows());
      assertEquals(1, outcome.fallbacks());
    }
  }

  @AfterEach
  void unhook() {
    RemoteFileSystem.hook = () -> {};
  }
}
