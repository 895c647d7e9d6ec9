package dev.plinth;

import java.util.List;

/** A field of a Parquet file with no fields inside it. Each has a column chunk in every row group. */
public final class Leaf {
  /** One of the format's few ways to store a value. Later versions may add more. */
  public enum PhysicalType {
    // In the order of PlinthPhysicalType in plinth.h.

    /** One bit. */
    BOOLEAN,
    /** 32-bit integers. */
    INT32,
    /** 64-bit integers. */
    INT64,
    /** Legacy timestamps: the nanoseconds since midnight, and a Julian day. */
    INT96,
    /** IEEE 754 single precision. */
    FLOAT,
    /** IEEE 754 double precision. */
    DOUBLE,
    /** Byte strings of any length. */
    BYTE_ARRAY,
    /** Byte strings of one length. */
    FIXED_LEN_BYTE_ARRAY
  }

  private final List<String> path;
  private final PhysicalType physicalType;
  private final DataType type;

  Leaf(WireReader in) {
    path = in.list(WireReader::text);
    physicalType = PhysicalType.values()[in.smallNumber()];
    type = new DataType(in);
  }

  /** The stored names from its top-level field down, with those of the groups that only spell a list or a map. */
  public List<String> path() {
    return path;
  }

  /** How its values are stored. */
  public PhysicalType physicalType() {
    return physicalType;
  }

  /** What they mean. */
  public DataType type() {
    return type;
  }

  @Override
  public String toString() {
    return String.join(".", path) + ": " + type + " as " + physicalType;
  }
}
