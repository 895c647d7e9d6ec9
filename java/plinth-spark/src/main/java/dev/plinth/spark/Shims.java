package dev.plinth.spark;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.apache.spark.SparkContext;
import org.apache.spark.sql.catalyst.CatalystTypeConverters;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.PlanExpression;
import org.apache.spark.sql.execution.FileSourceScanExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.adaptive.AdaptiveSparkPlanExec;
import org.apache.spark.sql.execution.adaptive.QueryStageExec;
import org.apache.spark.sql.execution.datasources.DataSourceStrategy$;
import org.apache.spark.sql.execution.datasources.FileFormat;
import org.apache.spark.sql.execution.datasources.FileFormat$;
import org.apache.spark.sql.execution.datasources.HadoopFsRelation;
import org.apache.spark.sql.execution.datasources.PartitionedFile;
import org.apache.spark.sql.execution.metric.SQLMetric;
import org.apache.spark.sql.execution.metric.SQLMetrics;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import scala.collection.immutable.Seq;
import scala.jdk.javaapi.CollectionConverters;

/**
 * What is spelled differently in other versions of Spark or Scala. This spelling links with every Spark 4. The other
 * classes never name a Scala collection unless they override a method, and construct none of Spark's operators.
 */
final class Shims {
  /** Marks a metric that no task has set, which the UI then leaves out of its statistics. */
  private static final long UNSET = -1;

  private Shims() {}

  static <T> List<T> list(scala.collection.Seq<T> items) {
    return CollectionConverters.asJava(items);
  }

  static <T> Seq<T> seq(List<T> items) {
    return CollectionConverters.asScala(items).toList();
  }

  static <T> List<T> items(scala.collection.Iterable<T> items) {
    return new ArrayList<>(CollectionConverters.asJavaCollection(items));
  }

  static <K, V> Map<K, V> javaMap(scala.collection.Map<K, V> entries) {
    return CollectionConverters.asJava(entries);
  }

  static <K, V> scala.collection.immutable.Map<K, V> scalaMap(Map<K, V> entries) {
    return scala.collection.immutable.Map.from(CollectionConverters.asScala(entries));
  }

  static <T> scala.collection.Iterator<T> iterator(Iterator<T> items) {
    return CollectionConverters.asScala(items);
  }

  static SQLMetric countMetric(SparkContext spark, String name) {
    return SQLMetrics.createMetric(spark, name);
  }

  static SQLMetric sizeMetric(SparkContext spark, String name) {
    return SQLMetrics.createSizeMetric(spark, name, UNSET);
  }

  static SQLMetric nanosecondMetric(SparkContext spark, String name) {
    return SQLMetrics.createNanoTimingMetric(spark, name, UNSET);
  }

  /** Whether it is the string that compares as unsigned bytes: no other collation, and no limit on its length. */
  static boolean isPlainString(DataType type) {
    return DataTypes.StringType.equals(type);
  }

  /** A field of {@code _metadata} that is the same for a whole split, as a Catalyst value. */
  static Object metadataValue(String name, PartitionedFile file) {
    return CatalystTypeConverters.convertToCatalyst(
        FileFormat$.MODULE$.BASE_METADATA_EXTRACTORS().apply(name).apply(file));
  }

  /** Whether Spark may hand a condition to its Parquet reader, once its subqueries have become constants. */
  static boolean mayPushDown(Expression condition) {
    return condition.find(PlanExpression.class::isInstance).isDefined()
        || DataSourceStrategy$.MODULE$.translateFilter(condition, true).isDefined();
  }

  /** A copy of a scan that reads its files in another format. */
  static SparkPlan withFormat(FileSourceScanExec scan, FileFormat format) {
    HadoopFsRelation old = scan.relation();
    HadoopFsRelation relation = new HadoopFsRelation(
        old.location(), old.partitionSchema(), old.dataSchema(), old.bucketSpec(), format, old.options(),
        old.sparkSession());
    IntFunction<Object> argument = index -> scan.productElement(index) == old ? relation : scan.productElement(index);
    return scan.makeCopy(IntStream.range(0, scan.productArity()).mapToObj(argument).toArray());
  }

  /** Every operator of a plan, those of its stages and subqueries included. */
  static List<SparkPlan> operators(SparkPlan plan) {
    List<SparkPlan> found = new ArrayList<>(List.of(plan));
    for (int index = 0; index < found.size(); index++) {
      SparkPlan operator = found.get(index);
      if (operator instanceof AdaptiveSparkPlanExec adaptive) {
        found.add(adaptive.executedPlan());
      } else if (operator instanceof QueryStageExec stage) {
        found.add(stage.plan());
      }
      found.addAll(list(operator.children()));
      found.addAll(list(operator.subqueries()));
    }
    return found;
  }
}
