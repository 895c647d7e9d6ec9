package dev.plinth;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import org.junit.jupiter.api.io.TempDir;

class FailedReadTest {
  @TempDir Path directory;

  @OnEachDevice
  void aMissingFile(Rig rig) {
    expectFailure(rig, InputOutputException.class, directory.resolve("missing.parquet"));
  }

  @OnEachDevice
  void anEmptyFile(Rig rig) throws IOException {
    expectFailure(rig, CorruptInputException.class, Files.createFile(directory.resolve("empty.parquet")));
  }

  @OnEachDevice
  void aTruncatedFile(Rig rig) throws IOException {
    byte[] start = Arrays.copyOf(Fixtures.bytes("orders"), 5000);
    expectFailure(rig, CorruptInputException.class, Files.write(directory.resolve("truncated.parquet"), start));
  }

  @OnEachDevice
  void aDamagedPage(Rig rig) throws IOException {
    byte[] bytes = Fixtures.bytes("orders");
    int start = (int) rig.open("orders").rowGroups().get(1).start();
    Arrays.fill(bytes, start, start + 100, (byte) 0xff);
    expectFailure(rig, CorruptInputException.class, Files.write(directory.resolve("damaged.parquet"), bytes));
  }

  @OnEachDevice
  void aBufferThatIsNotParquet(Rig rig) {
    Source source = Source.of(rig.upload(OffHeap.allocate(100)), "zeros");
    Expect.fails(CorruptInputException.class, "corrupt input: zeros: ", () -> ParquetFile.open(source));
  }

  @OnEachDevice
  void aReaderThatRanOutOfMemoryCarriesOn(Rig rig) {
    long limit = 32 << 20;
    Rig limited = rig.keep(new Rig(rig.settings().memoryLimit(limit)));
    BatchReader reader = limited.read(Scan.builder().add(limited.open("orders"), Split.all()));
    try (DeviceBuffer hog = limited.stream.allocate(limit - 16)) {
      Expect.fails(OutOfMemoryException.class, "out of memory", reader::next);
      assertEquals(hog.length(), limited.liveBytes());
    }
    assertEquals(44_850, limited.reduce(limited.keep(reader.next()).column("id"), Reduction.sum()).asLong());
  }

  @OnEachDevice
  void aNestedReadThatRunsOutOfMemoryAnywhereLeaksNothing(Rig rig) {
    long limit = 1 << 20;
    Rig limited = rig.keep(new Rig(rig.settings().memoryLimit(limit)));
    BatchReader reader = limited.read(Scan.builder().add(limited.open("nested"), Split.all()));
    long rows = 0;
    for (long room = 16; rows == 0; room += 256) {
      try (DeviceBuffer hog = limited.stream.allocate(limit - room)) {
        try (Batch batch = reader.next()) {
          rows += batch.rows();
        } catch (OutOfMemoryException expected) {
          assertEquals(hog.length(), limited.liveBytes());
        }
      }
    }
    assertEquals(3, rows + rowsLeft(reader));
  }

  private static long rowsLeft(BatchReader reader) {
    try (Batch batch = reader.next()) {
      return batch == null ? 0 : batch.rows() + rowsLeft(reader);
    }
  }

  /** The error has its kind and names the file, nothing leaks, and the next read works. */
  private static void expectFailure(Rig rig, Class<? extends PlinthException> kind, Path path) {
    Expect.fails(kind, path.toString(), () -> rig.firstBatch(rig.keep(ParquetFile.open(Source.of(path)))));
    assertEquals(0, rig.liveBytes());
    assertEquals(300, rig.firstBatch(rig.open("orders")).rows());
  }
}
