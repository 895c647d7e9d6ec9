package dev.plinth;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.nio.ByteBuffer;
import java.nio.IntBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class BufferTest {
  @OnEachDevice
  void arraysGoToTheDeviceAndBack(Rig rig) {
    DeviceBuffer buffer = rig.keep(rig.stream.bufferFrom(new byte[] {1, -2, 3}));
    assertArrayEquals(new byte[] {-2, 3}, rig.stream.toByteArray(rig.keep(buffer.slice(1, 2))));
    assertArrayEquals(new byte[0], rig.stream.toByteArray(rig.keep(rig.stream.bufferFrom(new byte[0]))));
  }

  @OnEachDevice
  void slicesAreCopiedInEveryDirection(Rig rig) {
    HostBuffer host = rig.keep(rig.device.allocateHost(6));
    host.asByteBuffer().put(OffHeap.bytes(1, 2, 3, 4, 5, 6));
    DeviceBuffer first = rig.keep(rig.stream.allocate(4));
    DeviceBuffer second = rig.keep(rig.stream.allocate(2));

    rig.stream.copy(rig.keep(host.slice(2, 4)), first);
    rig.stream.copy(rig.keep(first.slice(1, 2)), second);
    rig.stream.copy(second, rig.keep(host.slice(0, 2)));

    assertEquals(OffHeap.bytes(4, 5, 3, 4, 5, 6), host.asByteBuffer());
    assertEquals(rig.device.isGpu(), host.isPinned());
  }

  @OnEachDevice
  void emptyBuffersWork(Rig rig) {
    assertEquals(0, rig.download(rig.upload(OffHeap.bytes())).remaining());
    assertEquals(0, rig.keep(rig.device.allocateHost(0)).asByteBuffer().remaining());
  }

  @OnEachDevice
  void badSlicesAndCopiesAreRefused(Rig rig) {
    DeviceBuffer buffer = rig.upload(OffHeap.bytes(1, 2, 3));
    Expect.invalid("not inside", () -> buffer.slice(2, 2));
    Expect.invalid("not inside", () -> buffer.slice(1L << 32, 1));
    Expect.invalid("not inside", () -> buffer.slice(Long.MAX_VALUE, Long.MAX_VALUE));
    Expect.invalid("offset cannot be -1", () -> buffer.slice(-1, 1));
    Expect.invalid("3 bytes cannot be copied", () -> rig.stream.copy(buffer, rig.keep(rig.device.allocateHost(2))));
    Expect.invalid("overlap", () -> rig.stream.copy(buffer, buffer));
  }

  @OnEachDevice
  void aDirectBufferIsWrappedFromPositionToLimit(Rig rig) {
    ByteBuffer bytes = OffHeap.bytes(1, 2, 3, 4).position(1).limit(3);
    assertEquals(OffHeap.bytes(2, 3), rig.download(rig.upload(bytes)));
    Expect.invalid("on the heap", () -> HostBuffer.wrap(ByteBuffer.allocate(1)));
  }

  @OnEachDevice
  void readOnlyMemoryIsNeverWritten(Rig rig) {
    ByteBuffer bytes = OffHeap.bytes(1, 2).asReadOnlyBuffer();
    DeviceBuffer buffer = rig.upload(bytes);
    HostBuffer wrapped = rig.keep(HostBuffer.wrap(bytes));
    HostBuffer raw = rig.keep(HostBuffer.wrapReadOnly(wrapped.address(), 2, wrapped::close));

    assertEquals(bytes, rig.download(buffer));
    Expect.invalid("read-only", () -> rig.stream.copy(buffer, wrapped));
    Expect.invalid("read-only", () -> rig.stream.copy(buffer, raw));
    assertTrue(rig.keep(raw.slice(0, 1)).asByteBuffer().isReadOnly());
  }

  @Test
  void aWrappedBufferIsReachableUntilItsLastSliceIsClosed() throws InterruptedException {
    ByteBuffer strong = OffHeap.bytes(1, 2);
    var bytes = new WeakReference<>(strong);
    HostBuffer slice;
    try (HostBuffer whole = HostBuffer.wrap(strong)) {
      slice = whole.slice(0, 1);
    }
    strong = null;
    Expect.collectGarbage();
    assertNotNull(bytes.get());
    slice.close();
    Expect.onceCollected(() -> bytes.get() == null);
  }

  @OnEachDevice
  void wrappedDeviceMemoryIsReleasedAfterItsLastUser(Rig rig) {
    var releases = new AtomicInteger();
    DeviceBuffer memory = rig.upload(OffHeap.ints(20, 22));
    rig.stream.synchronize();
    Column column;
    try (DeviceBuffer wrapped = rig.stream.wrap(memory.address(), memory.length(), releases::incrementAndGet)) {
      column = Column.of(DataType.of(DataType.Kind.INT32), 2, wrapped);
    }
    assertEquals(42, rig.reduce(column, Reduction.sum()).asLong());
    assertEquals(0, releases.get());
    column.close();
    assertEquals(1, releases.get());
  }

  @OnEachDevice
  void aFailedWrapReleasesToo(Rig rig) {
    var releases = new AtomicInteger();
    Expect.invalid("8 bytes at 0x0", () -> rig.stream.wrap(0, 8, releases::incrementAndGet));
    Expect.invalid("host memory at 0x0", () -> HostBuffer.wrap(0, 8, releases::incrementAndGet));
    assertEquals(2, releases.get());
  }

  @Test
  void aViewKeepsItsMemoryAfterClose() throws InterruptedException {
    HostBuffer memory = HostBuffer.wrap(OffHeap.ints(7, 8));
    var releases = new AtomicInteger();
    Runnable release = () -> {
      memory.close();
      releases.incrementAndGet();
    };
    IntBuffer derived;
    try (HostBuffer wrapped = HostBuffer.wrap(memory.address(), memory.length(), release)) {
      assertFalse(wrapped.isReadOnly());
      derived = wrapped.asByteBuffer().asIntBuffer().position(1).slice();
    }
    Expect.collectGarbage();
    assertEquals(0, releases.get());
    assertEquals(8, derived.get(0));
    Reference.reachabilityFence(derived);
    derived = null;
    Expect.onceCollected(() -> releases.get() == 1);
  }

  @OnEachDevice
  void closingAViewedBufferMakesRoomAndLeavesTheViewItsOwnBytes(Rig rig) {
    List<ByteBuffer> views = new ArrayList<>();
    try (Rig limited = new Rig(rig.settings().pinnedLimit(1 << 20))) {
      for (int round = 0; round < 20; round++) {
        try (HostBuffer host = limited.device.allocateHost(1 << 20)) {
          views.add(host.asByteBuffer().putInt(0, round));
        }
        assertEquals(0, limited.device.memoryUse().pinnedBytes());
      }
    }
    for (int round = 0; round < views.size(); round++) {
      assertEquals(round, views.get(round).getInt(0));
    }
  }

  @Test
  void theMemoryOfDroppedViewsDoesNotPileUp() throws Exception {
    // The loop never fills this heap, so it causes no collection by itself.
    List<String> heap = List.of("-XX:+UseSerialGC", "-Xms128m", "-Xmx128m");
    List<String> lines = ChildJvm.run(heap, ViewLoop.class, List.of(), Duration.ofMinutes(3));
    assertTrue(Integer.parseInt(lines.get(0)) < ViewLoop.ROUNDS / 2, lines::toString);
  }

  /** Prints the most views that were ever left uncollected. */
  static final class ViewLoop {
    static final int ROUNDS = 100;

    public static void main(String[] arguments) {
      List<WeakReference<ByteBuffer>> views = new ArrayList<>();
      int most = 0;
      try (Device device = Device.builder().choice("cpu").open()) {
        for (int round = 0; round < ROUNDS; round++) {
          try (HostBuffer host = device.allocateHost(64 << 20)) {
            views.add(new WeakReference<>(host.asByteBuffer()));
          }
          views.removeIf(view -> view.get() == null);
          most = Math.max(most, views.size());
        }
      }
      System.out.println(most);
    }
  }
}
