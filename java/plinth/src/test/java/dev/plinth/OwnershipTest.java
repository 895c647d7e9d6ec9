package dev.plinth;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executors;
import java.util.concurrent.FutureTask;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class OwnershipTest {
  private final Logger logger = Logger.getLogger("dev.plinth");
  private final BlockingQueue<LogRecord> reports = new LinkedBlockingQueue<>();

  @BeforeEach
  void captureReports() {
    logger.setFilter(report -> !reports.add(report));
  }

  @AfterEach
  void stopCapturing() {
    logger.setFilter(null);
  }

  @OnEachDevice
  void closeTwiceFreesOnceAndLaterUseThrows(Rig rig) {
    DeviceBuffer closed = rig.stream.allocate(64);
    closed.close();
    DeviceBuffer successor = rig.keep(rig.stream.allocate(64));
    closed.close();
    assertEquals(64, rig.liveBytes());
    Expect.invalid("device buffer is not open", () -> rig.stream.copy(closed, successor));
  }

  @OnEachDevice
  void whatIsBorrowedLivesAsLongAsItsLender(Rig rig) {
    Batch batch = rig.firstBatch(rig.open("orders"));
    Column borrowed = batch.column("id");
    DeviceBuffer values = borrowed.values().get();
    borrowed.close();
    Column retained = rig.keep(borrowed.retain());

    batch.close();
    Expect.invalid("column is not open", () -> rig.reduce(borrowed, Reduction.max()));
    Expect.invalid("device buffer is not open", values::retain);
    Expect.invalid("batch is not open", () -> batch.column("id"));
    assertEquals(299, rig.reduce(retained, Reduction.max()).asLong());
  }

  @OnEachDevice
  void aLeakIsFreedAndReported(Rig rig) {
    rig.stream.allocate(64);
    Expect.onceCollected(() -> !reports.isEmpty());
    Expect.contains(reports.remove().getMessage(), "DeviceBuffer was never closed");
    assertEquals(0, rig.liveBytes());
  }

  @OnEachDevice
  void aBorrowedColumnKeepsItsLeakedBatch(Rig rig) throws InterruptedException {
    Column borrowed = rig.read(Scan.builder().add(rig.open("orders"), Split.all())).next().column("id");
    Expect.collectGarbage();
    assertEquals(299, rig.reduce(borrowed, Reduction.max()).asLong());
    borrowed = null;
    Expect.onceCollected(() -> !reports.isEmpty());
    Expect.contains(reports.remove().getMessage(), "Batch was never closed");
  }

  @Test
  void aReleaseThatThrowsIsReported() {
    var failure = new IllegalStateException();
    Runnable release = () -> {
      throw failure;
    };
    HostBuffer.wrap(0, 0, release).close();
    assertSame(failure, reports.remove().getThrown());
  }

  @OnEachDevice
  void anyThreadMayUseAndCloseAColumn(Rig rig) throws Exception {
    boolean hasTwo = rig.device.isGpu() && Device.list().stream().anyMatch(each -> each.choice().equals("cuda:1"));
    Rig chosen = rig.keep(new Rig(hasTwo ? Device.builder().choice("cuda:1") : rig.settings()));
    assertEquals(hasTwo ? "cuda:1" : rig.device.choice(), chosen.device.choice());
    DeviceBuffer values = chosen.upload(OffHeap.ints(1, 2, 3));
    Column column = Column.of(DataType.of(DataType.Kind.INT32), 3, values);
    values.close();
    assertEquals(12, chosen.liveBytes());

    assertEquals(6, onNewThread(() -> chosen.reduce(column, Reduction.sum())).get().asLong());
    onNewThread(Executors.callable(column::close)).get();
    assertEquals(0, chosen.liveBytes());
  }

  @OnEachDevice
  void closingDuringACallOnAnotherThreadIsSafe(Rig rig) throws Exception {
    DeviceBuffer values = rig.upload(OffHeap.allocate(1 << 16).putInt(0, 7));
    Column column = Column.of(DataType.of(DataType.Kind.INT32), 1 << 14, values);
    values.close();
    var started = new CountDownLatch(1);
    var user = onNewThread(() -> assertThrows(InvalidArgumentException.class, () -> {
      while (true) {
        started.countDown();
        assertEquals(7, rig.reduce(column, Reduction.sum()).asLong());
      }
    }));
    started.await();
    column.close();
    Expect.contains(user.get().getMessage(), "column is not open");
  }

  private static <T> FutureTask<T> onNewThread(Callable<T> work) {
    var task = new FutureTask<>(work);
    new Thread(task).start();
    return task;
  }
}
