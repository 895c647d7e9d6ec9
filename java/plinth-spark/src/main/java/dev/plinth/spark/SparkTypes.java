package dev.plinth.spark;

import dev.plinth.DataType;
import dev.plinth.DataType.Kind;
import dev.plinth.DataType.Unit;
import dev.plinth.Field;
import dev.plinth.Schema;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.execution.datasources.parquet.ParquetUtils;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/** Spark's types as Plinth's. Every field is nullable, as it is in Spark's file scans, but for the key of a map. */
final class SparkTypes {
  private static final Map<org.apache.spark.sql.types.DataType, Kind> KINDS = Map.of(
      DataTypes.BooleanType, Kind.BOOLEAN,
      DataTypes.ByteType, Kind.INT8,
      DataTypes.ShortType, Kind.INT16,
      DataTypes.IntegerType, Kind.INT32,
      DataTypes.LongType, Kind.INT64,
      DataTypes.FloatType, Kind.FLOAT32,
      DataTypes.DoubleType, Kind.FLOAT64,
      DataTypes.DateType, Kind.DATE,
      DataTypes.BinaryType, Kind.BINARY);

  private SparkTypes() {}

  static Schema schema(StructType columns, boolean withIds) throws Declined {
    return Schema.of(fields(columns, withIds));
  }

  /** A type that is not nested. */
  static DataType flat(org.apache.spark.sql.types.DataType type) throws Declined {
    if (KINDS.containsKey(type)) {
      return DataType.of(KINDS.get(type));
    } else if (Shims.isPlainString(type)) {
      return DataType.of(Kind.STRING);
    } else if (type instanceof DecimalType decimal && decimal.scale() >= 0) {
      return DataType.decimal(decimal.precision(), decimal.scale());
    } else if (isTimestamp(type)) {
      return DataType.timestamp(Unit.MICROSECOND, type.equals(DataTypes.TimestampType));
    }
    throw new Declined("the type " + type.catalogString() + " is not supported");
  }

  static boolean isTimestamp(org.apache.spark.sql.types.DataType type) {
    return type.equals(DataTypes.TimestampType) || type.equals(DataTypes.TimestampNTZType);
  }

  private static DataType nested(org.apache.spark.sql.types.DataType type, boolean withIds) throws Declined {
    if (type instanceof ArrayType array) {
      return DataType.list(Field.of("element", nested(array.elementType(), withIds), true));
    } else if (type instanceof MapType map) {
      Field key = Field.of("key", nested(map.keyType(), withIds), false);
      return DataType.map(key, Field.of("value", nested(map.valueType(), withIds), true));
    } else if (type instanceof StructType struct && !struct.isEmpty()) {
      return DataType.struct(fields(struct, withIds));
    }
    return flat(type);
  }

  private static List<Field> fields(StructType struct, boolean withIds) throws Declined {
    List<Field> fields = new ArrayList<>();
    for (StructField each : struct.fields()) {
      Field field = Field.of(each.name(), nested(each.dataType(), withIds), true);
      fields.add(withIds && ParquetUtils.hasFieldId(each) ? field.withId(ParquetUtils.getFieldId(each)) : field);
    }
    return fields;
  }
}
