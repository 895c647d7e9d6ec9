package dev.plinth;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.apache.arrow.c.ArrowArray;
import org.apache.arrow.c.ArrowArrayStream;
import org.apache.arrow.c.ArrowSchema;
import org.apache.arrow.c.Data;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.junit.jupiter.api.AfterEach;

/** With Arrow Java on the other side. Closing its allocator checks that every array was released. */
class ArrowTest {
  private static final String NESTED = "[[1,2], null, [3]] "
      + "[{\"x\":7,\"at\":1704585600000000}, {\"x\":8,\"at\":1704672000000000}, {\"x\":9,\"at\":1704758400000000}] "
      + "[[{\"key\":\"a\",\"value\":1}], [], null]";

  private final BufferAllocator allocator = new RootAllocator();

  @AfterEach
  void closeAllocator() {
    allocator.close();
  }

  @OnEachDevice
  void aStreamOutlivesItsReader(Rig rig) throws IOException {
    List<Object> ids = new ArrayList<>();
    BatchReader reader = rig.read(Scan.builder().add(rig.open("orders"), Split.all()).batchBytes(4000));
    try (ArrowReader batches = stream(reader)) {
      reader.close();
      VectorSchemaRoot root = batches.getVectorSchemaRoot();
      while (batches.loadNextBatch()) {
        for (int row = 0; row < root.getRowCount(); row++) {
          long id = (Long) root.getVector("id").getObject(row);
          assertEquals(BigDecimal.valueOf((id - 100) * 25, 2), root.getVector("price").getObject(row));
          assertEquals(id % 4 == 1, "Zürich".equals(String.valueOf(root.getVector("city").getObject(row))));
          ids.add(id);
        }
      }
    }
    assertEquals(LongStream.range(0, 300).boxed().collect(Collectors.toList()), ids);
  }

  @OnEachDevice
  void aStreamReportsItsReadersFailure(Rig rig) throws IOException {
    BatchReader reader = rig.read(Scan.builder().add(rig.open("orders"), Split.all()));
    try (ArrowReader batches = stream(reader)) {
      reader.cancel();
      Expect.contains(assertThrows(IOException.class, batches::loadNextBatch).getMessage(), "cancelled");
    }
  }

  @OnEachDevice
  void narrowDecimalsAreRightByDefault(Rig rig) {
    Column small = rig.column(DataType.decimal(9, 2), OffHeap.ints(-2500, 1));
    Column medium = rig.column(DataType.decimal(18, 2), OffHeap.longs(-2500, 1));
    try (VectorSchemaRoot root = toArrow(rig, rig.keep(Batch.of(List.of("a", "b"), List.of(small, medium))))) {
      assertEquals("[-25.00, 0.01] [-25.00, 0.01]", text(root));
    }
  }

  @OnEachDevice
  void nestedColumnsGoOutAndComeBack(Rig rig) {
    try (VectorSchemaRoot root = toArrow(rig, nestedOn(rig))) {
      assertEquals(NESTED, text(root));
    }
  }

  @OnEachDevice
  void nestedColumnsShowTheirOffsetsAndChildren(Rig rig) {
    Batch batch = nestedOn(rig);
    Column scores = rig.keep(batch.column("scores").slice(2, 1));
    int start = rig.download(scores.offsets().orElseThrow()).getInt((int) scores.offset() * scores.offsetWidth());
    assertEquals(3, rig.valuesOf(rig.keep(scores.child(0).slice(start, 1))).getInt());
    assertEquals(24, rig.reduce(batch.column("place").child(0), Reduction.sum()).asLong());
    assertEquals("a", rig.reduce(batch.column("tags").child(0).child(0), Reduction.min()).asString());
  }

  @OnEachDevice
  void aDeviceArraySharesItsMemory(Rig rig) {
    Batch batch = rig.firstBatch(rig.open("orders"));
    ByteBuffer array = OffHeap.allocate(128);
    try (ArrowSchema schema = ArrowSchema.allocateNew(allocator); HostBuffer struct = HostBuffer.wrap(array)) {
      ExportOptions asTheyAre = ExportOptions.builder().wideDecimals(false).build();
      rig.stream.exportArrowDevice(batch, asTheyAre, schema.memoryAddress(), struct.address());
      long address = batch.column("id").values().orElseThrow().address();
      long bytes = batch.bytes();
      batch.close();
      assertTrue(bytes > 300 * Long.BYTES && rig.liveBytes() >= bytes);
      Column records = rig.keep(rig.stream.importArrowDevice(schema.memoryAddress(), struct.address()));
      assertEquals(44_850, rig.reduce(records.child(0), Reduction.sum()).asLong());
      assertEquals(rig.device.isGpu(), address == records.child(0).values().orElseThrow().address());
      Expect.invalid("already released", () -> rig.stream.importArrowDevice(schema.memoryAddress(), struct.address()));
      schema.release();
    }
  }

  @OnEachDevice
  void aNullAddressIsRefused(Rig rig) {
    BatchReader reader = rig.read(Scan.builder().add(rig.open("no_rows"), Split.all()));
    Expect.invalid("an Arrow stream cannot lie at 0x0", () -> reader.exportArrowDevice(ExportOptions.defaults(), 0));
    Expect.invalid("an Arrow schema cannot lie at 0x0", () -> rig.stream.importArrow(0, 0));
    assertNull(reader.next());
  }

  /** The nested fixture, read on the CPU and brought to the rig's device through Arrow Java. */
  private Batch nestedOn(Rig rig) {
    try (Rig cpu = new Rig(Device.builder().choice("cpu"));
        VectorSchemaRoot root = toArrow(cpu, cpu.firstBatch(cpu.open("nested")));
        ArrowSchema schema = ArrowSchema.allocateNew(allocator); ArrowArray array = ArrowArray.allocateNew(allocator)) {
      Data.exportVectorSchemaRoot(allocator, root, null, array, schema);
      Column records = rig.keep(rig.stream.importArrow(schema.memoryAddress(), array.memoryAddress()));
      schema.release();
      return rig.keep(Batch.fromStruct(records));
    }
  }

  private VectorSchemaRoot toArrow(Rig rig, Batch batch) {
    try (ArrowSchema schema = ArrowSchema.allocateNew(allocator);
        ArrowArray array = ArrowArray.allocateNew(allocator)) {
      rig.stream.exportArrow(batch, ExportOptions.defaults(), schema.memoryAddress(), array.memoryAddress());
      return Data.importVectorSchemaRoot(allocator, array, schema, null);
    }
  }

  private ArrowReader stream(BatchReader reader) {
    try (ArrowArrayStream stream = ArrowArrayStream.allocateNew(allocator)) {
      reader.exportArrow(ExportOptions.defaults(), stream.memoryAddress());
      return Data.importArrayStream(allocator, stream);
    }
  }

  private static String text(VectorSchemaRoot root) {
    return root.getFieldVectors().stream().map(Object::toString).collect(Collectors.joining(" "));
  }
}
