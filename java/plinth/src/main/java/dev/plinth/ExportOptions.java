package dev.plinth;

/** How columns are laid out for Arrow. */
public final class ExportOptions {
  final byte[] request;

  private ExportOptions(Builder builder) {
    request = new WireWriter().flag(builder.wideDecimals).flag(builder.wideOffsets).finish();
  }

  /** Decimals of at least 128 bits, and offsets of 32 bits where that is enough. */
  public static ExportOptions defaults() {
    return builder().build();
  }

  /** The defaults, to change. */
  public static Builder builder() {
    return new Builder();
  }

  /** Collects options. */
  public static final class Builder {
    private boolean wideDecimals = true;
    private boolean wideOffsets;

    private Builder() {}

    /**
     * Whether decimals get at least 128 bits, as they do by default. If not, those of up to 9 or 18 digits stay in 32
     * or 64 bits, which saves a copy. Arrow Java misreads those.
     */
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
