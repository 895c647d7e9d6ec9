package dev.plinth.spark.scan;

import dev.plinth.DataType;
import dev.plinth.DataType.Kind;
import dev.plinth.DataType.Unit;
import dev.plinth.Field;
import dev.plinth.ParquetFile;
import dev.plinth.spark.base.Declined;
import dev.plinth.spark.expr.SparkTypes;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.spark.sql.execution.datasources.parquet.ParquetUtils;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/**
 * Declines a file unless Plinth reads from it just what Spark would. Plinth converts more types than Spark does, and
 * where Spark refuses, the query must fail with Spark's own error.
 */
final class FileCheck {
  /** Marks a field that is not null where a file lacks it. */
  static final String DEFAULT_VALUE = "EXISTS_DEFAULT";
  /** The digits before the point that Spark asks of a decimal, to read integers of 32 and of 64 bits into it. */
  private static final int INT_DIGITS = 10;

  private static final int LONG_DIGITS = 20;

  private final ReadSpec spec;
  private final String fileName;

  private FileCheck(ReadSpec spec, String fileName) {
    this.spec = spec;
    this.fileName = fileName;
  }

  static void check(ReadSpec spec, ParquetFile file, String fileName) throws Declined {
    FileCheck check = new FileCheck(spec, fileName);
    if (ParquetUtils.hasFieldIds(spec.columns) && !hasIds(file.schema().fields())) {
      throw check.declined("it has no field ids");
    }
    if (!spec.takesInt96AsItIs && Calendars.readsInt96(spec, file)) {
      throw check.declined("the session converts or refuses INT96 timestamps");
    }
    check.fields(file.schema().fields(), spec.columns);
  }

  /** Declines a file that lacks one of some columns, unless it is null there. They have ids. */
  static void checkHasValues(ParquetFile file, StructType columns) throws Declined {
    for (StructField wanted : columns.fields()) {
      OptionalInt id = OptionalInt.of(ParquetUtils.getFieldId(wanted));
      if (wanted.metadata().contains(DEFAULT_VALUE)
          && file.schema().fields().stream().noneMatch(it -> it.id().equals(id))) {
        throw new Declined("it lacks a column that has a default value");
      }
    }
  }

  private static boolean hasIds(List<Field> fields) {
    return fields.stream().anyMatch(field -> field.id().isPresent() || hasIds(field.type().children()));
  }

  /** Returns whether the file has any of them. */
  private boolean fields(List<Field> stored, StructType wanted) throws Declined {
    if (spec.followsSpark && spec.usesFieldIds && ParquetUtils.hasFieldIds(wanted)) {
      checkIds(stored, wanted);
    }
    boolean hasAny = false;
    for (StructField field : wanted.fields()) {
      // Plinth's scan refuses a field with two matches.
      Optional<Field> match = stored.stream().filter(each -> matches(each, field)).findFirst();
      if (match.isPresent()) {
        type(field.name(), match.get().type(), field.dataType());
        hasAny = true;
      } else if (field.metadata().contains(DEFAULT_VALUE)) {
        throw declined("it lacks \"" + field.name() + "\", which has a default value");
      }
    }
    return hasAny;
  }

  /** Spark picks a field by its id, and then looks up its wanted type by its name or its id, which may find another. */
  private void checkIds(List<Field> stored, StructType wanted) throws Declined {
    Map<String, StructField> byName = new HashMap<>();
    Set<Integer> ids = new HashSet<>();
    for (StructField field : wanted.fields()) {
      byName.put(folded(field.name()), field);
      if (ParquetUtils.hasFieldId(field) && !ids.add(ParquetUtils.getFieldId(field))) {
        throw declined("the field id of \"" + field.name() + "\" is wanted twice");
      }
    }
    for (Field field : stored) {
      StructField namesake = byName.get(folded(field.name()));
      boolean isWantedById = field.id().isPresent() && ids.contains(field.id().getAsInt());
      if (isWantedById
          && namesake != null
          && Stream.of(wanted.fields()).anyMatch(each -> isMistaken(field, each, namesake))) {
        throw declined("\"" + field.name() + "\" has the id of one wanted field, and the name of another");
      }
    }
  }

