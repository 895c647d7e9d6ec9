package dev.plinth;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.junit.jupiter.api.io.TempDir;

class WriterTest {
  private static final WriteOptions SMALL_GROUPS = WriteOptions.builder().rowGroupRows(100).build();

  @TempDir Path directory;

  /** A sink that notes its calls, and does something of the test's choosing in each. */
  private static class Spy implements Sink {
    final List<String> calls = new ArrayList<>();

    void on(String call) throws IOException {}

    private void note(String call) throws IOException {
      calls.add(call);
      on(call);
    }

    @Override
    public String name() {
      return "spy";
    }

    @Override
    public void write(ByteBuffer bytes) throws IOException {
      note("write");
    }

    @Override
    public void commit() throws IOException {
      note("commit");
    }

    @Override
    public void close() throws IOException {
      note("close");
    }

    List<String> ending() {
      return calls.stream().filter(call -> !call.equals("write")).collect(Collectors.toList());
    }
  }

  private static Spy throwingIn(String failing, IOException failure) {
    return new Spy() {
      @Override
      void on(String call) throws IOException {
        if (call.equals(failing) && calls.size() > 1) {
          throw failure;
        }
      }
    };
  }

  private static Batch orders(Rig rig) {
    return rig.firstBatch(rig.open("orders"));
  }

  @OnEachDevice
  void annotationsBloomFiltersAndBinaryValuesReachTheFile(Rig rig) {
    Batch batch = orders(rig);
    List<Field> fields = new ArrayList<>(batch.schema().fields());
    fields.set(0, fields.get(0).withAnnotation(Annotation.other(new byte[] {0x0c, 0x7e, 0, 0})));
    fields.set(4, fields.get(4).withAnnotation(Annotation.of(Annotation.Kind.ENUM)));
    byte[] blob = {-128, -1, 0};
    WriteOptions options = WriteOptions.builder()
        .encoding(Encoding.PLAIN)
        .bloomFilter("city", 0.001)
        .sortedBy("id", false, true)
        .binaryKeyValue("blob", blob)
        .crcs(false)
        .build();
    Path path = directory.resolve("annotated.parquet");
    try (ParquetWriter writer = rig.stream.write(Sink.of(path), Schema.of(fields), options)) {
      writer.write(batch);
      writer.commit();
    }
    try (ParquetFile file = ParquetFile.open(Source.of(path));
        BatchReader reader = rig.stream.read(
            Scan.builder().add(file, Split.all()).filter(Expr.parse("city = 'Paris'")).build())) {
      assertEquals(fields, file.schema().fields());
      assertArrayEquals(blob, file.binaryValue("blob").orElseThrow());
      assertNull(reader.next());
      assertEquals(1, reader.metrics().rowGroupsSkippedByBloomFilter());
    }
  }

  @OnEachDevice
  void aPathGetsTheFileWithItsOptions(Rig rig) throws IOException {
    Batch batch = orders(rig);
    Path path = directory.resolve("orders + more.parquet");
    WriteOptions options = WriteOptions.builder()
        .codec(Codec.zstd())
        .codec("id", Codec.cascaded())
        .uncompressed("city")
        .encoding(Encoding.DELTA_BINARY_PACKED)
        .encoding("weight", Encoding.BYTE_STREAM_SPLIT)
        .pageVersion(WriteOptions.PageVersion.V2)
        .rowGroupRows(400)
        .pageRows(150)
        .keyValue("k\0😀", "v")
        .build();
    try (ParquetWriter writer = rig.stream.write(Sink.of(path), batch.schema(), options)) {
      writer.write(batch);
      writer.write(batch);
      assertFalse(Files.exists(path));
      assertEquals(writer.commit(), Files.size(path));
    }
    ParquetFile file = rig.keep(ParquetFile.open(Source.of(path)));
    assertEquals(batch.schema(), file.schema());
    assertEquals(List.of(400L, 200L), file.rowGroups().stream().map(RowGroup::rows).collect(Collectors.toList()));
    assertEquals(List.of("v", "id"), List.of(file.keyValues().get("k\0😀"), file.keyValues().get("plinth.cascaded")));
    Batch read = rig.firstBatch(file);
    assertEquals(2 * 44_850, rig.reduce(read.column("id"), Reduction.sum()).asLong());
    assertEquals(44_850, rig.reduce(read.column("weight"), Reduction.sum()).asDouble());
  }

