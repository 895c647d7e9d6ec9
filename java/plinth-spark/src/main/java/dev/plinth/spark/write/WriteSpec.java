package dev.plinth.spark.write;

import dev.plinth.Annotation;
import dev.plinth.Batch;
import dev.plinth.DeviceStream;
import dev.plinth.Field;
import dev.plinth.Reduction;
import dev.plinth.Scalar;
import dev.plinth.Schema;
import dev.plinth.WriteOptions;
import dev.plinth.spark.base.Declined;
import dev.plinth.spark.expr.SparkTypes;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.apache.hadoop.conf.Configuration;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.util.RebaseDateTime;
import org.apache.spark.sql.execution.datasources.DataSourceUtils;
import org.apache.spark.sql.execution.datasources.parquet.ParquetOptions;
import org.apache.spark.sql.execution.datasources.parquet.ParquetReadSupport;
import org.apache.spark.sql.execution.datasources.parquet.ParquetUtils;
import org.apache.spark.sql.execution.datasources.parquet.ParquetWriteSupport;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/** How the files of one write are to be, so that they read as Spark's would. */
public final class WriteSpec implements Serializable {
  private static final long serialVersionUID = 1;

  private final StructType columns;
  private final String codec;
  private final boolean writesIds;
  private final boolean writesInt96;
  private final String sparkVersion;
  private final String zone;
  private final String dateMode;
  private final String int96Mode;

  /** Declines a write that Plinth would make otherwise than Spark. */
  public WriteSpec(SparkSession session, StructType columns, scala.collection.immutable.Map<String, String> options)
      throws Declined {
    SQLConf conf = session.sessionState().conf();
    this.columns = columns;
    codec = new ParquetOptions(options, conf).compressionCodecClassName();
    writesIds = conf.parquetFieldIdWriteEnabled();
    String timestamps = conf.parquetOutputTimestampType().toString();
    writesInt96 = timestamps.equals("INT96");
    sparkVersion = org.apache.spark.package$.MODULE$.SPARK_VERSION_SHORT();
    zone = conf.sessionLocalTimeZone();
    dateMode = conf.getConfString(SQLConf.PARQUET_REBASE_MODE_IN_WRITE().key()).toUpperCase(Locale.ROOT);
    int96Mode = conf.getConfString(SQLConf.PARQUET_INT96_REBASE_MODE_IN_WRITE().key()).toUpperCase(Locale.ROOT);

    boolean hasInstants = columns.existsRecursively(DataTypes.TimestampType::equals);
    if (columns.isEmpty()) {
      throw new Declined("it has no columns but the partitions'");
    } else if (conf.writeLegacyParquetFormat()) {
      throw new Declined("Plinth does not write Spark's legacy format");
    } else if (hasInstants && timestamps.equals("TIMESTAMP_MILLIS")) {
      throw new Declined("Plinth does not write timestamps in milliseconds");
    } else if (hasInstants && writesInt96 && conf.isParquetINT96TimestampConversion()) {
      throw new Declined("the session shifts the INT96 timestamps of any writer but parquet-java");
    }
    checkCalendars();
    schema();
    WriterSettings.of(session.sessionState().newHadoopConfWithOptions(options), codec, columns);
  }

  /** Under a null, a nested column may hold any value, so its least would not tell whether Spark refuses one. */
  private void checkCalendars() throws Declined {
    for (StructField column : columns.fields()) {
      if (column.dataType().existsRecursively(type -> modeOf(type).equals("LEGACY"))) {
        throw new Declined("Plinth does not write the Julian calendar");
      } else if (SparkTypes.isNested(column.dataType())
          && column.dataType().existsRecursively(type -> modeOf(type).equals("EXCEPTION"))) {
        throw new Declined("the session refuses ancient dates and times, and " + column.name() + " nests some");
      }
    }
  }

  private String modeOf(DataType type) {
    boolean isInstant = type.equals(DataTypes.TimestampType);
    return isInstant && writesInt96 ? int96Mode : isInstant || type.equals(DataTypes.DateType) ? dateMode : "CORRECTED";
  }

  /** Fails as Spark would, if the session refuses one of a batch's dates or times. */
  void checkDates(DeviceStream stream, Batch batch) {
    for (int place = 0; place < columns.size(); place++) {
      DataType type = columns.fields()[place].dataType();
      if (modeOf(type).equals("EXCEPTION")) {
        boolean isDate = type.equals(DataTypes.DateType);
        long first = isDate ? RebaseDateTime.lastSwitchGregorianDay() : RebaseDateTime.lastSwitchGregorianTs();
        Scalar least = stream.reduce(batch.column(place), Reduction.min()).get(0);
        if (!least.isNull() && least.asLong() < first) {
          throw DataSourceUtils.newRebaseExceptionInWrite(!isDate && writesInt96 ? "Parquet INT96" : "Parquet");
        }
      }
    }
  }

  Schema schema() throws Declined {
    return Schema.of(fieldsOf(columns));
  }

  WriteOptions options(Configuration job) throws Declined {
    WriteOptions.Builder options = WriterSettings.of(job, codec, columns)
        .keyValue("org.apache.spark.version", sparkVersion)
        .keyValue(ParquetReadSupport.SPARK_METADATA_KEY(), job.get(ParquetWriteSupport.SPARK_ROW_SCHEMA()));
    if (dateMode.equals("LEGACY")) {
      options.keyValue("org.apache.spark.legacyDateTime", "");
    }
    if (int96Mode.equals("LEGACY")) {
      options.keyValue("org.apache.spark.legacyINT96", "");
    }
    if (dateMode.equals("LEGACY") || int96Mode.equals("LEGACY")) {
      options.keyValue("org.apache.spark.timeZone", zone);
    }
    return options.build();
  }

  private List<Field> fieldsOf(StructType struct) throws Declined {
    List<Field> fields = new ArrayList<>();
    for (StructField each : struct.fields()) {
      Field field = fieldOf(each.name(), each.dataType(), each.nullable());
      fields.add(writesIds && ParquetUtils.hasFieldId(each) ? field.withId(ParquetUtils.getFieldId(each)) : field);
    }
    return fields;
  }

  private Field fieldOf(String name, DataType type, boolean isNullable) throws Declined {
    dev.plinth.DataType own;
    if (type instanceof ArrayType) {
      own = dev.plinth.DataType.list(
          fieldOf("element", ((ArrayType) type).elementType(), ((ArrayType) type).containsNull()));
    } else if (type instanceof MapType) {
      MapType map = (MapType) type;
      own = dev.plinth.DataType.map(
          fieldOf("key", map.keyType(), false), fieldOf("value", map.valueType(), map.valueContainsNull()));
    } else {
      own = type instanceof StructType ? dev.plinth.DataType.struct(fieldsOf((StructType) type))
          : SparkTypes.flat(type);
    }
    boolean isInt96 = writesInt96 && type.equals(DataTypes.TimestampType);
    return Field.of(name, own, isNullable).withAnnotation(isInt96 ? Annotation.of(Annotation.Kind.INT96) : null);
  }
}
