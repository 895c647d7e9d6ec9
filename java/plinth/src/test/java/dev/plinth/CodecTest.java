package dev.plinth;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.plinth.Codec.Layer;
import dev.plinth.DataType.Kind;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.stream.LongStream;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.Test;

class CodecTest {
  /** The int64 values 0, 3, 6 and so on. */
  private static final ByteBuffer STEPS = OffHeap.longs(LongStream.range(0, 1000).map(step -> 3 * step).toArray());

  /** "abc" in Snappy. */
  private static final ByteBuffer ABC = OffHeap.bytes(3, 8, 'a', 'b', 'c');

  @OnEachDevice
  void everyCodecRoundTrips(Rig rig) {
    long[] offsets = {0, 1, 3};
    long[] lengths = {8000, 0, 777};
    Chunks plain = rig.keep(rig.stream.chunks(rig.upload(STEPS), offsets, lengths));
    for (Codec codec : List.of(
        Codec.snappy(), Codec.lz4(), Codec.deflate(), Codec.gzip(), Codec.zstd(), Codec.cascaded(Kind.UINT64))) {
      Chunks restored = rig.keep(rig.stream.allocateChunks(lengths));
      ChunkResults results = rig.keep(rig.stream.decompress(codec, compress(rig, codec, plain), restored)).await();
      assertArrayEquals(lengths, results.check().sizes(), codec.toString());
      for (int index = 0; index < plain.count(); index++) {
        assertEquals(rig.download(plain.buffer(index)), rig.download(restored.buffer(index)), codec.toString());
      }
    }
  }

  @OnEachDevice
  void gzipIsWhatTheJdkReadsAndWrites(Rig rig) throws IOException {
    ByteBuffer ours = rig.download(compress(rig, Codec.gzip(), chunk(rig, STEPS)).buffer(0));
    assertArrayEquals(toArray(STEPS), new GZIPInputStream(new ByteArrayInputStream(toArray(ours))).readAllBytes());

    var theirs = new ByteArrayOutputStream();
    try (var out = new GZIPOutputStream(theirs)) {
      out.write(toArray(STEPS));
    }
    Chunks packed = chunk(rig, OffHeap.of(theirs.toByteArray()));
    long[] sizes = rig.keep(rig.stream.plainSizes(Codec.gzip(), packed)).await().check().sizes();
    Chunks plain = rig.keep(rig.stream.allocateChunks(sizes));
    rig.keep(rig.stream.decompress(Codec.gzip(), packed, plain)).await().check();
    assertEquals(STEPS, rig.download(plain.buffer(0)));
  }

  @OnEachDevice
  void cascadedTakesItsLayers(Rig rig) {
    Codec automatic = Codec.cascaded(Kind.INT64);
    long raw = sizeOfSteps(rig, automatic.withLayers());
    long packed = sizeOfSteps(rig, automatic.withLayers(Layer.BIT_PACKING));
    long differences = sizeOfSteps(rig, automatic.withLayers(Layer.DELTA, Layer.BIT_PACKING));
    assertTrue(differences < packed && packed < 8000 && 8000 <= raw, differences + ", " + packed + ", " + raw);
    assertTrue(sizeOfSteps(rig, automatic) <= differences);
  }

  @OnEachDevice
  void eachChunkHasItsStatus(Rig rig) {
    Chunks packed = rig.keep(rig.stream.chunks(rig.upload(ABC), new long[3], new long[] {5, 4, 5}));
    Chunks plain = rig.keep(rig.stream.allocateChunks(9, 9, 2));
    Pending<ChunkResults> job = rig.keep(rig.stream.decompress(Codec.snappy(), packed, plain));
    ChunkResults results = job.await();

    assertEquals(
        List.of(ChunkStatus.OK, ChunkStatus.CORRUPT, ChunkStatus.OUTPUT_TOO_SMALL),
        List.of(results.status(0), results.status(1), results.status(2)));
    assertArrayEquals(new long[] {3, 0, 0}, job.await().sizes());
    Expect.fails(CorruptInputException.class, "chunk 1: ", results::check);
    Expect.invalid("no chunk 3", () -> results.size(3));
  }

  @OnEachDevice
  void workOutlivesItsObjects(Rig rig) {
    Chunks plain = rig.keep(rig.stream.allocateChunks(3));
    DeviceBuffer buffer = rig.upload(ABC);
    Chunks packed = rig.stream.chunks(List.of(buffer));
    buffer.close();
    Pending<ChunkResults> job = rig.stream.decompress(Codec.snappy(), packed, plain);
    packed.close();
    job.close();

    assertEquals(OffHeap.bytes('a', 'b', 'c'), rig.download(plain.buffer(0)));
    Expect.invalid("not open", job::await);
    Expect.invalid("not open", () -> rig.stream.decompress(Codec.snappy(), packed, plain));
  }

  @OnEachDevice
  void badBatchesAreRefused(Rig rig) {
    DeviceBuffer buffer = rig.upload(ABC);
    Chunks one = rig.keep(rig.stream.chunks(List.of(buffer)));
    Chunks two = rig.keep(rig.stream.allocateChunks(4, 4));
    Expect.invalid("2 outputs for 1 inputs", () -> rig.stream.compress(Codec.lz4(), one, two));
    Expect.invalid("overlaps an input", () -> rig.stream.compress(Codec.lz4(), one, one));
    Expect.invalid("2 offsets for 1 lengths", () -> rig.stream.chunks(buffer, new long[2], new long[1]));
    Expect.invalid("not inside", () -> rig.stream.trim(one, 6));
    Expect.invalid("cannot be -1", () -> rig.stream.allocateChunks(-1));
    Expect.fails(UnsupportedException.class, "do not state", () -> rig.stream.plainSizes(Codec.lz4(), one));
  }

  @Test
  void badOptionsAreRefused() {
    Expect.invalid("compresses integers", () -> Codec.cascaded(Kind.FLOAT32));
    Expect.invalid("only Cascaded", () -> Codec.zstd().withLayers(Layer.DELTA));
    Expect.invalid("at most", () -> Codec.zstd().compressBound(Codec.MAX_CHUNK_BYTES + 1));
  }

  private static Chunks chunk(Rig rig, ByteBuffer bytes) {
    return rig.keep(rig.stream.chunks(List.of(rig.upload(bytes))));
  }

  private static Chunks compress(Rig rig, Codec codec, Chunks plain) {
    long[] bounds = new long[plain.count()];
    Arrays.setAll(bounds, index -> codec.compressBound(plain.buffer(index).length()));
    try (Chunks room = rig.stream.allocateChunks(bounds);
        Pending<ChunkResults> job = rig.stream.compress(codec, plain, room)) {
      return rig.keep(rig.stream.trim(room, job.await().check().sizes()));
    }
  }

  private static long sizeOfSteps(Rig rig, Codec codec) {
    return compress(rig, codec, chunk(rig, STEPS)).buffer(0).length();
  }

  private static byte[] toArray(ByteBuffer buffer) {
    byte[] bytes = new byte[buffer.remaining()];
    buffer.duplicate().get(bytes);
    return bytes;
  }
}
