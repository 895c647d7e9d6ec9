package dev.plinth;

import static dev.plinth.Expr.col;
import static dev.plinth.Reduction.sum;
import static org.junit.jupiter.api.Assertions.assertAll;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.OutputStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.api.function.Executable;

/** A lost device stays lost, so the fault happens in a JVM of its own. On a real GPU it is a real fault. */
class DeviceLostTest {
  private static final String SUCCESS = "every call said that the device is lost";

  @Test
  @EnabledIfEnvironmentVariable(named = "PLINTH_TEST_CUDA", matches = "1")
  void everyCallSaysSoClosingWorksAndTheJvmExitsCleanly() throws Exception {
    assertEquals(List.of(SUCCESS), ChildJvm.run(List.of(), Victim.class, List.of(), Duration.ofMinutes(3)));
  }

  /** Loses its GPU while some threads are reading. */
  static final class Victim {
    private static final int READERS = 4;

    /** Still open when the JVM exits. */
    private static Rig abandoned;

    public static void main(String[] arguments) throws Exception {
      StagedFaults faults = StagedFaults.get();
      abandoned = new Rig(Device.builder().choice("cuda"));
      abandoned.firstBatch(abandoned.open("orders"));
      long handles = Native.get().openHandles();

      try (Rig rig = new Rig(Device.builder().choice("cuda"))) {
        List<Executable> calls = calls(rig);
        List<FutureTask<?>> readers = startReaders(rig);
        faults.loseDevice();
        for (FutureTask<?> reader : readers) {
          reader.get();
        }
        assertAll(calls.stream().map(call -> () -> isLost(call)));
      }
      assertEquals(handles, Native.get().openHandles());

      try (Rig fallback = new Rig(Device.builder())) {
        Expect.contains(fallback.device.fallbackReason().orElseThrow(), "lost");
        assertEquals(
            44_850, fallback.reduce(fallback.firstBatch(fallback.open("orders")).column("id"), sum()).asLong());
      }
      System.out.println(SUCCESS);
    }

    private static void isLost(Executable call) {
      Expect.fails(DeviceLostException.class, "device lost: ", call);
    }

    /** Threads that go on until the device is lost. Each has read once when this returns. */
    private static List<FutureTask<?>> startReaders(Rig rig) throws InterruptedException {
      Scan scan = Scan.builder().add(rig.open("orders"), Split.all()).columns("id", "city").build();
      var started = new CountDownLatch(READERS);
      List<FutureTask<?>> readers = new ArrayList<>();
      while (readers.size() < READERS) {
        var reader = new FutureTask<>(() -> isLost(() -> readForever(rig.device, scan, started)), null);
        readers.add(reader);
        new Thread(reader).start();
      }
      started.await();
      return readers;
    }

    private static void readForever(Device device, Scan scan, CountDownLatch started) {
      while (true) {
        try (DeviceStream stream = device.newStream(); BatchReader reader = stream.read(scan);
            Batch batch = reader.next()) {
          assertEquals(44_850, stream.reduce(batch.column("id"), sum()).get(0).asLong());
        } finally {
          started.countDown();
        }
      }
    }

    /** A call of each kind, on objects that are made now. */
    private static List<Executable> calls(Rig rig) {
      DeviceStream stream = rig.stream;
      BatchReader reader = rig.read(Scan.builder().add(rig.open("orders"), Split.all()).columns("id", "paid"));
      Batch batch = rig.keep(reader.next());
      Column ids = batch.column("id");
      DeviceBuffer buffer = rig.keep(stream.allocate(8));
      HostBuffer host = rig.keep(rig.device.allocateHost(8));
      Chunks plain = rig.keep(stream.chunks(List.of(rig.upload(OffHeap.allocate(100)))));
      Chunks room = rig.keep(stream.allocateChunks(200));
      Pending<ChunkResults> queued = rig.keep(stream.compress(Codec.lz4(), plain, room));
      Groups groups = rig.keep(stream.groupBy(GroupBy.builder().countRows("rows").build(), batch.schema()));
      Histogram histogram = rig.keep(Histogram.of(stream, ids.type(), Bins.even(4, 0, 300)));
      Sink nowhere = Sink.of(OutputStream.nullOutputStream(), "nowhere");
      ParquetWriter writer = rig.keep(stream.write(nowhere, batch.schema(), WriteOptions.defaults()));
      writer.write(batch);

      List<Executable> calls =
          new ArrayList<>(List.of(rig.settings()::open, rig.device::newStream, stream::synchronize));
      calls.addAll(List.of(reader::next, queued::await, groups::result, writer::commit));
      calls.add(() -> rig.device.allocateHost(8));
      calls.add(() -> stream.allocate(0));
      calls.add(() -> stream.copy(host, buffer));
      calls.add(() -> stream.copy(buffer, host));
      calls.add(() -> stream.reduce(ids, Reduction.count()));
      calls.add(() -> stream.inclusiveScan(ids, sum()));
      calls.add(() -> stream.evaluate(batch, col("id")));
      calls.add(() -> stream.filter(batch, batch.column("paid")));
      calls.add(() -> stream.gather(ids, ids));
      calls.add(() -> stream.decompress(Codec.zstd(), room, plain));
      calls.add(() -> groups.add(batch));
      calls.add(() -> histogram.add(stream, ids));
      calls.add(() -> histogram.counts(stream));
      calls.add(() -> writer.write(batch));
      return calls;
    }
  }
}
