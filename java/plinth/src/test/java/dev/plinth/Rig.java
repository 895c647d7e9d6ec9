package dev.plinth;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** A device and a stream for one test. JUnit closes it afterwards, and that checks that nothing leaked. */
final class Rig implements AutoCloseable {
  final Device device;
  final DeviceStream stream;
  private final List<AutoCloseable> kept = new ArrayList<>();

  Rig(Device.Builder settings) {
    device = settings.open();
    stream = device.newStream();
  }

  static Stream<Rig> each() {
    var choices = "1".equals(System.getenv("PLINTH_TEST_CUDA")) ? Stream.of("cpu", "cuda") : Stream.of("cpu");
    return choices.map(choice -> new Rig(Device.builder().choice(choice)));
  }

  /** Settings for a second device of the same choice. */
  Device.Builder settings() {
    return Device.builder().choice(device.choice());
  }

  /** Closes an object when the test is over. */
  <T extends AutoCloseable> T keep(T object) {
    kept.add(object);
    return object;
  }

  boolean isSimulated() {
    return device.name().equals("Plinth simulator");
  }

  long liveBytes() {
    return device.memoryUse().liveBytes();
  }

  DeviceBuffer upload(ByteBuffer direct) {
    try (HostBuffer host = HostBuffer.wrap(direct)) {
      DeviceBuffer buffer = keep(stream.allocate(host.length()));
      stream.copy(host, buffer);
      return buffer;
    }
  }

  ByteBuffer download(DeviceBuffer buffer) {
    ByteBuffer bytes = OffHeap.allocate((int) buffer.length());
    try (HostBuffer host = HostBuffer.wrap(bytes)) {
      stream.copy(buffer, host);
    }
    return bytes;
  }

  Column column(DataType type, ByteBuffer values) {
    return keep(Column.of(type, values.remaining() / type.byteWidth(), upload(values)));
  }

  Column column(DataType.Kind kind, ByteBuffer values) {
    return column(DataType.of(kind), values);
  }

  ByteBuffer valuesOf(Column column) {
    ByteBuffer values = OffHeap.allocate((int) (column.length() * column.type().byteWidth()));
    stream.copyValues(column, values);
    return values.flip();
  }

  Scalar reduce(Column column, Reduction reduction) {
    return stream.reduce(column, reduction).get(0);
  }

  ParquetFile open(String fixture) {
    return keep(ParquetFile.open(Source.of(Fixtures.path(fixture))));
  }

  BatchReader read(Scan.Builder scan) {
    return keep(stream.read(scan.build()));
  }

  Batch firstBatch(ParquetFile file) {
    return keep(read(Scan.builder().add(file, Split.all())).next());
  }

  @Override
  public void close() {
    try (device; stream) {
      for (AutoCloseable object : kept) {
        object.close();
      }
      assertEquals(0, liveBytes(), "bytes leaked");
    } catch (Exception failure) {
      throw new AssertionError(failure);
    }
  }

  @Override
  public String toString() {
    return device.choice();
  }
}