  /** It does no harm if the namesake has the same type, and is read from elsewhere. */
  private boolean isMistaken(Field stored, StructField wanted, StructField namesake) {
    return wanted != namesake
        && matches(stored, wanted)
        && (matches(stored, namesake) || !wanted.dataType().equals(namesake.dataType()));
  }

  private boolean matches(Field stored, StructField wanted) {
    if (spec.usesFieldIds && ParquetUtils.hasFieldId(wanted)) {
      return stored.id().equals(OptionalInt.of(ParquetUtils.getFieldId(wanted)));
    }
    return folded(stored.name()).equals(folded(wanted.name()));
  }

  private String folded(String name) {
    return spec.caseSensitive ? name : name.toLowerCase(Locale.ROOT);
  }

  private void type(String name, DataType stored, org.apache.spark.sql.types.DataType wanted) throws Declined {
    if (wanted instanceof ArrayType && stored.kind() == Kind.LIST) {
      type(name, stored.children().get(0).type(), ((ArrayType) wanted).elementType());
    } else if (wanted instanceof MapType && stored.kind() == Kind.MAP) {
      List<Field> entry = stored.children().get(0).type().children();
      type(name, entry.get(0).type(), ((MapType) wanted).keyType());
      type(name, entry.get(1).type(), ((MapType) wanted).valueType());
    } else if (wanted instanceof StructType && stored.kind() == Kind.STRUCT) {
      // Whether such a struct is null or a struct of nulls depends on Spark's version and settings.
      if (!fields(stored.children(), (StructType) wanted)) {
        throw declined("it has none of the wanted fields of \"" + name + "\"");
      }
    } else if (SparkTypes.isNested(wanted) || !converts(stored, SparkTypes.flat(wanted))) {
      throw declined("\"" + name + "\" is " + stored + " there, and is wanted as " + wanted.catalogString());
    }
  }

  private boolean converts(DataType from, DataType to) {
    if (spec.widensTypes) {
      return widens(from, to);
    }
    boolean isTimestamp = from.kind() == Kind.TIMESTAMP && to.kind() == Kind.TIMESTAMP;
    return from.equals(to) || isTimestamp && to.isUtc() && widens(from, to);
  }

  /** The conversions of Spark's ParquetVectorUpdaterFactory that keep every value. */
  private static boolean widens(DataType from, DataType to) {
    Kind kind = from.kind();
    switch (to.kind()) {
      case INT16:
        return Set.of(Kind.INT8, Kind.UINT8, Kind.INT16).contains(kind);
      case INT32:
        return fitsInt(kind);
      case INT64:
        return fitsInt(kind) || kind == Kind.UINT32 || kind == Kind.INT64;
      case FLOAT64:
        return fitsInt(kind) || kind == Kind.FLOAT32 || kind == Kind.FLOAT64;
      case DECIMAL:
        return widensToDecimal(from, to.precision() - to.scale(), to.scale());
      case TIMESTAMP:
        return kind == Kind.TIMESTAMP ? from.unit() != Unit.NANOSECOND : kind == Kind.DATE && !to.isUtc();
      case STRING:
        return kind == Kind.STRING || kind == Kind.BINARY;
      case BINARY:
        return kind == Kind.STRING || kind == Kind.BINARY || kind == Kind.FIXED_BINARY;
      default:
        return kind == to.kind();
    }
  }

  private static boolean fitsInt(Kind kind) {
    return Set.of(Kind.INT8, Kind.UINT8, Kind.INT16, Kind.UINT16, Kind.INT32).contains(kind);
  }

  private static boolean widensToDecimal(DataType from, int wholeDigits, int scale) {
    switch (from.kind()) {
      case DECIMAL:
        return scale >= from.scale() && wholeDigits >= from.precision() - from.scale();
      case INT8:
      case INT16:
      case INT32:
        return wholeDigits >= INT_DIGITS;
      case INT64:
        return wholeDigits >= LONG_DIGITS;
      case UINT64:
        return wholeDigits == LONG_DIGITS && scale == 0;
      default:
        return false;
    }
  }

  private Declined declined(String problem) {
    return new Declined(fileName + ": " + problem);
  }
}
