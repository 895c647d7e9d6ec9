package dev.plinth;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

class SourceTest {
  @OnEachDevice
  void aSourceSharesItsRequestsAmongThreads(Rig rig) throws IOException {
    byte[] bytes = Fixtures.bytes("orders");
    Thread caller = Thread.currentThread();
    var store = new Store();
    store.reader = requests -> {
      assertSame(caller, Thread.currentThread());
      requests.parallelStream().forEach(
          each -> each.buffer().put(bytes, (int) each.offset(), each.buffer().remaining()));
    };
    BatchReader reader = store.readOn(rig);
    store.kept.clear();
    expectOrders(rig, reader);
    assertEquals(300, reader.metrics().rows());
    assertEquals(store.kept.stream().mapToLong(ByteBuffer::capacity).sum(), reader.metrics().bytesRead());
    store.kept.forEach(buffer -> assertEquals(rig.device.isGpu(), buffer.isDirect()));
  }

  @OnEachDevice
  void aSourceWrapsOneInHostMemory(Rig rig) throws IOException {
    byte[] bytes = Fixtures.bytes("orders");
    var store = new Store();
    store.reader = Source.of(rig.keep(HostBuffer.wrap(OffHeap.allocate(bytes.length).put(bytes).flip())), "")::read;
    expectOrders(rig, store.readOn(rig));
  }

  @OnEachDevice
  void whatASourceThrowsIsTheCause(Rig rig) {
    var store = new Store();
    BatchReader reader = store.readOn(rig);
    var checked = new IOException("the store is down \uD800");
    store.reader = requests -> {
      throw checked;
    };
    assertSame(checked, assertThrows(InputOutputException.class, () -> ParquetFile.open(store)).getCause());
    assertSame(checked, assertThrows(InputOutputException.class, reader::next).getCause());
    Expect.fails(InputOutputException.class, "store://orders: java.io.IOException: the store is down", reader::next);
    assertNull(assertThrows(InvalidArgumentException.class, () -> rig.stream.allocate(-1)).getCause());

    var error = new AssertionError();
    store.reader = requests -> {
      throw error;
    };
    assertSame(error, assertThrows(InputOutputException.class, reader::next).getCause());
    assertEquals(0, rig.liveBytes());
    store.reader = Store.FILE::read;
    expectOrders(rig, reader);
  }

  @OnEachDevice
  void aSourceThatBreaksItsContractFailsTheRead(Rig rig) {
    var store = new Store();
    BatchReader reader = store.readOn(rig);
    store.reader = requests -> requests.get(0).buffer().put((byte) 1).flip();
    Expect.fails(InputOutputException.class, "the source gave 0 of the", reader::next);
    store.reader = requests -> reader.next();
    Expect.fails(InputOutputException.class, "a source asked its own reader for a batch", reader::next);
  }

  @OnEachDevice
  void keptBuffersOutliveTheirDevice(Rig rig) throws InterruptedException {
    var store = new Store();
    try (Rig own = new Rig(rig.settings())) {
      expectOrders(own, store.readOn(own));
    }
    List<ByteBuffer> derived = new ArrayList<>();
    for (ByteBuffer buffer : store.kept) {
      derived.add(buffer.duplicate().clear().slice());
    }
    store.kept.clear();
    Expect.collectGarbage();
    derived.forEach(buffer -> assertEquals(7, buffer.put(0, (byte) 7).get(0)));
  }

  @OnEachDevice
  void keptBuffersDoNotUseUpPinnedMemory(Rig rig) {
    Rig limited = rig.keep(new Rig(rig.settings().pinnedLimit(128 << 10)));
    var store = new Store();
    for (int pass = 0; pass < 4; pass++) {
      expectOrders(limited, store.readOn(limited));
    }
    store.kept.forEach(buffer -> assertEquals(0, buffer.limit()));
  }

  @OnEachDevice
  void norDoThoseOfReadsThatFailed(Rig rig) {
    Rig limited = rig.keep(new Rig(rig.settings().pinnedLimit(128 << 10)));
    var store = new Store();
    BatchReader reader = store.readOn(limited);
    store.reader = requests -> {
      throw new IOException("the store is down");
    };
    for (int attempt = 0; attempt < 4; attempt++) {
      Expect.fails(InputOutputException.class, "the store is down", reader::next);
    }
    store.reader = Store.FILE::read;
    expectOrders(limited, reader);
  }

  @OnEachDevice
  void anotherThreadCancelsARead(Rig rig) {
    var store = new Store();
    BatchReader reader = store.readOn(rig);
    store.reader = requests -> {
      assertEquals(0, CompletableFuture.supplyAsync(reader::metrics).join().rows());
      CompletableFuture.runAsync(reader::cancel).join();
      Store.FILE.read(requests);
    };
    assertThrows(CancelledException.class, reader::next);
    assertThrows(CancelledException.class, reader::next);
    assertEquals(0, rig.liveBytes());
  }

  private static void expectOrders(Rig rig, BatchReader reader) {
    assertEquals(44_850, rig.reduce(rig.keep(reader.next()).column("id"), Reduction.sum()).asLong());
  }

  /** The orders, read in a way that a test can change. It keeps every buffer, as no source should. */
  private static final class Store implements Source {
    static final Source FILE = Source.of(Fixtures.path("orders"));

    interface Reader {
      void read(List<Request> requests) throws IOException;
    }

    final List<ByteBuffer> kept = new ArrayList<>();
    Reader reader = FILE::read;

    BatchReader readOn(Rig rig) {
      return rig.read(Scan.builder().add(rig.keep(ParquetFile.open(this)), Split.all()));
    }

    @Override
    public String name() {
      return "store://orders";
    }

    @Override
    public long length() throws IOException {
      return FILE.length();
    }

    @Override
    public void read(List<Request> requests) throws IOException {
      requests.forEach(request -> kept.add(request.buffer()));
      reader.read(requests);
    }
  }
}
