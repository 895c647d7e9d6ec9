package dev.plinth;

/**
 * How a wanted field finds its own among a file's columns or a struct's fields. One that finds several is an error. A
 * list's element and a map's key and value go by their places. Later versions may add more.
 */
public enum Match {
  // In the order of PlinthMatch in plinth.h.

  /** By its exact name. */
  NAME,
  /** By its name in lower case. */
  NAME_IGNORING_CASE,
  /** By its id alone, or by its exact name if it has no id. A file with no ids at all cannot give a field that has. */
  FIELD_ID,
  /** The same, but a field with no id goes by its name in lower case. */
  FIELD_ID_IGNORING_CASE
}
