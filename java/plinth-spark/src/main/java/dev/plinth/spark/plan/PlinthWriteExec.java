package dev.plinth.spark.plan;

import static java.util.stream.Collectors.toList;

import dev.plinth.spark.base.Declined;
import dev.plinth.spark.base.Scala;
import dev.plinth.spark.exec.OperatorMetrics;
import dev.plinth.spark.expr.SparkTypes;
import dev.plinth.spark.write.DeviceFiles;
import dev.plinth.spark.write.WriteSpec;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.spark.SparkException;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.connector.write.WriterCommitMessage;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.datasources.FileFormat;
import org.apache.spark.sql.execution.datasources.WriteFilesExec;
import org.apache.spark.sql.execution.datasources.WriteFilesSpec;
import org.apache.spark.sql.execution.datasources.WriteJobDescription;
import org.apache.spark.sql.execution.datasources.parquet.ParquetFileFormat;
import org.apache.spark.sql.execution.metric.SQLMetric;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import scala.Option;

/** A write of Parquet files whose rows are on the device. Spark finds it by its superclass. */
public final class PlinthWriteExec extends WriteFilesExec {
  private static final long serialVersionUID = 1;

  private final WriteFilesExec sparks;
  private OperatorMetrics own;

  private PlinthWriteExec(WriteFilesExec sparks) {
    super(sparks.child(), sparks.fileFormat(), sparks.partitionColumns(), sparks.bucketSpec(), sparks.options(),
        sparks.staticPartitions());
    this.sparks = sparks;
  }

  static PlinthWriteExec of(WriteFilesExec sparks) throws Declined {
    FileFormat format = sparks.fileFormat();
    if (format.getClass() != ParquetFileFormat.class) {
      throw new Declined("the format is " + format.getClass().getName() + ", not plain Parquet");
    } else if (sparks.conf().maxConcurrentOutputFileWriters() > 0) {
      throw new Declined("Plinth writes one file of a task at a time, and the session asks for several");
    }
    List<Attribute> columns = Scala.list(sparks.child().output());
    Fragment.tryOut(columns, to -> to.input(columns, null));
    List<ExprId> partitions = Scala.list(sparks.partitionColumns()).stream().map(Attribute::exprId).collect(toList());
    specOf(sparks, columns.stream().filter(column -> !partitions.contains(column.exprId())).collect(toList()));
    return new PlinthWriteExec(sparks);
  }

  private static WriteSpec specOf(WriteFilesExec write, List<Attribute> columns) throws Declined {
    var fields = columns.stream().map(it -> new StructField(it.name(), it.dataType(), it.nullable(), it.metadata()));
    return new WriteSpec(write.session(), DataTypes.createStructType(fields.collect(toList())), write.options());
  }

  /** Spark's job describes the child's columns under other names, in the same order. */
  @Override
  public RDD<WriterCommitMessage> doExecuteWrite(WriteFilesSpec spec) {
    WriteJobDescription job = spec.description();
    List<Attribute> stored = Scala.list(job.dataColumns());
    List<Attribute> keys = Scala.list(job.partitionColumns());
    job.bucketSpec().foreach(it -> keys.addAll(Scala.list(it.bucketIdExpression().references().toSeq())));
    DeviceFiles files;
    try {
      files = new DeviceFiles(specOf(sparks, stored), job.outputWriterFactory(), SparkTypes.typesOf(keys));
    } catch (Declined why) {
      throw Scala.unchecked(new SparkException("Plinth took a write, and then: " + why.getMessage(), why));
    }
    RDD<InternalRow> rows = files.keysOf(Fragment.run(to -> addTo(to, job, stored, keys)));
    var ofKeys = new WriteJobDescription(job.uuid(), job.serializableHadoopConf(), files, Scala.seq(keys),
        Scala.seq(keys.subList(job.partitionColumns().size(), keys.size())), job.partitionColumns(), job.bucketSpec(),
        job.path(), job.customPartitionLocations(), job.maxRecordsPerFile(), job.timeZoneId(), job.statsTrackers());
    return sparks.withNewChildInternal(new GivenRows(keys, () -> rows))
        .executeWrite(new WriteFilesSpec(ofKeys, spec.committer(), any -> Option.empty()));
  }

  private void addTo(Fragment to, WriteJobDescription job, List<Attribute> stored, List<Attribute> keys)
      throws Declined {
    List<ExprId> described = Scala.list(job.allColumns()).stream().map(Attribute::exprId).collect(toList());
    List<Attribute> output = Scala.list(child().output());
    to.use(output);
    to.take(child());
    to.arrange(Stream.concat(stored.stream(), keys.stream()).map(it -> output.get(described.indexOf(it.exprId())))
        .collect(toList()), List.of());
    if (!keys.isEmpty()) {
      to.add("rebatch", Map.of("bytes", DeviceFiles.BATCH_BYTES));
    }
    to.meter(ownMetrics());
  }

  private synchronized OperatorMetrics ownMetrics() {
    if (own == null) {
      own = new OperatorMetrics(sparkContext());
    }
    return own;
  }

  @Override
  public scala.collection.immutable.Map<String, SQLMetric> metrics() {
    return Scala.map(ownMetrics().asMap());
  }

  @Override
  public WriteFilesExec withNewChildInternal(SparkPlan child) {
    return new PlinthWriteExec(sparks.withNewChildInternal(child));
  }

  @Override
  public SparkPlan makeCopy(Object[] arguments) {
    return Operators.withTagsOf(this, new PlinthWriteExec((WriteFilesExec) sparks.makeCopy(arguments)));
  }

  @Override
  public boolean canEqual(Object other) {
    return other instanceof PlinthWriteExec;
  }
}
