package dev.plinth.spark.scan;

import static dev.plinth.spark.base.Shims.call;

import dev.plinth.spark.base.Declined;
import dev.plinth.spark.base.Scala;
import java.io.Serializable;
import java.util.BitSet;
import java.util.Map;
import java.util.Set;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.execution.datasources.FileFormat;
import org.apache.spark.sql.execution.datasources.PartitionedFile;
import org.apache.spark.sql.types.StructType;
import scala.Option;
import scala.runtime.java8.JFunction1$mcVJ$sp;

/**
 * What Delta's file format adds to Parquet's: other names for columns, and deletion vectors. Its library does the work,
 * and is called by reflection, since it may come from another class loader.
 */
final class Delta implements Serializable {
  private static final long serialVersionUID = 1;

  private static final String PACKAGE = "org.apache.spark.sql.delta.";
  private static final String DELETED_FLAG = "__delta_internal_is_row_deleted";
  private static final int NEWEST_READER = 3;
  /** Those that bear only on the log or on types, or that this class sees to. */
  private static final Set<String> READER_FEATURES = Set.of("catalogManaged", "columnMapping", "deletionVectors",
      "timestampNtz", "typeWidening", "typeWidening-preview", "v2Checkpoint", "vacuumProtocolCheck", "variantShredding",
      "variantShredding-preview", "variantType", "variantType-preview");

  private final Class<?> format;
  /** Null unless the scan is to heed deletion vectors. */
  private final String tablePath;

  private transient Object lastVector;
  private transient BitSet lastRows;

  private Delta(Class<?> format, String tablePath) {
    this.format = format;
    this.tablePath = tablePath;
  }

  static Delta of(FileFormat format) throws Declined {
    if (!format.getClass().getName().equals(PACKAGE + "DeltaParquetFileFormat")) {
      throw new Declined("the format is " + format.getClass().getName() + ", not plain Parquet or Delta");
    }
    try {
      Releases.check("Delta", (String) call(module(format.getClass(), "io.delta.package"), "VERSION"), "3.3", "4.5");
      checkProtocol(call(format, "protocol"));
      if ((boolean) call(format, "isCDCRead")) {
        throw new Declined("Plinth does not read Delta's change data feed");
      }
      Option<?> path = (Option<?>) call(format, "tablePath");
      return new Delta(format.getClass(), path.isDefined() ? (String) path.get() : null);
    } catch (LinkageError unknown) {
      throw new Declined("Plinth does not know this build of Delta: " + unknown.getMessage(), unknown);
    }
  }

  private static void checkProtocol(Object protocol) throws Declined {
    if ((int) call(protocol, "minReaderVersion") > NEWEST_READER) {
      throw new Declined("Plinth does not know Delta's reader version " + call(protocol, "minReaderVersion"));
    }
    for (Object feature : Scala.list((scala.collection.Iterable<?>) call(protocol, "readerFeatureNames"))) {
      if (!READER_FEATURES.contains(feature)) {
        throw new Declined("Plinth does not know Delta's table feature " + feature);
      }
    }
  }

  /** Some columns with the names or the ids that they have in the files. */
  static StructType inFiles(FileFormat format, StructType columns) {
    return (StructType) call(format, "prepareSchemaForRead", columns);
  }

  /** Whether Delta's reader makes a column, as it does the ids of rows. */
  static boolean generates(Attribute column) {
    return column.name().startsWith("__delta_internal_") || column.metadata().contains("__file_source_metadata_col");
  }

  static boolean isDeletedFlag(Attribute column) {
    return column.name().equals(DELETED_FLAG);
  }

  /** The last vector is kept, since splits of one file follow each other. */
  BitSet deletedRows(PartitionedFile file, Configuration hadoop) throws Declined {
    Map<String, Object> notes = Scala.javaMap(file.otherConstantMetadataColumnValues());
    Object vector = notes.get("row_index_filter_id_encoded");
    if (tablePath == null || vector == null) {
      return new BitSet();
    } else if (!String.valueOf(notes.get("row_index_filter_type")).equals("IF_CONTAINED")) {
      throw new Declined("its deletion vector names the rows to keep");
    }
    if (!vector.equals(lastVector)) {
      lastRows = load((String) vector, hadoop);
      lastVector = vector;
    }
    return lastRows;
  }

  private BitSet load(String vector, Configuration hadoop) {
    Object descriptor =
        call(module(format, PACKAGE + "actions.DeletionVectorDescriptor"), "deserializeFromBase64", vector);
    Object stored =
        call(module(format, PACKAGE + "deletionvectors.StoredBitmap"), "create", descriptor, new Path(tablePath));
    Object store = call(module(format, PACKAGE + "storage.dv.DeletionVectorStore"), "createInstance", hadoop);
    BitSet rows = new BitSet();
    JFunction1$mcVJ$sp add = row -> DataSplit.delete(rows, row);
    call(call(stored, "load", store), "forEach", add);
    return rows;
  }

  /** One of Scala's objects, from the library of a class. */
  private static Object module(Class<?> sibling, String name) {
    try {
      return Class.forName(name + "$", true, sibling.getClassLoader()).getField("MODULE$").get(null);
    } catch (ReflectiveOperationException absent) {
      throw new NoClassDefFoundError(name);
    }
  }
}
