package dev.plinth.spark.expr;

import static java.util.stream.Collectors.toList;

import dev.plinth.DataType;
import dev.plinth.DataType.Kind;
import dev.plinth.DataType.Unit;
import dev.plinth.Field;
import dev.plinth.Schema;
import dev.plinth.spark.base.Declined;
import dev.plinth.spark.base.Shims;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.execution.datasources.parquet.ParquetUtils;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DayTimeIntervalType;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.types.YearMonthIntervalType;

/** Spark's types as Plinth's. Every field is nullable, as it is in Spark's file scans, but for the key of a map. */
public final class SparkTypes {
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

  /** Each takes a native call to make, and planning asks for thousands. */
  private static final Map<org.apache.spark.sql.types.DataType, DataType> FLAT = new ConcurrentHashMap<>();

  private SparkTypes() {}

  public static Schema schema(StructType columns, boolean withIds) throws Declined {
    return Schema.of(fields(columns, withIds));
  }

  /** A type that is not nested. */
  public static DataType flat(org.apache.spark.sql.types.DataType type) throws Declined {
    DataType known = FLAT.get(type);
    if (known == null) {
      FLAT.put(type, known = newFlat(type));
    }
    return known;
  }

  private static DataType newFlat(org.apache.spark.sql.types.DataType type) throws Declined {
    if (KINDS.containsKey(type)) {
      return DataType.of(KINDS.get(type));
    } else if (Shims.isPlainString(type)) {
      return DataType.of(Kind.STRING);
    } else if (type instanceof DecimalType && ((DecimalType) type).scale() >= 0) {
      return DataType.decimal(((DecimalType) type).precision(), ((DecimalType) type).scale());
    } else if (isInterval(type)) {
      return DataType.of(type instanceof YearMonthIntervalType ? Kind.INT32 : Kind.INT64);
    } else if (isTimestamp(type)) {
      return DataType.timestamp(Unit.MICROSECOND, type.equals(DataTypes.TimestampType));
    }
    throw new Declined("the type " + type.catalogString() + " is not supported");
  }

  /** Declines a type that Plinth lacks. */
  public static void check(org.apache.spark.sql.types.DataType type) throws Declined {
    nested(type, false);
  }

  /** Any type, as a plan's message has it. */
  public static Object message(org.apache.spark.sql.types.DataType type) throws Declined {
    return message(nested(type, false));
  }

  public static List<org.apache.spark.sql.types.DataType> typesOf(StructType struct) {
    return Stream.of(struct.fields()).map(StructField::dataType).collect(toList());
  }

  public static List<org.apache.spark.sql.types.DataType> typesOf(List<? extends Expression> expressions) {
    return expressions.stream().map(Expression::dataType).collect(toList());
  }

  public static boolean isTimestamp(org.apache.spark.sql.types.DataType type) {
    return type.equals(DataTypes.TimestampType) || type.equals(DataTypes.TimestampNTZType);
  }

  /** Whether it counts months or microseconds. */
  public static boolean isInterval(org.apache.spark.sql.types.DataType type) {
    return type instanceof YearMonthIntervalType || type instanceof DayTimeIntervalType;
  }

  public static boolean isFloat(org.apache.spark.sql.types.DataType type) {
    return type.equals(DataTypes.FloatType) || type.equals(DataTypes.DoubleType);
  }

  public static boolean isBytes(org.apache.spark.sql.types.DataType type) {
    return type instanceof StringType || type.equals(DataTypes.BinaryType);
  }

  public static boolean isNested(org.apache.spark.sql.types.DataType type) {
    return type instanceof ArrayType || type instanceof MapType || type instanceof StructType;
  }

  private static Object message(DataType type) {
    switch (type.kind()) {
      case DECIMAL:
        return Map.of("decimal", List.of(type.precision(), type.scale()));
      case TIMESTAMP:
        return Map.of("timestamp", Map.of("utc", type.isUtc()));
      case LIST:
        return Map.of("list", message(type.children().get(0).type()));
      case MAP:
        var entry = type.children().get(0).type().children().stream();
        return Map.of("map", entry.map(field -> message(field.type())).collect(toList()));
      case STRUCT:
        var fields = type.children().stream().map(field -> List.of(field.name(), message(field.type())));
        return Map.of("struct", fields.collect(toList()));
      default:
        return type.kind().name().toLowerCase(Locale.ROOT);
    }
  }

  private static DataType nested(org.apache.spark.sql.types.DataType type, boolean withIds) throws Declined {
    if (type instanceof ArrayType) {
      return DataType.list(Field.of("element", nested(((ArrayType) type).elementType(), withIds), true));
    } else if (type instanceof MapType) {
      Field key = Field.of("key", nested(((MapType) type).keyType(), withIds), false);
      return DataType.map(key, Field.of("value", nested(((MapType) type).valueType(), withIds), true));
    } else if (type instanceof StructType && !((StructType) type).isEmpty()) {
      return DataType.struct(fields((StructType) type, withIds));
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
