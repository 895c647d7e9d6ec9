package dev.plinth;

import java.util.Arrays;
import java.util.Locale;

/** A format of compressed chunks, and how to write it. */
public final class Codec {
  /** The most bytes on either side of a chunk, which is also Parquet's limit for a page. */
  public static final long MAX_CHUNK_BYTES = Integer.MAX_VALUE;

  /** A step of Cascaded. Those that are chosen apply in this order. Later versions may add more. */
  public enum Layer {
    /** Keeps one value and a length for each run of equal values. */
    RUN_LENGTH(2),
    /** Keeps the differences between values. It saves nothing without bit-packing. */
    DELTA(4),
    /** Keeps how far each number lies above the least, in as few bits as that takes. */
    BIT_PACKING(8);

    private final int flag;

    Layer(int flag) {
      this.flag = flag;
    }
  }

  // In the order of PlinthCodecKind in plinth.h.
  private enum Kind { SNAPPY, LZ4, DEFLATE, GZIP, ZSTD, CASCADED }

  // These and the layers' flags are those of PlinthLayers.
  private static final int AUTOMATIC_LAYERS = 0;
  private static final int NO_LAYERS = 1;

  private final Kind kind;
  private final DataType.Kind valueType;
  private final int layers;

  private Codec(Kind kind, DataType.Kind valueType, int layers) {
    this.kind = kind;
    this.valueType = valueType;
    this.layers = layers;
  }

  private Codec(Kind kind) {
    this(kind, DataType.Kind.NULL, AUTOMATIC_LAYERS);
  }

  /** Raw Snappy, with no framing. */
  public static Codec snappy() {
    return new Codec(Kind.SNAPPY);
  }

  /** One LZ4 block, with no frame. Parquet calls it LZ4_RAW. */
  public static Codec lz4() {
    return new Codec(Kind.LZ4);
  }

  /** Raw Deflate (RFC 1951). */
  public static Codec deflate() {
    return new Codec(Kind.DEFLATE);
  }

  /** One or more GZIP members (RFC 1952). */
  public static Codec gzip() {
    return new Codec(Kind.GZIP);
  }

  /** One or more Zstandard frames (RFC 8878) that need no dictionary. */
  public static Codec zstd() {
    return new Codec(Kind.ZSTD);
  }

  /** Plinth's own format for integers. It decompresses any such chunk, and compresses bytes as int32 values. */
  public static Codec cascaded() {
    return new Codec(Kind.CASCADED);
  }

  /** Cascaded, compressing bytes as little-endian integers of this type. Any bytes come back, whatever the type. */
  public static Codec cascaded(DataType.Kind valueType) {
    return new Codec(Kind.CASCADED, valueType, AUTOMATIC_LAYERS).checked();
  }

  /** Cascaded with exactly these layers. Without them, each tile gets the layers that make it smallest. */
  public Codec withLayers(Layer... layers) {
    int flags = NO_LAYERS;
    for (Layer layer : layers) {
      flags |= layer.flag;
    }
    return new Codec(kind, valueType, flags).checked();
  }

  /** An output size that is enough to compress any {@code plainSize} bytes, on any device. */
  public long compressBound(long plainSize) {
    return Native.get().compressBound(request(), plainSize);
  }

  /** Has the native library refuse bad options now, rather than at their first use. */
  private Codec checked() {
    compressBound(0);
    return this;
  }

  byte[] request() {
    return new WireWriter().number(kind.ordinal()).number(valueType.ordinal()).number(layers).finish();
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof Codec && Arrays.equals(request(), ((Codec) other).request());
  }

  @Override
  public int hashCode() {
    return Arrays.hashCode(request());
  }

  @Override
  public String toString() {
    return kind.name().toLowerCase(Locale.ROOT);
  }
}
