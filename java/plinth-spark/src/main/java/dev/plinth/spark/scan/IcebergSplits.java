package dev.plinth.spark.scan;

import static java.util.stream.Collectors.toList;

import dev.plinth.ParquetFile;
import dev.plinth.spark.base.Declined;
import dev.plinth.spark.base.Scala;
import dev.plinth.spark.base.Shims;
import dev.plinth.spark.exec.DeviceTask;
import dev.plinth.spark.exec.SparkRows;
import java.io.IOException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collection;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.commons.lang3.SerializationUtils;
import org.apache.commons.lang3.reflect.FieldUtils;
import org.apache.commons.lang3.reflect.MethodUtils;
import org.apache.hadoop.io.IOUtils;
import org.apache.iceberg.BaseScanTaskGroup;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileContent;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.ScanTaskGroup;
import org.apache.iceberg.Schema;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.BaseDeleteLoader;
import org.apache.iceberg.data.DeleteLoader;
import org.apache.iceberg.hadoop.HadoopInputFile;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.IOUtil;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.RangeReadable;
import org.apache.iceberg.io.SeekableInputStream;
import org.apache.iceberg.spark.SparkUtil;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.connector.read.InputPartition;
import org.apache.spark.sql.connector.read.PartitionReader;
import org.apache.spark.sql.connector.read.PartitionReaderFactory;

/** One task's splits of an {@link IcebergTable}. Its library opens the files and decodes most deletes. */
final class IcebergSplits {
  private final DeviceTask task;
  private final PartitionReaderFactory readers;
  /** The deletes that the last split needed, which the next likely needs too. */
  private Map<Set<String>, EqualityDeletes> keys = Map.of();

  private String positionsPath;
  private BitSet positions;

  IcebergSplits(DeviceTask task, PartitionReaderFactory readers) {
    this.task = task;
    this.readers = readers;
    task.onClose(() -> keys.values().forEach(EqualityDeletes::close));
  }

  static long bytesOf(InputPartition input) {
    return groupOf(input).sizeBytes();
  }

  private static ScanTaskGroup<?> groupOf(InputPartition input) {
    return (ScanTaskGroup<?>) Shims.call(input, "taskGroup");
  }

  List<DataSplit> of(List<InputPartition> inputs) {
    List<DataSplit> splits = new ArrayList<>();
    inputs.forEach(
        input -> groupOf(input).tasks().forEach(each -> splits.add(new Scanned(input, each.asFileScanTask()))));
    return splits;
  }

  private final class Scanned extends DataSplit {
    private final InputPartition input;
    private final FileScanTask scanned;

    Scanned(InputPartition input, FileScanTask scanned) {
      super(scanned.file().location(), scanned.start(), scanned.length());
      this.input = input;
      this.scanned = scanned;
    }

    private Table table() {
      return (Table) Shims.call(input, "table");
    }

    /** A later release may give a scan its own credentials. */
    private InputFile fileOf(ContentFile<?> file) {
      boolean hasOwn = MethodUtils.getMatchingMethod(input.getClass(), "io") != null;
      return (hasOwn ? (FileIO) Shims.call(input, "io") : table().io())
          .newInputFile(file.location(), file.fileSizeInBytes());
    }

    @Override
    FileSource open(ReadAhead ahead) throws Declined, IOException {
      if (scanned.file().format() != FileFormat.PARQUET) {
        throw new Declined("it is " + scanned.file().format() + ", not Parquet");
      } else if (scanned.file().keyMetadata() != null
          || scanned.deletes().stream().anyMatch(it -> it.keyMetadata() != null)) {
        throw new Declined("it is encrypted");
      }
      return sourceOf(fileOf(scanned.file()), ahead);
    }

    private FileSource sourceOf(InputFile file, ReadAhead ahead) throws IOException {
      if (file instanceof HadoopInputFile) {
        return FileSource.of(((HadoopInputFile) file).getPath(), ((HadoopInputFile) file).getConf(), ahead);
      }
      return ahead.open(file.location(), file.getLength(), (offset, bytes) -> {
        try (SeekableInputStream in = file.newStream()) {
          if (in instanceof RangeReadable) {
            ((RangeReadable) in).readFully(offset, bytes);
          } else {
            in.seek(offset);
            IOUtil.readFully(in, bytes, 0, bytes.length);
          }
        }
      });
    }

