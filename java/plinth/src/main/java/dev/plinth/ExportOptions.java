package dev.plinth;

/** How columns are laid out for Arrow. It is immutable. By default each takes its narrowest form. */
public final class ExportOptions {
  private final boolean wideDecimals;
  private final boolean wideOffsets;

  private ExportOptions(boolean wideDecimals, boolean wideOffsets) {
    this.wideDecimals = wideDecimals;
    this.wideOffsets = wideOffsets;
  }

  /** Columns as Plinth holds them. */
  public static ExportOptions defaults() {
    return new ExportOptions(false, false);
  }

  /** Gives decimals at least 128 bits, for consumers such as Arrow Java that do not know the narrower ones. */
  public ExportOptions withWideDecimals(boolean wide) {
    return new ExportOptions(wide, wideOffsets);
  }

  /** Gives all strings and lists 64-bit offsets. Arrow's maps always have 32. */
  public ExportOptions withWideOffsets(boolean wide) {
    return new ExportOptions(wideDecimals, wide);
  }

  byte[] request() {
    return new WireWriter().flag(wideDecimals).flag(wideOffsets).finish();
  }
}
