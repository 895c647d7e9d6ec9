package dev.plinth;

/** How columns are laid out for Arrow. */
public final class ExportOptions {
  final byte[] request;

  private ExportOptions(Builder builder) {
    request = new WireWriter().flag(builder.wideDecimals).flag(builder.wideOffsets).finish();
  }

  /** Columns as Plinth holds them, each in its narrowest form. */
  public static ExportOptions defaults() {
    return builder().build();
  }

  /** The defaults, to change. */
  public static Builder builder() {
    return new Builder();
  }

  /** Collects options. */
  public static final class Builder {
    private boolean wideDecimals;
    private boolean wideOffsets;

    private Builder() {}

    /** Gives decimals at least 128 bits, for consumers such as Arrow Java that do not know the narrower ones. */
    public Builder wideDecimals(boolean wide) {
      wideDecimals = wide;
      return this;
    }

    /** Gives all strings and lists 64-bit offsets. Arrow's maps always have 32. */
    public Builder wideOffsets(boolean wide) {
      wideOffsets = wide;
      return this;
    }

    /** The options as they are now. */
    public ExportOptions build() {
      return new ExportOptions(this);
    }
  }
}
