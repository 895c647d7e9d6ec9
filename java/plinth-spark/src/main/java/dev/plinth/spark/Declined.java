package dev.plinth.spark;

/**
 * Some work stays with Spark, and the message says why. It is checked, so that it cannot escape into the place where
 * {@code spark.sql.files.ignoreCorruptFiles} would swallow it together with a file's rows.
 */
final class Declined extends Exception {
  private static final long serialVersionUID = 1;

  Declined(String reason) {
    this(reason, null);
  }

  Declined(String reason, Throwable cause) {
    super(reason, cause, true, false);
  }
}
