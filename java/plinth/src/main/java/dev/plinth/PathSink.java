package dev.plinth;

import java.nio.ByteBuffer;
import java.nio.file.Path;

/** A sink that the native library writes by itself. */
final class PathSink implements Sink {
  final byte[] path;
  private final String name;

  PathSink(Path path) {
    this.path = NativeSource.bytesOf(path);
    name = path.toAbsolutePath().toString();
  }

  @Override
  public String name() {
    return name;
  }

  @Override
  public void write(ByteBuffer bytes) {
    throw PlinthException.invalid(name + ": a path's sink must be given to DeviceStream.write itself");
  }

  @Override
  public String toString() {
    return name;
  }
}
