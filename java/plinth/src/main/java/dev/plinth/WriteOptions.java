package dev.plinth;

import static java.lang.Double.doubleToLongBits;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/**
 * How a Parquet file is written. {@link DeviceStream#write} checks these.
 *
 * <p>A column is named by its field, or by the fields on the way to it joined with dots, as in {@code
 * orders.element.price}. A setting holds for everything inside that field, unless a later one, or one for a field
 * further in, replaces it.
 */
public final class WriteOptions {
  /** Which of Parquet's two kinds of data page is written. Later versions may add more. */
  public enum PageVersion {
    // In the order of their numbers, from 1.
    /** Levels are compressed together with the values. Every reader knows these. */
    V1,
    /** Levels stay outside the compressed values. */
    V2
  }

  final byte[] request;

  private WriteOptions(byte[] request) {
    this.request = request;
  }

  /** Dictionaries, Snappy, and v1 pages with CRCs. */
  public static WriteOptions defaults() {
    return builder().build();
  }

  /** The defaults, to change. */
  public static Builder builder() {
    return new Builder();
  }

  /** Collects options. */
  public static final class Builder {
    // In these two, the null column is the whole file. A null codec is none.
    private final Map<String, Codec> codecs = new LinkedHashMap<>();
    private final Map<String, Encoding> encodings = new LinkedHashMap<>();
    private final Map<String, Double> bloomFilters = new LinkedHashMap<>();
    private final List<Consumer<WireWriter>> sortingColumns = new ArrayList<>();
    private final Map<String, byte[]> keyValues = new LinkedHashMap<>();
    private boolean crcs = true;
    private PageVersion pageVersion = PageVersion.V1;
    private Long rowGroupRows;
    private Long rowGroupBytes;
    private Long pageRows;
    private Long pageBytes;
    private Long dictionaryBytes;

    private Builder() {}

    /**
     * Compresses pages with this codec. The default is Snappy, and Deflate is written as GZIP.
     *
     * <p>Cascaded applies to the columns that are stored as integers, and the others get Snappy. <b>Only Plinth reads a
     * Cascaded column</b>, and plain Spark with {@code ignoreCorruptFiles} skips such a file silently.
     */
    public Builder codec(Codec codec) {
      codecs.put(null, requireNonNull(codec, "codec"));
      return this;
    }

    /** Sets one column's codec. Cascaded is an error for a column that is not stored as integers. */
    public Builder codec(String column, Codec codec) {
      codecs.put(requireNonNull(column, "column"), requireNonNull(codec, "codec"));
      return this;
    }

    /** Leaves pages uncompressed. */
    public Builder uncompressed() {
      codecs.put(null, null);
      return this;
    }

    /** Leaves one column's pages uncompressed. */
    public Builder uncompressed(String column) {
      codecs.put(requireNonNull(column, "column"), null);
      return this;
    }

    /** Uses this encoding for the columns that can have it. The others keep the default, which is a dictionary. */
    public Builder encoding(Encoding encoding) {
      encodings.put(null, requireNonNull(encoding, "encoding"));
      return this;
    }

    /** Sets one column's encoding. It is an error if the column cannot have it. */
    public Builder encoding(String column, Encoding encoding) {
      encodings.put(requireNonNull(column, "column"), requireNonNull(encoding, "encoding"));
      return this;
    }

    /**
     * Gives each chunk of a column a Bloom filter, with a rate of false positives between 0 and 1, such as 0.01.
     * Booleans and intervals get none.
     */
    public Builder bloomFilter(String column, double falsePositiveRate) {
      bloomFilters.put(requireNonNull(column, "column"), falsePositiveRate);
      return this;
    }

    /**
     * States that each row group is sorted by this flat field, after those of earlier calls. The writer neither sorts
     * the rows nor checks their order.
     */
    public Builder sortedBy(String column, boolean descending, boolean nullsFirst) {
      requireNonNull(column, "column");
      sortingColumns.add(out -> out.text(column).flag(descending).flag(nullsFirst));
      return this;
    }

    /** Sets whether each page has a CRC, by which readers notice damage. By default it has. */
    public Builder crcs(boolean crcs) {
      this.crcs = crcs;
      return this;
    }

    /** Sets the kind of data page. The default is v1; a Cascaded column always has v2. */
    public Builder pageVersion(PageVersion version) {
      pageVersion = requireNonNull(version, "version");
      return this;
    }

    /** Ends a row group at this many rows. The default is 1,048,576. */
    public Builder rowGroupRows(long rows) {
      rowGroupRows = rows;
      return this;
    }

    /** Ends a row group before its columns take more than this many bytes in memory. The default is 256 MiB. */
    public Builder rowGroupBytes(long bytes) {
      rowGroupBytes = bytes;
      return this;
    }

    /** Ends a page at this many rows. The default is 20,000. */
    public Builder pageRows(long rows) {
      pageRows = rows;
      return this;
    }

    /** Ends a page at about this many bytes, before compression. The default is 1 MiB. */
    public Builder pageBytes(long bytes) {
      pageBytes = bytes;
      return this;
    }

    /** Gives up a chunk's dictionary at about this many bytes. The default is 1 MiB. */
    public Builder dictionaryBytes(long bytes) {
      dictionaryBytes = bytes;
      return this;
    }

    /** Adds a key to the footer's metadata, or replaces its value, which may be null. */
    public Builder keyValue(String key, String value) {
      return binaryKeyValue(key, value == null ? null : value.getBytes(UTF_8));
    }

    /** The same for a value that need not be UTF-8. */
    public Builder binaryKeyValue(String key, byte[] value) {
      keyValues.put(requireNonNull(key, "key"), value == null ? null : value.clone());
      return this;
    }

    /** The options as they are now. */
    public WriteOptions build() {
      WireWriter out = new WireWriter().number(pageVersion.ordinal() + 1);
      for (Long size : new Long[] {rowGroupRows, rowGroupBytes, pageRows, pageBytes, dictionaryBytes}) {
        out.option(size, WireWriter::number);
      }
      out.list(entries(codecs), (to, each) -> column(to, each).option(each.getValue(), Builder::writeCodec));
      out.list(entries(encodings), (to, each) -> column(to, each).number(each.getValue().ordinal() + 1));
      out.list(entries(bloomFilters), (to, each) -> to.text(each.getKey()).number(doubleToLongBits(each.getValue())));
      out.list(sortingColumns, (to, each) -> each.accept(to));
      out.list(entries(keyValues), (to, each) -> to.text(each.getKey()).option(each.getValue(), WireWriter::bytes));
      return new WriteOptions(out.flag(crcs).finish());
    }

    private static <T> List<Map.Entry<String, T>> entries(Map<String, T> settings) {
      return new ArrayList<>(settings.entrySet());
    }

    private static WireWriter column(WireWriter out, Map.Entry<String, ?> setting) {
      return out.option(setting.getKey(), WireWriter::text);
    }

    private static void writeCodec(WireWriter out, Codec codec) {
      out.bytes(codec.request());
    }
  }
}
