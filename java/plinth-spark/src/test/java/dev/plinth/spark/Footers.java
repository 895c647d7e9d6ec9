package dev.plinth.spark;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.hadoop.conf.Configuration;
import org.apache.parquet.format.ColumnMetaData;
import org.apache.parquet.format.FileMetaData;
import org.apache.parquet.format.RowGroup;
import org.apache.parquet.format.Util;
import org.apache.parquet.hadoop.util.HadoopInputFile;
import org.apache.parquet.io.InputFile;

/** Makes the files that careless writers leave, from those of Spark. */
final class Footers {
  private static final int TAIL_BYTES = 8;

  private Footers() {}

  /** Writes a query's rows as one file with no compression, alone in its folder. */
  static Path write(String query, Map<String, String> options) throws IOException {
    String folder = Differential.newFolder();
    var writer = Differential.spark.sql(query).coalesce(1).write().mode("append");
    writer.option("compression", "none").option("parquet.enable.dictionary", false).options(options).parquet(folder);
    Path file = FilesTest.parquetFiles(Path.of(folder))[0];
    Files.delete(file.resolveSibling("." + file.getFileName() + ".crc"));
    return file;
  }

  static void edit(Path file, Consumer<FileMetaData> change) throws IOException {
    byte[] all = Files.readAllBytes(file);
    FileMetaData footer = Util.readFileMetaData(new ByteArrayInputStream(all, start(all), all.length));
    change.accept(footer);
    var out = new ByteArrayOutputStream();
    out.write(all, 0, start(all));
    Util.writeFileMetaData(footer, out);
    var tail = ByteBuffer.wrap(Arrays.copyOfRange(all, all.length - TAIL_BYTES, all.length));
    out.write(tail.order(ByteOrder.LITTLE_ENDIAN).putInt(out.size() - start(all)).array());
    Files.write(file, out.toByteArray());
  }

  /** Replaces bytes wherever they are, in the pages, the indexes or the footer. */
  static void replace(Path file, byte[] from, byte[] to) throws IOException {
    String all = Files.readString(file, ISO_8859_1);
    assertTrue(all.contains(new String(from, ISO_8859_1)));
    Files.writeString(file, all.replace(new String(from, ISO_8859_1), new String(to, ISO_8859_1)), ISO_8859_1);
  }

  static InputFile inputOf(Path file) throws IOException {
    return HadoopInputFile.fromPath(new org.apache.hadoop.fs.Path(file.toUri()), new Configuration());
  }

  static ColumnMetaData firstChunk(RowGroup group) {
    return group.getColumns().get(0).getMeta_data();
  }

  private static int start(byte[] file) {
    int end = file.length - TAIL_BYTES;
    return end - ByteBuffer.wrap(file).order(ByteOrder.LITTLE_ENDIAN).getInt(end);
  }
}
