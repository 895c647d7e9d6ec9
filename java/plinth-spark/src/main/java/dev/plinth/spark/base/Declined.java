package dev.plinth.spark.base;

/**
 * Some work stays with Spark, and the message says why. It is checked, so that it cannot escape into the place where
 * {@code spark.sql.files.ignoreCorruptFiles} would swallow it together with a file's rows.
 */
public final class Declined extends Exception {
  private static final long serialVersionUID = 1;

  public Declined(String reason) {
    this(reason, null);
  }

  public Declined(String reason, Throwable cause) {
    super(reason, cause, true, false);
  }
}
