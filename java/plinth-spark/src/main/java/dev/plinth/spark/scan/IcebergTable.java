package dev.plinth.spark.scan;

import static java.util.stream.Collectors.toList;

import dev.plinth.spark.base.Declined;
import dev.plinth.spark.base.Scala;
import dev.plinth.spark.base.Shims;
import dev.plinth.spark.exec.Feed;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.IcebergBuild;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableUtil;
import org.apache.iceberg.spark.SparkSchemaUtil;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Type.TypeID;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.spark.Partition;
import org.apache.spark.SparkContext;
import org.apache.spark.TaskContext;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.connector.read.InputPartition;
import org.apache.spark.sql.connector.read.PartitionReaderFactory;
import org.apache.spark.sql.execution.datasources.parquet.ParquetUtils;
import org.apache.spark.sql.execution.datasources.v2.BatchScanExec;
import org.apache.spark.sql.execution.metric.SQLMetric;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.MetadataBuilder;
import org.apache.spark.sql.types.StructType;
import scala.reflect.ClassTag$;

/** A query of an Iceberg table, which that library has planned. Only this class and those it uses need the library. */
final class IcebergTable implements ScannedTable {
  private static final String QUERY = "org.apache.iceberg.spark.source.SparkBatchQueryScan";
  private static final int NEWEST_FORMAT = 3;
  private static final Set<TypeID> FLAT_TYPES = Set.of(TypeID.BOOLEAN, TypeID.INTEGER, TypeID.LONG, TypeID.FLOAT,
      TypeID.DOUBLE, TypeID.DATE, TypeID.TIMESTAMP, TypeID.STRING, TypeID.FIXED, TypeID.BINARY, TypeID.DECIMAL);

  private final BatchScanExec scan;
  private final StructType storedSchema;
  private ReadSpec spec;

  IcebergTable(BatchScanExec scan) throws Declined {
    this.scan = scan;
    Releases.check("Iceberg", IcebergBuild.version(), "1.9", "1.12");
    if (!scan.scan().getClass().getName().equals(QUERY)) {
      throw new Declined("Plinth reads Iceberg's plain queries, and not its " + scan.scan().getClass().getSimpleName());
    } else if (scan.keyGroupedPartitioning().isDefined()) {
      throw new Declined("its tasks are grouped by the table's partitions");
    }
    Table table = (Table) Shims.call(scan.scan(), "table");
    if (!(table instanceof BaseTable)) {
      throw new Declined("it is a table of Iceberg's metadata");
    } else if (TableUtil.formatVersion(table) > NEWEST_FORMAT) {
      throw new Declined("Plinth does not know version " + TableUtil.formatVersion(table) + " of Iceberg's format");
    }
    storedSchema = withIds(((Schema) Shims.callFirst(scan.scan(), "projection", "expectedSchema")).columns(), table);
  }

  /** Some fields as Spark's, with their ids. One that may have a value where a file lacks it is marked so. */
  static StructType withIds(List<NestedField> fields, Table table) throws Declined {
    StructType struct = new StructType();
    for (NestedField field : fields) {
      if (MetadataColumns.metadataFieldIds().contains(field.fieldId())) {
        throw new Declined("the column " + field.name() + " is not supported");
      }
      MetadataBuilder notes = new MetadataBuilder().putLong(ParquetUtils.FIELD_ID_METADATA_KEY(), field.fieldId());
      boolean isPartitionValue =
          table.specs().values().stream().anyMatch(it -> it.identitySourceIds().contains(field.fieldId()));
      if (isPartitionValue || field.initialDefault() != null) {
        notes.putString(FileCheck.DEFAULT_VALUE, "");
      }
      struct = struct.add(field.name(), withIds(field.type(), table), true, notes.build());
    }
    return struct;
  }

  private static DataType withIds(Type type, Table table) throws Declined {
    if (type.isStructType()) {
      return withIds(type.asStructType().fields(), table);
    } else if (type.isListType()) {
      return DataTypes.createArrayType(withIds(type.asListType().elementType(), table));
    } else if (type.isMapType()) {
      return DataTypes.createMapType(withIds(type.asMapType().keyType(), table),
          withIds(type.asMapType().valueType(), table));
    } else if (!FLAT_TYPES.contains(type.typeId())) {
      throw new Declined("Iceberg's type " + type + " is not supported");
    }
    return SparkSchemaUtil.convert(type);
  }

  @Override
  public List<Attribute> stored() {
    return List.copyOf(Scala.list(scan.output()));
  }

  @Override
  public StructType storedSchema() {
    return storedSchema;
  }

  @Override
  public List<Expression> pushedDown(List<Expression> terms) {
    return terms;
  }

  @Override
  public boolean isResumable() {
    return false;
  }

  @Override
  public synchronized ReadSpec spec() {
    if (spec == null) {
      spec = ReadSpec.ofIcebergs(scan.session(), storedSchema);
    }
    return spec;
  }

  @Override
  public Map<String, SQLMetric> metrics() {
    return Scala.javaMap(scan.customMetrics());
  }

  @Override
  public List<Attribute> constants(Predicate<Attribute> isUsed) {
    return List.of();
  }

  @Override
  public RDD<Feed> feeds(ScanJob job, List<Attribute> constants, boolean mayJoinSplits) {
    List<List<InputPartition>> shares = Stream.of(scan.inputRDD().partitions()).map(Shims::inputsOf).collect(toList());
    if (mayJoinSplits && scan.outputOrdering().isEmpty()) {
      List<InputPartition> all = shares.stream().flatMap(List::stream).collect(toList());
      shares = JoinedSplits.share(all, IcebergSplits::bytesOf, shares.size(), scan.sparkContext()).orElse(shares);
    }
    return new Tasks(scan.sparkContext(), shares, job, scan.readerFactory());
  }

  private static final class Share implements Partition {
    private static final long serialVersionUID = 1;

    private final int index;
    private final List<InputPartition> inputs;

    Share(int index, List<InputPartition> inputs) {
      this.index = index;
      this.inputs = inputs;
    }

    @Override
    public int index() {
      return index;
    }
  }

  private static final class Tasks extends RDD<Feed> {
    private static final long serialVersionUID = 1;

    private final transient List<List<InputPartition>> shares;
    private final ScanJob job;
    private final PartitionReaderFactory readers;

    Tasks(SparkContext spark, List<List<InputPartition>> shares, ScanJob job, PartitionReaderFactory readers) {
      super(spark, Scala.seq(List.of()), ClassTag$.MODULE$.apply(Feed.class));
      this.shares = shares;
      this.job = job;
      this.readers = readers;
    }

    @Override
    public Partition[] getPartitions() {
      return IntStream.range(0, shares.size()).mapToObj(at -> new Share(at, shares.get(at))).toArray(Partition[]::new);
    }

    @Override
    public scala.collection.immutable.List<String> getPreferredLocations(Partition split) {
      var hosts = ((Share) split).inputs.stream().limit(1).map(InputPartition::preferredLocations);
      return Scala.seq(hosts.filter(Objects::nonNull).flatMap(Stream::of).collect(toList()));
    }

    @Override
    public scala.collection.Iterator<Feed> compute(Partition split, TaskContext context) {
      Feed feed = task ->
          new ScanRows(task, job, List.of(), new IcebergSplits(task, readers).of(((Share) split).inputs));
      return Scala.iterator(List.of(feed).iterator());
    }
  }
}
