package dev.plinth;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.EOFException;
import java.io.IOException;
import java.net.URLDecoder;
import java.nio.channels.FileChannel;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** A source that the native library reads by itself. Its other methods are for a caller's source that wraps it. */
abstract class NativeSource implements Source {
  private final String name;

  private NativeSource(String name) {
    this.name = name;
  }

  /** The id of the opened file. */
  abstract long open();

  static Source path(Path path) {
    byte[] request = new WireWriter().bytes(bytesOf(path)).finish();
    return new NativeSource(path.toAbsolutePath().toString()) {
      @Override
      long open() {
        return Native.get().fileOpenPath(request);
      }

      @Override
      public long length() throws IOException {
        return Files.size(path);
      }

      @Override
      public void read(List<Request> requests) throws IOException {
        try (FileChannel file = FileChannel.open(path)) {
          for (Request request : requests) {
            fill(request, file);
          }
        }
      }
    };
  }

  static Source host(HostBuffer bytes, String name) {
    return new NativeSource(name) {
      @Override
      long open() {
        return Native.get().fileOpenHost(bytes.handle, new WireWriter().text(name).finish());
      }

      @Override
      public long length() {
        return bytes.length();
      }

      @Override
      public void read(List<Request> requests) {
        for (Request request : requests) {
          try (HostBuffer part = bytes.slice(request.offset(), request.buffer().remaining())) {
            part.await();
            request.buffer().put(Native.get().hostView(part.handle));
          }
        }
      }
    };
  }

  static Source device(DeviceBuffer bytes, String name) {
    return new NativeSource(name) {
      @Override
      long open() {
        return Native.get().fileOpenDevice(bytes.handle, new WireWriter().text(name).finish());
      }

      @Override
      public long length() {
        return bytes.length();
      }

      @Override
      public void read(List<Request> requests) throws IOException {
        throw new IOException(name + " is in device memory, so no other source can wrap it");
      }
    };
  }

  private static void fill(Request request, FileChannel file) throws IOException {
    while (request.buffer().hasRemaining()) {
      if (file.read(request.buffer(), request.offset() + request.buffer().position()) < 0) {
        throw new EOFException("the file ends before the " + request);
      }
    }
  }

  /** A path's URI escapes the very bytes that the system knows it by, where its string depends on the locale. */
  static byte[] bytesOf(Path path) {
    if (path.getFileSystem() != FileSystems.getDefault()) {
      throw PlinthException.invalid(path.toUri() + " is not in the default file system");
    }
    return URLDecoder.decode(path.toUri().getRawPath().replace("+", "%2B"), ISO_8859_1).getBytes(ISO_8859_1);
  }

  @Override
  public String name() {
    return name;
  }

  @Override
  public String toString() {
    return name;
  }
}
