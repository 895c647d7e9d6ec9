package dev.plinth;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Function;

/** Reads a reply from native code. rust/plinth-ffi/src/java/wire.rs has the format. */
final class WireReader {
  private final ByteBuffer in;

  WireReader(byte[] reply) {
    in = ByteBuffer.wrap(reply);
  }

  long number() {
    return in.getLong();
  }

  int smallNumber() {
    return Math.toIntExact(number());
  }

  long[] numbers() {
    long[] numbers = new long[smallNumber()];
    Arrays.setAll(numbers, index -> number());
    return numbers;
  }

  OptionalLong optionalNumber() {
    return Arrays.stream(numbers()).findAny();
  }

  boolean flag() {
    return number() != 0;
  }

  byte[] bytes() {
    byte[] bytes = new byte[smallNumber()];
    in.get(bytes);
    return bytes;
  }

  /** A byte string, not copied. */
  ByteBuffer view() {
    return view(smallNumber());
  }

  /** The same for one whose length came earlier. */
  ByteBuffer view(int length) {
    ByteBuffer view = in.slice().limit(length).slice();
    in.position(in.position() + length);
    return view;
  }

  String text() {
    return new String(bytes(), UTF_8);
  }

  <T> List<T> list(Function<WireReader, T> item) {
    List<T> items = new ArrayList<>();
    for (long left = number(); left > 0; left--) {
      items.add(item.apply(this));
    }
    return List.copyOf(items);
  }

  <T> Optional<T> option(Function<WireReader, T> item) {
    return list(item).stream().findAny();
  }
}
