package dev.plinth;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.BitSet;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** A file whose values follow from the row's number, so that any thread can check any batch of it. */
final class StressTable {
  private static final int NAME_BYTES = 8;

  final int rows;
  final Path path;

  /** Writes it in four row groups, with a codec for each column. */
  StressTable(int rows, Path path) {
    this.rows = rows;
    this.path = path;
    WriteOptions options = WriteOptions.builder()
                               .codec(Codec.snappy())
                               .codec("amount", Codec.zstd())
                               .codec("name", Codec.gzip())
                               .rowGroupRows(rows / 4)
                               .pageRows(rows / 16)
                               .build();
    try (Rig cpu = new Rig(Device.builder().choice("cpu"))) {
      List<Column> columns = List.of(ids(cpu), amounts(cpu), names(cpu), pairs(cpu));
      Batch batch = cpu.keep(Batch.of(List.of("id", "amount", "name", "pair"), columns));
      ParquetWriter writer = cpu.keep(cpu.stream.write(Sink.of(path), batch.schema(), options));
      writer.write(batch);
      writer.commit();
    }
  }

  /** Reduces every column of a batch of consecutive rows, checks the results, and gives its first row's number. */
  long check(DeviceStream stream, Batch batch) {
    List<Scalar> ids = stream.reduce(batch.column("id"), Reduction.min(), Reduction.max(), Reduction.sum());
    long first = ids.get(0).asLong();
    long end = first + batch.rows();
    long idSum = (first + end - 1) * batch.rows() / 2;
    assertEquals(List.of(end - 1, idSum), List.of(ids.get(1).asLong(), ids.get(2).asLong()));

    List<Scalar> amounts = stream.reduce(batch.column("amount"), Reduction.count(), Reduction.sum());
    var wanted =
        LongStream.range(first, end).filter(StressTable::hasAmount).map(StressTable::amount).summaryStatistics();
    assertEquals(wanted.getCount(), amounts.get(0).asLong());
    assertEquals(wanted.getSum(), amounts.get(1).isNull() ? 0 : amounts.get(1).asLong());

    List<Scalar> names = stream.reduce(batch.column("name"), Reduction.min(), Reduction.max());
    assertEquals(List.of(name(first), name(end - 1)), List.of(names.get(0).asString(), names.get(1).asString()));

    try (Column sums = stream.reduceLists(batch.column("pair"), Reduction.sum())) {
      assertEquals(4 * idSum + batch.rows(), stream.reduce(sums, Reduction.sum()).get(0).asLong());
    }
    return first;
  }

  private static boolean hasAmount(long row) {
    return row % 7 != 3;
  }

  private static long amount(long row) {
    return row * 7919 % 1000;
  }

  /** Names sort as their rows do. */
  private static String name(long row) {
    return Long.toString(10_000_000 + row);
  }

  private Column ids(Rig rig) {
    return rig.column(DataType.Kind.INT64, OffHeap.longs(LongStream.range(0, rows).toArray()));
  }

  private Column amounts(Rig rig) {
    var present = new BitSet();
    IntStream.range(0, rows).filter(StressTable::hasAmount).forEach(present::set);
    DeviceBuffer validity = rig.upload(OffHeap.allocate(rows / 8 + 1).put(present.toByteArray()).clear());
    DeviceBuffer values = rig.upload(OffHeap.longs(LongStream.range(0, rows).map(StressTable::amount).toArray()));
    return rig.keep(Column.of(DataType.of(DataType.Kind.INT64), rows, values, validity));
  }

  private Column names(Rig rig) {
    ByteBuffer text = OffHeap.allocate(rows * NAME_BYTES);
    IntStream.range(0, rows).forEach(row -> text.put(name(row).getBytes(US_ASCII)));
    DataType type = DataType.of(DataType.Kind.STRING);
    return rig.keep(Column.strings(type, rows, offsets(rig, NAME_BYTES), 4, rig.upload(text.flip()), null));
  }

  /** Row n holds 2n and 2n + 1. */
  private Column pairs(Rig rig) {
    Column elements = rig.column(DataType.Kind.INT32, OffHeap.ints(IntStream.range(0, 2 * rows).toArray()));
    return rig.keep(Column.lists(rows, offsets(rig, 2), 4, elements, null));
  }

  private DeviceBuffer offsets(Rig rig, int step) {
    return rig.upload(OffHeap.ints(IntStream.rangeClosed(0, rows).map(row -> row * step).toArray()));
  }
}
