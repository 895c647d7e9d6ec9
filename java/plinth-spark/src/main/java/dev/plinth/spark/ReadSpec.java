package dev.plinth.spark;

import dev.plinth.Evidence;
import dev.plinth.Match;
import dev.plinth.Schema;
import java.io.Serializable;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.parquet.hadoop.ParquetInputFormat;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.FileSourceScanExec;
import org.apache.spark.sql.execution.datasources.parquet.ParquetFileFormat;
import org.apache.spark.sql.execution.datasources.parquet.ParquetOptions;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.util.SerializableConfiguration;

/** The columns that a scan wants of each file, and the session's settings for reading them. */
record ReadSpec(
    StructType columns,
    boolean caseSensitive,
    boolean usesFieldIds,
    boolean prunes,
    boolean takesInt96AsItIs,
    String datetimeRebaseMode,
    String int96RebaseMode,
    Broadcast<SerializableConfiguration> sharedHadoop)
    implements Serializable {
  /** parquet-java's switches, which are all on by default. */
  private static final Map<Evidence, String> SWITCHES = Map.of(
      Evidence.STATISTICS, ParquetInputFormat.STATS_FILTERING_ENABLED,
      Evidence.BLOOM_FILTERS, ParquetInputFormat.BLOOM_FILTERING_ENABLED,
      Evidence.DICTIONARIES, ParquetInputFormat.DICTIONARY_FILTERING_ENABLED,
      Evidence.PAGE_INDEX, ParquetInputFormat.COLUMN_INDEX_FILTERING_ENABLED);

  /** Declines, while the query is planned, a scan of which Plinth could read no file. */
  static void check(FileSourceScanExec scan) throws Declined {
    // A subclass, such as a table format's, may delete rows or rename columns as it reads.
    if (scan.relation().fileFormat().getClass() != ParquetFileFormat.class) {
      throw new Declined("the format is " + scan.relation().fileFormat().getClass().getName() + ", not plain Parquet");
    }
    try {
      schemaOf(scan.requiredSchema(), false);
    } catch (LinkageError failure) {
      throw new Declined("the driver cannot load Plinth: " + failure.getMessage(), failure);
    }
  }

  static ReadSpec of(SparkSession session, StructType columns, scala.collection.immutable.Map<String, String> options) {
    SQLConf conf = session.sessionState().conf();
    ParquetOptions parquet = new ParquetOptions(options, conf);
    var hadoop = new SerializableConfiguration(session.sessionState().newHadoopConfWithOptions(options));
    return new ReadSpec(
        columns,
        conf.caseSensitiveAnalysis(),
        conf.parquetFieldIdReadEnabled(),
        prunes(conf, columns),
        conf.isParquetINT96AsTimestamp() && !conf.isParquetINT96TimestampConversion(),
        parquet.datetimeRebaseModeInRead(),
        parquet.int96RebaseModeInRead(),
        JavaSparkContext.fromSparkContext(session.sparkContext()).broadcast(hadoop));
  }

  /** Spark has a switch for all filters, and one each for some types. */
  private static boolean prunes(SQLConf conf, StructType columns) {
    return conf.parquetFilterPushDown()
        && (conf.parquetFilterPushDownDate() || !columns.existsRecursively(DataTypes.DateType::equals))
        && (conf.parquetFilterPushDownTimestamp() || !columns.existsRecursively(SparkTypes::isTimestamp))
        && (conf.parquetFilterPushDownDecimal() || !columns.existsRecursively(DecimalType.class::isInstance))
        && (conf.parquetFilterPushDownStringPredicate() || !columns.existsRecursively(Shims::isPlainString));
  }

  Configuration hadoop() {
    return sharedHadoop.value().value();
  }

  Schema schema() throws Declined {
    return schemaOf(columns, usesFieldIds);
  }

  private static Schema schemaOf(StructType columns, boolean withIds) throws Declined {
    if (columns.getFieldIndex(ParquetFileFormat.ROW_INDEX_TEMPORARY_COLUMN_NAME()).isDefined()) {
      throw new Declined("_metadata.row_index is not supported");
    }
    return SparkTypes.schema(columns, withIds);
  }

  Match match() {
    if (usesFieldIds) {
      return caseSensitive ? Match.FIELD_ID : Match.FIELD_ID_IGNORING_CASE;
    }
    return caseSensitive ? Match.NAME : Match.NAME_IGNORING_CASE;
  }

  List<Evidence> ignoredEvidence() {
    return SWITCHES.keySet().stream().filter(kind -> !hadoop().getBoolean(SWITCHES.get(kind), true)).toList();
  }

  /** Unlike Plinth, parquet-java does not by default. */
  boolean checksCrcs() {
    return hadoop().getBoolean(ParquetInputFormat.PAGE_VERIFY_CHECKSUM_ENABLED, false);
  }
}
