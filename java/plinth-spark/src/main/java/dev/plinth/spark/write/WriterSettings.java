package dev.plinth.spark.write;

import dev.plinth.Codec;
import dev.plinth.Encoding;
import dev.plinth.PlinthException;
import dev.plinth.WriteOptions;
import dev.plinth.WriteOptions.PageVersion;
import dev.plinth.spark.base.Declined;
import dev.plinth.spark.expr.SparkTypes;
import java.util.Map;
import java.util.regex.Pattern;
import org.apache.hadoop.conf.Configuration;
import org.apache.parquet.column.ParquetProperties;
import org.apache.parquet.hadoop.ParquetOutputFormat;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;

/** The settings of parquet-java's writer as Plinth's. Any that it cannot honour leaves the write to Spark. */
final class WriterSettings {
  /** The one option of Plinth's own, whose one value is {@code cascaded}. */
  private static final String OWN_CODEC = "plinth.codec";

  private static final String PREFIX = "parquet.";
  /** Those that bear on reading, on the committer, or on when parquet-java measures its pages. */
  private static final Pattern UNRELATED = Pattern.compile("compression|filter\\..*|read\\..*|page\\.verify-checksum.*"
      + "|hadoop\\.vectored.*|summary\\..*|enable\\.summary-metadata|write\\.support\\.class|page\\.size\\..*"
      + "|block\\.size\\..*|memory\\..*");

  private static final Map<String, Codec> CODECS =
      Map.of("SNAPPY", Codec.snappy(), "GZIP", Codec.gzip(), "ZSTD", Codec.zstd(), "LZ4_RAW", Codec.lz4());

  private final Configuration hadoop;
  private final StructType columns;
  private final WriteOptions.Builder options = WriteOptions.builder();

  private WriterSettings(Configuration hadoop, StructType columns) {
    this.hadoop = hadoop;
    this.columns = columns;
  }

  /** @param codec parquet-java's name for it */
  static WriteOptions.Builder of(Configuration hadoop, String codec, StructType columns) throws Declined {
    WriterSettings settings = new WriterSettings(hadoop, columns);
    settings.options.rowGroupBytes(blockBytes(hadoop)).rowGroupRows(Integer.MAX_VALUE);
    settings.chooseCodec(codec);
    for (var each : hadoop.getPropsWithPrefix(PREFIX).entrySet()) {
      try {
        settings.apply(each.getKey(), each.getValue().strip());
      } catch (NumberFormatException | PlinthException refused) {
        throw new Declined("Plinth cannot write with " + PREFIX + each.getKey() + "=" + each.getValue(), refused);
      }
    }
    return settings.options;
  }

  static long blockBytes(Configuration hadoop) {
    return ParquetOutputFormat.getLongBlockSize(hadoop);
  }

  private void chooseCodec(String codec) throws Declined {
    if (hadoop.get(OWN_CODEC, "").equalsIgnoreCase("cascaded")) {
      options.codec(Codec.cascaded());
    } else if (codec.equals("UNCOMPRESSED")) {
      options.uncompressed();
    } else if (CODECS.containsKey(codec)) {
      options.codec(CODECS.get(codec));
    } else {
      throw new Declined("Plinth does not write the codec " + codec);
    }
  }

  private void apply(String key, String value) throws Declined {
    String[] parts = key.split("#", 2);
    boolean isOn = Boolean.parseBoolean(value);
    switch (parts.length == 1 ? key : parts[0] + "#") {
      case "block.size":
        return;
      case "block.row.count.limit":
        options.rowGroupRows(Long.parseLong(value));
        return;
      case "page.size":
        options.pageBytes(Long.parseLong(value));
        return;
      case "page.row.count.limit":
        options.pageRows(Long.parseLong(value));
        return;
      case "dictionary.page.size":
        options.dictionaryBytes(Long.parseLong(value));
        return;
      case "page.write-checksum.enabled":
        options.crcs(isOn);
        return;
      case "writer.version":
        options.pageVersion(value.matches("v2|PARQUET_2_0") ? PageVersion.V2 : PageVersion.V1);
        return;
      case "enable.dictionary":
        options.encoding(isOn ? Encoding.DICTIONARY : Encoding.PLAIN);
        return;
      case "enable.dictionary#":
        options.encoding(flatColumn(parts[1]), isOn ? Encoding.DICTIONARY : Encoding.PLAIN);
        return;
      case "bloom.filter.enabled#":
      case "bloom.filter.expected.ndv#":
      case "bloom.filter.fpp#":
        addBloomFilter(flatColumn(parts[1]));
        return;
      default:
        if (!UNRELATED.matcher(key).matches()) {
          throw new Declined("Plinth cannot write with " + PREFIX + key);
        }
    }
  }

  /** Plinth sizes a filter by the values that it finds. A count of them only asks for one. */
  private void addBloomFilter(String column) {
    boolean hasCount = hadoop.get(ParquetOutputFormat.BLOOM_FILTER_EXPECTED_NDV + "#" + column) != null;
    if (hadoop.getBoolean(ParquetOutputFormat.BLOOM_FILTER_ENABLED + "#" + column, hasCount)) {
      double rate = ParquetProperties.DEFAULT_BLOOM_FILTER_FPP;
      options.bloomFilter(column, hadoop.getDouble(PREFIX + "bloom.filter.fpp#" + column, rate));
    }
  }

  private String flatColumn(String name) throws Declined {
    DataType type = columns.getFieldIndex(name).isDefined() ? columns.apply(name).dataType() : null;
    if (type == null || SparkTypes.isNested(type) || type.equals(DataTypes.BooleanType) || name.contains(".")) {
      throw new Declined("Plinth takes no setting of its own for the column " + name);
    }
    return name;
  }
}