  @OnEachDevice
  void aStreamGetsTheSameBytesAsAPath(Rig rig) throws IOException {
    byte[] noise = new byte[600_000];
    new Random(1).nextBytes(noise);
    Column column = rig.column(DataType.Kind.INT64, OffHeap.allocate(noise.length).put(noise).flip());
    Batch batch = rig.keep(Batch.of(List.of("noise"), List.of(column)));
    WriteOptions raw = WriteOptions.builder().uncompressed().encoding(Encoding.PLAIN).build();
    var out = new ByteArrayOutputStream();
    Path path = directory.resolve("noise.parquet");
    for (Sink sink : List.of(Sink.of(out, "out"), Sink.of(path))) {
      try (ParquetWriter writer = rig.stream.write(sink, batch.schema(), raw)) {
        writer.write(batch);
        writer.commit();
      }
    }
    assertArrayEquals(Files.readAllBytes(path), out.toByteArray());
  }

  @OnEachDevice
  void closingWithoutACommitAborts(Rig rig) throws IOException {
    Batch batch = orders(rig);
    Path path = Files.writeString(directory.resolve("old.parquet"), "old");
    Spy spy = new Spy();
    for (Sink sink : List.of(Sink.of(path), spy)) {
      try (ParquetWriter writer = rig.stream.write(sink, batch.schema(), SMALL_GROUPS)) {
        writer.write(batch);
      }
    }
    assertEquals("old", Files.readString(path));
    assertEquals(List.of("close"), spy.ending());
  }

  @OnEachDevice
  void whatASinkThrowsIsTheCause(Rig rig) {
    Batch batch = orders(rig);
    long before = rig.liveBytes();
    for (String failing : List.of("write", "commit")) {
      var failure = new IOException("no room");
      ParquetWriter writer = rig.keep(rig.stream.write(throwingIn(failing, failure), batch.schema(), SMALL_GROUPS));
      var thrown = assertThrows(InputOutputException.class, () -> {
        writer.write(batch);
        writer.commit();
      });
      assertSame(failure, thrown.getCause());
      assertEquals(before, rig.liveBytes());
      Expect.fails(InputOutputException.class, "I/O error: spy: java.io.IOException: no room", writer::commit);
    }
  }

  @OnEachDevice
  void closeTwiceFreesOnceAWriterWhoseSinkThrows(Rig rig) {
    Batch batch = orders(rig);
    long before = rig.liveBytes();
    var failure = new IOException("stuck");
    Spy spy = throwingIn("close", failure);
    ParquetWriter writer = rig.stream.write(spy, batch.schema(), WriteOptions.defaults());
    writer.write(batch);
    assertSame(failure, assertThrows(InputOutputException.class, writer::close).getCause());
    assertEquals(before, rig.liveBytes());
    writer.close();
    assertEquals(List.of("close"), spy.ending());
    Expect.invalid("the writer is not open", () -> writer.write(batch));
  }

  @OnEachDevice
  void anotherThreadMayCancelWhileTheSinkIsBusy(Rig rig) {
    Batch batch = orders(rig);
    Thread caller = Thread.currentThread();
    List<ParquetWriter> writers = new ArrayList<>();
    Spy spy = new Spy() {
      @Override
      void on(String call) {
        assertSame(caller, Thread.currentThread());
        for (ParquetWriter writer : call.equals("write") ? writers : List.<ParquetWriter>of()) {
          Expect.invalid("a sink called its own writer", writer::commit);
          CompletableFuture.runAsync(writer::cancel).join();
        }
      }
    };
    try (ParquetWriter writer = rig.stream.write(spy, batch.schema(), SMALL_GROUPS)) {
      writers.add(writer);
      Expect.fails(CancelledException.class, "cancelled: spy: ", () -> writer.write(batch));
    }
  }

  @OnEachDevice
  void badOptionsAreRefusedAndTheSinkIsClosed(Rig rig) {
    Schema schema = rig.open("orders").schema();
    Spy spy = new Spy();
    WriteOptions unknown = WriteOptions.builder().uncompressed("cost").build();
    Expect.invalid("spy: there is no column \"cost\"", () -> rig.stream.write(spy, schema, unknown));
    Expect.invalid("cannot be -1", () -> rig.stream.write(spy, schema, WriteOptions.builder().pageRows(-1).build()));
    assertEquals(List.of("close", "close"), spy.calls);
  }
}
