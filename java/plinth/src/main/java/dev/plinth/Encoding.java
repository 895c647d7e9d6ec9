package dev.plinth;

/** How a page's values are laid out before compression. Later versions may add more. */
public enum Encoding {
  // In the order of PlinthEncoding in plinth.h, after its default.

  /** The values end to end. Any type. */
  PLAIN,
  /** Indices into a dictionary, or {@link #PLAIN} where a dictionary does not pay. Any type but booleans. */
  DICTIONARY,
  /** Bit-packed differences, for the types that are stored as integers. */
  DELTA_BINARY_PACKED,
  /** All the lengths and then all the bytes, for strings and binary. */
  DELTA_LENGTH_BYTE_ARRAY,
  /** Every value's first byte, then every second byte, and so on. Any type of a fixed width in bytes. */
  BYTE_STREAM_SPLIT
}
