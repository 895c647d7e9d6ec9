package dev.plinth;

/** A kind of metadata by which a scan skips rows that cannot pass its condition. Later versions may add more. */
public enum Evidence {
  // In the order of the bits of PlinthEvidence in plinth.h.

  /** The footer's bounds and counts for each row group. */
  STATISTICS,
  /** The Bloom filters of row groups. */
  BLOOM_FILTERS,
  /** The dictionaries of row groups. */
  DICTIONARIES,
  /** The bounds and counts of each page, and the offset index that says where the pages are. */
  PAGE_INDEX
}
