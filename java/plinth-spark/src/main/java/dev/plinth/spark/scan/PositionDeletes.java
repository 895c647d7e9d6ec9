package dev.plinth.spark.scan;

import dev.plinth.Batch;
import dev.plinth.BatchReader;
import dev.plinth.Column;
import dev.plinth.DataType;
import dev.plinth.DataType.Kind;
import dev.plinth.DeviceStream;
import dev.plinth.Expr;
import dev.plinth.Field;
import dev.plinth.ParquetFile;
import dev.plinth.Scan;
import dev.plinth.Split;
import dev.plinth.spark.base.Declined;
import dev.plinth.spark.exec.Downloads;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.BitSet;
import java.util.OptionalInt;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.types.Types.NestedField;

/** Iceberg's Parquet files of deleted rows. Its own reader takes them a row at a time, while the GPU waits. */
final class PositionDeletes {
  private PositionDeletes() {}

  /** Adds the rows that such a file deletes from the data file at a path. */
  static void mark(DeviceStream stream, FileSource source, String path, BitSet deleted) throws Declined {
    try (source; ParquetFile file = ParquetFile.open(source)) {
      Scan scan = Scan.builder()
          .add(file, Split.all())
          .filter(Expr.col(nameOf(MetadataColumns.DELETE_FILE_PATH, file)).eq(Expr.lit(path)))
          .columns(nameOf(MetadataColumns.DELETE_FILE_POS, file))
          .remote(source.isRemote())
          .batchBytes(Downloads.BATCH_BYTES)
          .build();
      try (BatchReader reader = stream.read(scan)) {
        for (Batch next; (next = reader.next()) != null; ) {
          try (Batch rows = next) {
            markListed(stream, rows.column(0), deleted);
          }
        }
      }
    }
  }

  private static String nameOf(NestedField wanted, ParquetFile file) throws Declined {
    return file.schema().fields().stream()
        .filter(field -> field.id().equals(OptionalInt.of(wanted.fieldId())) && !field.isNullable())
        .map(Field::name)
        .findAny()
        .orElseThrow(() -> new Declined("a file of its deleted rows lacks the required column " + wanted.name()));
  }

  private static void markListed(DeviceStream stream, Column rows, BitSet deleted) throws Declined {
    if (!rows.type().equals(DataType.of(Kind.INT64))) {
      throw new Declined("its deleted rows are numbered by " + rows.type());
    }
    var all = ByteBuffer.wrap(stream.toByteArray(rows.values().orElseThrow())).order(ByteOrder.LITTLE_ENDIAN);
    for (long row = rows.offset(); row < rows.offset() + rows.length(); row++) {
      DataSplit.delete(deleted, all.getLong(Math.toIntExact(Long.BYTES * row)));
    }
  }
}
