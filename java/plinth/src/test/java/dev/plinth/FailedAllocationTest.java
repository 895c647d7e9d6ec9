package dev.plinth;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.io.TempDir;

class FailedAllocationTest {
  @TempDir Path directory;

  /** It reads the hard case's own file where PLINTH_TEST_CASES names its folder, and otherwise one like it. */
  @OnEachDevice
  void failureLeaksNothing(Rig usual) throws Exception {
    assumeTrue(usual.isSimulated(), "only the simulator can fail a chosen allocation");
    // Each buffer is then an allocation of the driver's.
    Rig rig = usual.keep(new Rig(usual.settings().checking(true)));
    String cases = System.getenv("PLINTH_TEST_CASES");
    Path path = cases == null ? writeLists() : Path.of(cases, "list_row_spans_pages_v1.parquet");
    Scan scan = Scan.builder().add(rig.keep(ParquetFile.open(Source.of(path))), Split.all()).build();
    String wanted = summary(rig.keep(new Rig(Device.builder().choice("cpu"))), scan);
    // Once the pinned pool has its blocks, the allocations that are counted are the device's.
    assertEquals(wanted, summary(rig, scan));

    int allocation = 1;
    for (; throwsWhenFailing(allocation, rig, scan); allocation++) {
      assertEquals(0, rig.liveBytes(), "after allocation " + allocation);
      assertEquals(wanted, summary(rig, scan));
    }
    assertTrue(allocation > 10);
  }

  @OnEachDevice
  void waitingForAJobMayBeTriedAgain(Rig rig) {
    assumeTrue(rig.device.isGpu(), "the CPU needs no pinned memory");
    long limit = 64 << 10;
    Rig limited = rig.keep(new Rig(rig.settings().pinnedLimit(limit)));
    Chunks plain = limited.keep(limited.stream.chunks(List.of(limited.upload(OffHeap.bytes(7)))));
    Chunks room = limited.keep(limited.stream.allocateChunks(100));
    Pending<ChunkResults> job = limited.keep(limited.stream.compress(Codec.snappy(), plain, room));
    HostBuffer hog = limited.device.allocateHost(limit);
    assertThrows(OutOfMemoryException.class, job::await);
    hog.close();
    assertEquals(3, job.await().check().size(0));
  }

  /** Reads with one allocation made to fail. Only a read that makes fewer than that may succeed. */
  private static boolean throwsWhenFailing(int allocation, Rig rig, Scan scan) throws Exception {
    StagedFaults faults = StagedFaults.get();
    boolean threw = false;
    long failures;
    faults.failAllocations(allocation, 1);
    try (BatchReader reader = rig.stream.read(scan)) {
      reader.next().close();
    } catch (OutOfMemoryException expected) {
      threw = true;
    } finally {
      failures = faults.failAllocations(0, 0);
    }
    assertEquals(threw ? 1 : 0, failures, "allocation " + allocation);
    return threw;
  }

  private static String summary(Rig rig, Scan scan) {
    try (BatchReader reader = rig.stream.read(scan); Batch batch = reader.next();
        Column sums = rig.stream.reduceLists(batch.column("v"), Reduction.sum())) {
      return batch.rows() + " rows, " + rig.reduce(batch.column("id"), Reduction.sum()) + ", "
          + rig.stream.reduce(sums, Reduction.count(), Reduction.sum(), Reduction.maxPosition());
    }
  }

  /** Lists of three elements in several pages, except that row 200 has 4,000. */
  private Path writeLists() {
    Path path = directory.resolve("lists.parquet");
    int rows = 801;
    int[] offsets = IntStream.rangeClosed(0, rows).map(row -> 3 * row + (row > 200 ? 3997 : 0)).toArray();
    try (Rig cpu = new Rig(Device.builder().choice("cpu"))) {
      Column lists = Column.lists(rows, cpu.upload(OffHeap.ints(offsets)), 4, countTo(cpu, offsets[rows]), null);
      Batch batch = cpu.keep(Batch.of(List.of("id", "v"), List.of(countTo(cpu, rows), cpu.keep(lists))));
      WriteOptions options = WriteOptions.builder().pageRows(200).build();
      ParquetWriter writer = cpu.keep(cpu.stream.write(Sink.of(path), batch.schema(), options));
      writer.write(batch);
      writer.commit();
    }
    return path;
  }

  private static Column countTo(Rig rig, int end) {
    return rig.column(DataType.Kind.INT32, OffHeap.ints(IntStream.range(0, end).toArray()));
  }
}
