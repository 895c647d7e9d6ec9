package dev.plinth;

import java.util.OptionalLong;

/** One leaf column of one row group. Statistics that are missing, or that cannot be trusted, are left out. */
public final class ColumnChunk {
  private final String codec;
  private final long values;
  private final long compressedBytes;
  private final long uncompressedBytes;
  private final OptionalLong nullCount;
  private final OptionalLong nanCount;
  private final Scalar min;
  private final Scalar max;
  private final boolean isMinExact;
  private final boolean isMaxExact;

  ColumnChunk(WireReader in) {
    codec = in.text();
    values = in.number();
    compressedBytes = in.number();
    uncompressedBytes = in.number();
    nullCount = in.optionalNumber();
    nanCount = in.optionalNumber();
    DataType type = new DataType(in);
    min = new Scalar(in, type);
    max = new Scalar(in, type);
    isMinExact = in.flag();
    isMaxExact = in.flag();
  }

  /** The format's name for its compression, such as SNAPPY or UNCOMPRESSED. Cascaded is marked as LZO. */
  public String codec() {
    return codec;
  }

  /** How many values it has. Nulls and empty lists count. */
  public long values() {
    return values;
  }

  /** The bytes that its pages take in the file. */
  public long compressedBytes() {
    return compressedBytes;
  }

  /** The bytes that its pages take once they are decompressed, and still encoded. */
  public long uncompressedBytes() {
    return uncompressedBytes;
  }

  /** How many of its values are null. Under a list or struct, null and empty ancestors usually count too. */
  public OptionalLong nullCount() {
    return nullCount;
  }

  /** How many of its values are NaN. Few writers say. */
  public OptionalLong nanCount() {
    return nanCount;
  }

  /** No value is less than this. It has the leaf's type, as a reduction gives it, and is null if it is not known. */
  public Scalar min() {
    return min;
  }

  /** No value but NaN is greater than this. It is known whenever the minimum is. */
  public Scalar max() {
    return max;
  }

  /**
   * Whether some value is known to equal the minimum. Writers may shorten a string, and a zero may have either sign.
   */
  public boolean isMinExact() {
    return isMinExact;
  }

  /** Whether some value is known to equal the maximum. */
  public boolean isMaxExact() {
    return isMaxExact;
  }

  @Override
  public String toString() {
    return values + " values in " + compressedBytes + " bytes of " + codec;
  }
}
