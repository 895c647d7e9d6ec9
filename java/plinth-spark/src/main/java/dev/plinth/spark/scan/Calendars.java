package dev.plinth.spark.scan;

import dev.plinth.Batch;
import dev.plinth.Column;
import dev.plinth.DataType.Kind;
import dev.plinth.DeviceStream;
import dev.plinth.Leaf;
import dev.plinth.ParquetFile;
import dev.plinth.Reduction;
import dev.plinth.Scalar;
import dev.plinth.spark.base.Declined;
import dev.plinth.spark.expr.SparkTypes;
import org.apache.spark.sql.catalyst.util.RebaseDateTime;
import org.apache.spark.sql.execution.datasources.DataSourceUtils;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;

/**
 * Spark 2 and Hive wrote the hybrid Julian calendar, and Spark shifts or refuses their dates before 1582 and timestamps
 * before 1900. Later values are the same in both calendars, so Plinth reads such files until it meets an earlier one.
 */
final class Calendars {
  private Calendars() {}

  /** The footer decides if Spark wrote the file, and otherwise the settings do. */
  static boolean mayDiffer(ReadSpec spec, ParquetFile file) {
    if (!wants(spec, DataTypes.DateType) && !wantsTimestamps(spec)) {
      return false;
    }
    return isRebased(DataSourceUtils.datetimeRebaseSpec(file.keyValues()::get, spec.datetimeRebaseMode))
        || readsInt96(spec, file)
            && isRebased(DataSourceUtils.int96RebaseSpec(file.keyValues()::get, spec.int96RebaseMode));
  }

  /** True also where the file's INT96 columns are other than the wanted timestamps. */
  static boolean readsInt96(ReadSpec spec, ParquetFile file) {
    return wantsTimestamps(spec)
        && file.leaves().stream().anyMatch(leaf -> leaf.physicalType() == Leaf.PhysicalType.INT96);
  }

  static void declineAncient(DeviceStream stream, Batch batch) throws Declined {
    for (int index = 0; index < batch.schema().fields().size(); index++) {
      if (hasAncient(stream, batch.column(index))) {
        String name = batch.schema().fields().get(index).name();
        throw new Declined("\"" + name + "\" has an ancient date or time, which may be in the Julian calendar");
      }
    }
  }

  private static boolean hasAncient(DeviceStream stream, Column column) {
    Kind kind = column.type().kind();
    if (kind == Kind.DATE || kind == Kind.TIMESTAMP) {
      long firstSafe = kind == Kind.DATE ? RebaseDateTime.lastSwitchJulianDay() : RebaseDateTime.lastSwitchJulianTs();
      Scalar least = stream.reduce(column, Reduction.min()).get(0);
      return !least.isNull() && least.asLong() < firstSafe;
    }
    for (int child = 0; child < column.type().children().size(); child++) {
      if (hasAncient(stream, column.child(child))) {
        return true;
      }
    }
    return false;
  }

  private static boolean isRebased(RebaseDateTime.RebaseSpec rebase) {
    return !rebase.mode().toString().equals("CORRECTED");
  }

  private static boolean wantsTimestamps(ReadSpec spec) {
    return spec.columns.existsRecursively(SparkTypes::isTimestamp);
  }

  private static boolean wants(ReadSpec spec, DataType type) {
    return spec.columns.existsRecursively(type::equals);
  }
}
