package dev.plinth.spark.scan;

import static java.util.stream.Collectors.toList;

import dev.plinth.Evidence;
import dev.plinth.Match;
import dev.plinth.Schema;
import dev.plinth.spark.base.Declined;
import dev.plinth.spark.base.LeanConfiguration;
import dev.plinth.spark.base.Scala;
import dev.plinth.spark.base.Shims;
import dev.plinth.spark.expr.SparkTypes;
import java.io.Serializable;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.parquet.hadoop.ParquetInputFormat;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.datasources.parquet.ParquetOptions;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.util.SerializableConfiguration;

/** The columns that a scan wants of each file, and the session's settings for reading them. */
public final class ReadSpec implements Serializable {
  private static final long serialVersionUID = 1;
  /** parquet-java's switches, which are all on by default. */
  private static final Map<Evidence, String> SWITCHES = Map.of(
      Evidence.STATISTICS, ParquetInputFormat.STATS_FILTERING_ENABLED,
      Evidence.BLOOM_FILTERS, ParquetInputFormat.BLOOM_FILTERING_ENABLED,
      Evidence.DICTIONARIES, ParquetInputFormat.DICTIONARY_FILTERING_ENABLED,
      Evidence.PAGE_INDEX, ParquetInputFormat.COLUMN_INDEX_FILTERING_ENABLED);

  final StructType columns;
  /** Whether files mean what Spark's own reader takes them to. Iceberg's knows one calendar, and goes by ids alone. */
  final boolean followsSpark;

  final boolean caseSensitive;
  final boolean usesFieldIds;
  final boolean widensTypes;
  final boolean prunes;
  final boolean takesInt96AsItIs;
  final String datetimeRebaseMode;
  final String int96RebaseMode;
  private final Broadcast<SerializableConfiguration> sharedHadoop;

  static ReadSpec ofSparks(
      SparkSession session, StructType columns, scala.collection.immutable.Map<String, String> options) {
    return new ReadSpec(session, columns, options, true);
  }

  /** @param columns each field of a struct has its id */
  static ReadSpec ofIcebergs(SparkSession session, StructType columns) {
    return new ReadSpec(session, columns, Scala.map(Map.of()), false);
  }

  private ReadSpec(SparkSession session, StructType columns, scala.collection.immutable.Map<String, String> options,
      boolean followsSpark) {
    SQLConf conf = session.sessionState().conf();
    ParquetOptions parquet = new ParquetOptions(options, conf);
    var hadoop = new LeanConfiguration(session.sessionState().newHadoopConfWithOptions(options));
    this.columns = columns;
    this.followsSpark = followsSpark;
    caseSensitive = !followsSpark || conf.caseSensitiveAnalysis();
    usesFieldIds = !followsSpark || conf.parquetFieldIdReadEnabled();
    widensTypes = !followsSpark || Shims.widensTypes(session);
    prunes = prunes(conf, columns);
    takesInt96AsItIs = conf.isParquetINT96AsTimestamp() && !conf.isParquetINT96TimestampConversion();
    datetimeRebaseMode = parquet.datetimeRebaseModeInRead();
    int96RebaseMode = parquet.int96RebaseModeInRead();
    sharedHadoop =
        JavaSparkContext.fromSparkContext(session.sparkContext()).broadcast(new SerializableConfiguration(hadoop));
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
    return SparkTypes.schema(columns, usesFieldIds);
  }

  Match match() {
    if (usesFieldIds) {
      return caseSensitive ? Match.FIELD_ID : Match.FIELD_ID_IGNORING_CASE;
    }
    return caseSensitive ? Match.NAME : Match.NAME_IGNORING_CASE;
  }

  List<Evidence> ignoredEvidence() {
    return SWITCHES.keySet().stream().filter(kind -> !hadoop().getBoolean(SWITCHES.get(kind), true)).collect(toList());
  }

  /** Unlike Plinth, parquet-java does not by default. */
  boolean checksCrcs() {
    return hadoop().getBoolean(ParquetInputFormat.PAGE_VERIFY_CHECKSUM_ENABLED, false);
  }
}