    @Override
    BitSet deleted(ParquetFile file) throws Declined, IOException {
      DeleteLoader loader = new BaseDeleteLoader(this::fileOf);
      List<DeleteFile> ofRows = new ArrayList<>();
      Map<Set<Integer>, List<DeleteFile>> ofKeys = new HashMap<>();
      for (DeleteFile each : scanned.deletes()) {
        if (each.content() == FileContent.POSITION_DELETES) {
          ofRows.add(each);
        } else if (each.content() == FileContent.EQUALITY_DELETES) {
          ofKeys.computeIfAbsent(new TreeSet<>(each.equalityFieldIds()), ids -> new ArrayList<>()).add(each);
        } else {
          throw new Declined("Plinth does not know deletes of the kind " + each.content());
        }
      }
      if (!path.equals(positionsPath)) {
        positions = load(ofRows, loader);
        positionsPath = path;
      }
      BitSet deleted = ofKeys.isEmpty() ? positions : (BitSet) positions.clone();
      for (EqualityDeletes each : load(ofKeys, loader)) {
        each.mark(file, rows(), deleted);
      }
      return deleted;
    }

    /** Plinth reads the usual single file. Several go to the library, which fetches them side by side. */
    private BitSet load(List<DeleteFile> ofRows, DeleteLoader loader) throws Declined, IOException {
      BitSet rows = new BitSet();
      if (ofRows.size() == 1 && ofRows.get(0).format() == FileFormat.PARQUET) {
        try (ReadAhead ahead = new ReadAhead(task)) {
          PositionDeletes.mark(task.stream(), sourceOf(fileOf(ofRows.get(0)), ahead), path, rows);
        }
      } else if (!ofRows.isEmpty()) {
        loader.loadPositionDeletes(ofRows, path).forEach(row -> delete(rows, row));
      }
      return rows;
    }

    private Collection<EqualityDeletes> load(Map<Set<Integer>, List<DeleteFile>> ofKeys, DeleteLoader loader)
        throws Declined {
      Map<Set<String>, EqualityDeletes> earlier = new HashMap<>(keys);
      keys = new HashMap<>();
      try {
        for (var each : ofKeys.entrySet()) {
          Set<String> files = each.getValue().stream().map(DeleteFile::location).collect(Collectors.toSet());
          EqualityDeletes known = earlier.remove(files);
          keys.put(files, known != null ? known : load(each.getKey(), each.getValue(), loader));
        }
      } finally {
        earlier.values().forEach(EqualityDeletes::close);
      }
      return keys.values();
    }

    private EqualityDeletes load(Set<Integer> ids, List<DeleteFile> files, DeleteLoader loader) throws Declined {
      List<NestedField> fields = ids.stream().map(table().schema().asStruct()::field).collect(toList());
      if (fields.stream().anyMatch(field -> field == null || field.type().isNestedType())) {
        throw new Declined("its equality deletes name a field that is nested, or has been dropped");
      }
      EqualityDeletes.Builder keys = new EqualityDeletes.Builder(IcebergTable.withIds(fields, table()));
      for (StructLike key : loader.loadEqualityDeletes(files, new Schema(fields))) {
        keys.add(place -> SparkUtil.internalToSpark(fields.get(place).type(), key.get(place, Object.class)));
      }
      return keys.build(task);
    }

    @Override
    boolean isResumable() {
      return false;
    }

    /** Iceberg's readers take a whole partition, so this makes one of the split alone. */
    @Override
    Iterator<InternalRow> bySpark(long firstRow) {
      InputPartition alone = SerializationUtils.clone(input);
      try {
        FieldUtils.writeField(alone, "taskGroup",
            new BaseScanTaskGroup<>(groupOf(input).groupingKey(), List.of(scanned)), true);
      } catch (IllegalAccessException failure) {
        throw new IllegalStateException(failure);
      }
      PartitionReader<?> reader =
          readers.supportColumnarReads(alone) ? readers.createColumnarReader(alone) : readers.createReader(alone);
      task.onClose(() -> IOUtils.closeStream(reader));
      var items = Stream.generate(() -> nextOf(reader)).takeWhile(Objects::nonNull);
      return SparkRows.rowsOf(Scala.iterator(items.iterator()));
    }
  }

  private static Object nextOf(PartitionReader<?> reader) {
    try {
      return reader.next() ? reader.get() : null;
    } catch (IOException failure) {
      throw Scala.unchecked(failure);
    }
  }
}
