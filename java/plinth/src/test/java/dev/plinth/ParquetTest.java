package dev.plinth;

import static java.util.stream.Collectors.toList;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.plinth.DataType.Kind;
import java.io.IOException;
import java.net.URI;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ParquetTest {
  @TempDir Path directory;

  @Test
  void theFooterIsDescribed() {
    try (ParquetFile file = ParquetFile.open(Source.of(Fixtures.path("orders")))) {
      assertEquals(300, file.rows());
      assertEquals(List.of(100L, 100L, 100L), file.rowGroups().stream().map(RowGroup::rows).collect(toList()));
      RowGroup first = file.rowGroups().get(0);
      assertEquals(first.start() + first.compressedBytes(), file.rowGroups().get(1).start());
      assertEquals(Map.of("origin", "plinth"), file.keyValues());
      assertEquals("[id: int64 not null, price: decimal(9, 2)]", file.schema().fields().subList(0, 2).toString());
    }
  }

  @Test
  void aLeafHasAPathAndTwoTypes() {
    try (ParquetFile file = ParquetFile.open(Source.of(Fixtures.path("nested")))) {
      assertEquals(Fixtures.path("nested").toAbsolutePath().toString(), file.name());
      Leaf at = file.leaves().get(2);
      assertEquals(List.of("place", "at"), at.path());
      assertEquals(Leaf.PhysicalType.INT64, at.physicalType());
      assertTrue(at.type().isUtc());
    }
  }

  @Test
  void statisticsHaveTheirColumnsTypes() {
    try (ParquetFile file = ParquetFile.open(Source.of(Fixtures.path("orders")))) {
      ColumnChunk price = file.columnChunk(0, 1);
      assertEquals("SNAPPY -25.00 -0.25", price.codec() + " " + price.min() + " " + price.max());
      assertTrue(price.isMinExact() && price.compressedBytes() > 0 && price.nanCount().isEmpty());
      ColumnChunk city = file.columnChunk(2, 4);
      assertEquals(List.of(100L, 25L), List.of(city.values(), city.nullCount().orElseThrow()));
      assertEquals("Zürich", city.max().asString());
      assertThrows(InvalidArgumentException.class, () -> file.columnChunk(3, 0));
      assertThrows(InvalidArgumentException.class, () -> file.columnChunk(0, -1));
    }
  }

  @OnEachDevice
  void aConditionFiltersOrOnlyPrunes(Rig rig) {
    ParquetFile file = rig.keep(ParquetFile.open(Source.of(Fixtures.path("orders"))));
    Expr condition = Expr.parse("id >= 290 and city = 'Oslo'");
    Scan filtered = Scan.builder().add(file, Split.all()).columns("price").filter(condition).build();
    BatchReader reader = rig.keep(rig.stream.read(filtered));
    assertEquals(2, rig.keep(reader.next()).rows());
    assertEquals(2, reader.metrics().rowGroupsSkippedByStatistics());
    assertEquals(98, reader.metrics().rowsFilteredOut());

    Scan pruned = Scan.builder().add(file, Split.all()).prune(condition).build();
    assertEquals(100, rig.keep(rig.keep(rig.stream.read(pruned)).next()).rows());
  }

  @Test
  void typesAreTrees() {
    try (ParquetFile file = ParquetFile.open(Source.of(Fixtures.path("nested")))) {
      List<DataType> types = file.schema().fields().stream().map(Field::type).collect(toList());
      assertEquals(List.of(Kind.LIST, Kind.STRUCT, Kind.MAP), types.stream().map(DataType::kind).collect(toList()));
      assertEquals(DataType.of(Kind.INT32), types.get(0).children().get(0).type());
      assertEquals(DataType.timestamp(DataType.Unit.MICROSECOND, true), types.get(1).children().get(1).type());
      assertEquals("[key: string not null, value: int8]", types.get(2).children().get(0).type().children().toString());
    }
  }

  @OnEachDevice
  void everySourceGivesTheSameRows(Rig rig) throws IOException {
    ByteBuffer bytes = OffHeap.of(Fixtures.bytes("orders")).asReadOnlyBuffer();
    Source host = Source.of(rig.keep(HostBuffer.wrap(bytes)), "in memory");
    for (Source source : List.of(Source.of(Fixtures.path("orders")), host, Source.of(rig.upload(bytes), "uploaded"))) {
      Batch batch = rig.firstBatch(rig.keep(ParquetFile.open(source)));
      assertEquals("3712.50", rig.reduce(batch.column("price"), Reduction.sum()).toString());
      assertEquals(270, rig.reduce(batch.column("quantity"), Reduction.count()).asLong());
      assertEquals("Zürich", rig.reduce(batch.column("city"), Reduction.max()).asString());
    }
  }

  @OnEachDevice
  void splitsChooseRowsInTheOrderAdded(Rig rig) {
    ParquetFile file = rig.open("orders");
    RowGroup middle = file.rowGroups().get(1);
    Scan.Builder scan = Scan.builder()
        .add(file, Split.rows(298, Long.MAX_VALUE))
        .add(file, Split.rowGroups(2, 0))
        .add(file, Split.bytes(middle.start(), middle.compressedBytes()));
    assertEquals(ranges(298, 300, 200, 300, 0, 100, 100, 200), ids(rig, rig.read(scan)));
  }

  @OnEachDevice
  void smallBatchesHoldTheChosenColumns(Rig rig) {
    Scan.Builder scan = Scan.builder().add(rig.open("orders"), Split.all()).columns("day", "id").batchBytes(500);
    Batch first = rig.keep(rig.read(scan).next());
    assertTrue(first.rows() < 100, first::toString);
    assertEquals("[day: date, id: int64 not null]", first.schema().toString());
    Expect.invalid("no column \"city\"", () -> first.column("city"));
    Expect.invalid("no column 2", () -> first.column(2));
    assertEquals(ranges(0, 300), ids(rig, rig.read(scan)));
  }

  @OnEachDevice
  void aFileWithNoRowsHasNoBatch(Rig rig) {
    BatchReader reader = rig.read(Scan.builder().add(rig.open("no_rows"), Split.all()));
    assertEquals(rig.open("orders").schema(), reader.schema());
    assertNull(reader.next());
  }

  @OnEachDevice
  void aReaderOutlivesItsFileButAScanDoesNot(Rig rig) {
    ParquetFile file = rig.open("orders");
    Scan scan = Scan.builder().add(file, Split.all()).build();
    BatchReader reader = rig.keep(rig.stream.read(scan));
    file.close();
    assertEquals(ranges(0, 300), ids(rig, reader));
    Expect.invalid("file is not open", () -> rig.stream.read(scan));
  }

  @Test
  void badScansAreRefusedWhenBuilt() {
    try (ParquetFile file = ParquetFile.open(Source.of(Fixtures.path("orders")))) {
      Expect.invalid("needs a file", Scan.builder()::build);
      Expect.invalid("no column \"😀\"", Scan.builder().add(file, Split.all()).columns("😀")::build);
      Expect.invalid("no row group 3", Scan.builder().add(file, Split.rowGroups(3))::build);
      Expect.invalid("start cannot be -1", Scan.builder().add(file, Split.rows(-1, 1))::build);
    }
  }

  @OnEachDevice
  void anyTextCrossesUnchanged(Rig rig) {
    ParquetFile file = rig.open("odd_names");
    assertEquals(Map.of("k\0😀", "v\0é"), file.keyValues());
    Batch batch = rig.keep(rig.read(Scan.builder().add(file, Split.all()).columns("a\0b", "😀", "größe", "a")).next());
    assertEquals(OffHeap.longs(3), rig.valuesOf(batch.column("a\0b")));
    assertEquals(OffHeap.longs(2), rig.valuesOf(batch.column("😀")));
    assertEquals(OffHeap.longs(1), rig.valuesOf(batch.column("größe")));
    assertEquals("\0😀", rig.reduce(batch.column("a"), Reduction.min()).asString());
  }

  @Test
  void anyPathCrossesUnchanged() throws IOException {
    // A URI can spell a name whatever the locale: here "é+😀 %", and a byte that is not UTF-8.
    Path path = Path.of(URI.create(directory.toUri() + "%C3%A9+%F0%9F%98%80%20%25%FF"));
    Expect.fails(InputOutputException.class, "é+😀 %", () -> ParquetFile.open(Source.of(path)));
    try (ParquetFile file = ParquetFile.open(Source.of(Files.copy(Fixtures.path("orders"), path)))) {
      assertEquals(300, file.rows());
    }
  }

  private static List<Long> ids(Rig rig, BatchReader reader) {
    List<Long> ids = new ArrayList<>();
    for (Batch next; (next = reader.next()) != null; ) {
      for (ByteBuffer values = rig.valuesOf(rig.keep(next).column("id")); values.hasRemaining(); ) {
        ids.add(values.getLong());
      }
    }
    return ids;
  }

  /** The numbers between each pair of bounds. */
  private static List<Long> ranges(long... bounds) {
    List<Long> numbers = new ArrayList<>();
    for (int pair = 0; pair < bounds.length; pair += 2) {
      LongStream.range(bounds[pair], bounds[pair + 1]).forEach(numbers::add);
    }
    return numbers;
  }
}
