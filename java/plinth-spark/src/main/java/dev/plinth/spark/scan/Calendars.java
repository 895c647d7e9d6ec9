package dev.plinth.spark.scan;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.plinth.Batch;
import dev.plinth.Column;
import dev.plinth.DataType.Kind;
import dev.plinth.DeviceStream;
import dev.plinth.Expr;
import dev.plinth.Field;
import dev.plinth.Leaf;
import dev.plinth.ParquetFile;
import dev.plinth.Reduction;
import dev.plinth.Scalar;
import dev.plinth.spark.base.Declined;
import dev.plinth.spark.expr.Parts;
import dev.plinth.spark.expr.SparkTypes;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.spark.sql.catalyst.util.RebaseDateTime;
import org.apache.spark.sql.catalyst.util.RebaseDateTime.RebaseSpec;
import org.apache.spark.sql.execution.datasources.DataSourceUtils;
import org.apache.spark.sql.types.DataTypes;

/**
 * How to rebase the dates and timestamps of some files. Spark 2 and Hive wrote the hybrid Julian calendar, and Spark
 * shifts or refuses their dates before 1582 and timestamps before 1900.
 *
 * <p>A table has pairs, in order: a value, and what to add from there on. What is before its first is Spark's to read.
 */
final class Calendars {
  private static final long[] GREGORIAN = {Long.MIN_VALUE, 0};
  private static final long[] MODERN_DAYS = {RebaseDateTime.lastSwitchJulianDay(), 0};
  private static final long[] MODERN_MICROS = {RebaseDateTime.lastSwitchJulianTs(), 0};

  private final long[] days;
  private final long[] micros;

  private Calendars(long[] days, long[] micros) {
    this.days = days;
    this.micros = micros;
  }

  /** The footer decides if Spark wrote the file, and otherwise the settings do. */
  static Calendars of(ReadSpec spec, ParquetFile file) {
    if (!spec.followsSpark) {
      return new Calendars(GREGORIAN, GREGORIAN);
    }
    RebaseSpec rebase = DataSourceUtils.datetimeRebaseSpec(file.keyValues()::get, spec.datetimeRebaseMode);
    long[] days = spec.columns.existsRecursively(DataTypes.DateType::equals)
        ? choose(rebase, () -> Julian.DAYS, MODERN_DAYS)
        : GREGORIAN;
    long[] micros = microsOf(spec, rebase);
    if (readsInt96(spec, file)) {
      long[] ofInt96 = microsOf(spec, DataSourceUtils.int96RebaseSpec(file.keyValues()::get, spec.int96RebaseMode));
      boolean hasOthers =
          file.leaves().stream().anyMatch(leaf -> leaf.type().kind() == Kind.TIMESTAMP && !isInt96(leaf));
      micros = hasOthers && micros != ofInt96 ? MODERN_MICROS : ofInt96;
    }
    return new Calendars(days, micros);
  }

  /** True also where the file's INT96 columns are other than the wanted timestamps. */
  static boolean readsInt96(ReadSpec spec, ParquetFile file) {
    return spec.columns.existsRecursively(SparkTypes::isTimestamp)
        && file.leaves().stream().anyMatch(Calendars::isInt96);
  }

  /** For batches that may have rows of both. */
  Calendars with(Calendars other) {
    return new Calendars(days == other.days ? days : MODERN_DAYS, micros == other.micros ? micros : MODERN_MICROS);
  }

  boolean areGregorian() {
    return days == GREGORIAN && micros == GREGORIAN;
  }

  /** A batch for the caller to close. */
  Batch rebased(DeviceStream stream, Batch batch) throws Declined {
    if (areGregorian()) {
      return batch.retain();
    }
    List<Column> columns = new ArrayList<>();
    try {
      for (Field field : batch.schema().fields()) {
        Column column = batch.column(columns.size());
        columns.add(hasAncient(stream, column, field.name()) ? rebased(stream, column) : column.retain());
      }
      return Batch.of(batch.schema(), batch.rows(), columns);
    } finally {
      columns.forEach(Column::close);
    }
  }

  private Column rebased(DeviceStream stream, Column column) {
    Parts parts = new Parts();
    parts.call("rebased", parts.column("old"), parts.table(Parts.bytesOf(days)), parts.table(Parts.bytesOf(micros)));
    try (Batch alone = Batch.of(List.of("old"), List.of(column))) {
      return stream.evaluate(alone, Expr.fromMessage(Parts.json(parts)));
    }
  }

  private boolean hasAncient(DeviceStream stream, Column column, String name) throws Declined {
    Kind kind = column.type().kind();
    if (kind == Kind.DATE || kind == Kind.TIMESTAMP) {
      long[] table = kind == Kind.DATE ? days : micros;
      Scalar least = stream.reduce(column, Reduction.min()).get(0);
      if (!least.isNull() && least.asLong() < table[0]) {
        throw new Declined("\"" + name + "\" has an ancient date or time, which may be in the Julian calendar");
      }
      return !least.isNull() && least.asLong() < table[table.length - 2];
    }
    boolean hasAny = false;
    for (int child = 0; child < column.type().children().size(); child++) {
      hasAny |= hasAncient(stream, column.child(child), name);
    }
    return hasAny;
  }

  private static boolean isInt96(Leaf leaf) {
    return leaf.physicalType() == Leaf.PhysicalType.INT96;
  }

  /** A timestamp without a zone is rebased only if the file has it as a date. */
  private static long[] microsOf(ReadSpec spec, RebaseSpec rebase) {
    if (spec.columns.existsRecursively(DataTypes.TimestampNTZType::equals)) {
      return choose(rebase, () -> MODERN_MICROS, MODERN_MICROS);
    }
    boolean isWanted = spec.columns.existsRecursively(SparkTypes::isTimestamp);
    return isWanted ? choose(rebase, () -> Julian.MICROS.getOrDefault(rebase.timeZone(), MODERN_MICROS), MODERN_MICROS)
                    : GREGORIAN;
  }

  private static long[] choose(RebaseSpec rebase, Supplier<long[]> legacy, long[] refusing) {
    String mode = rebase.mode().toString();
    return mode.equals("CORRECTED") ? GREGORIAN : mode.equals("LEGACY") ? legacy.get() : refusing;
  }

  /** Spark's own shifts, from the year 1 on. They are loaded when a file first needs them. */
  private static final class Julian {
    private static final int FIRST_DAY = -719_164;

    static final long[] DAYS = IntStream.rangeClosed(FIRST_DAY, RebaseDateTime.lastSwitchJulianDay())
        .filter(day -> day == FIRST_DAY || shiftOf(day) != shiftOf(day - 1))
        .boxed()
        .flatMapToLong(day -> LongStream.of(day, shiftOf(day)))
        .toArray();

    /** By the name of the writer's zone. */
    static final Map<String, long[]> MICROS = new HashMap<>();

    static {
      try (InputStream text = RebaseDateTime.class.getResourceAsStream("/julian-gregorian-rebase-micros.json")) {
        for (JsonNode zone : new ObjectMapper().readTree(text)) {
          long[] table = new long[2 * zone.get("switches").size()];
          Arrays.setAll(table, at -> zone.get(at % 2 == 0 ? "switches" : "diffs").get(at / 2).asLong() * 1_000_000);
          MICROS.put(zone.get("tz").asText(), table);
        }
      } catch (IOException failure) {
        throw new UncheckedIOException(failure);
      }
    }

    private static int shiftOf(int day) {
      return RebaseDateTime.rebaseJulianToGregorianDays(day) - day;
    }
  }
}
