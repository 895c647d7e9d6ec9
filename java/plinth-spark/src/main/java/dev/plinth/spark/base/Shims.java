package dev.plinth.spark.base;

import static java.util.stream.Collectors.toList;

import java.lang.reflect.InvocationTargetException;
import java.util.ArrayList;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.apache.commons.lang3.reflect.MethodUtils;
import org.apache.spark.Partition;
import org.apache.spark.SparkContext;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeReference;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.FrameLessOffsetWindowFunction;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.Literal$;
import org.apache.spark.sql.catalyst.expressions.MultiLikeBase;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.PlanExpression;
import org.apache.spark.sql.catalyst.expressions.SortOrder;
import org.apache.spark.sql.connector.read.InputPartition;
import org.apache.spark.sql.execution.FileSourceScanExec;
import org.apache.spark.sql.execution.SortExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.adaptive.AdaptiveSparkPlanExec;
import org.apache.spark.sql.execution.adaptive.QueryStageExec;
import org.apache.spark.sql.execution.datasources.DataSourceStrategy$;
import org.apache.spark.sql.execution.datasources.FileFormat;
import org.apache.spark.sql.execution.datasources.HadoopFsRelation;
import org.apache.spark.sql.execution.datasources.v2.DataSourceRDDPartition;
import org.apache.spark.sql.execution.metric.SQLMetric;
import org.apache.spark.sql.execution.metric.SQLMetrics;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.Metadata;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.unsafe.types.UTF8String;
import scala.Option;

/**
 * What is spelled differently in some versions of Spark, in a spelling that links with them all, and what Java
 * cannot say to Scala directly. What has no such spelling is in the source sets {@code spark3} and {@code spark4}.
 */
public final class Shims {
  public static final boolean IS_SPARK_3 = org.apache.spark.package$.MODULE$.SPARK_VERSION().startsWith("3.");

  /** Marks a metric that no task has set, which the UI then leaves out of its statistics. */
  private static final long UNSET = -1;

  private Shims() {}

  public static SQLMetric countMetric(SparkContext spark, String name) {
    return SQLMetrics.createMetric(spark, name);
  }

  public static SQLMetric sizeMetric(SparkContext spark, String name) {
    return SQLMetrics.createSizeMetric(spark, name, UNSET);
  }

  public static SQLMetric nanosecondMetric(SparkContext spark, String name) {
    return SQLMetrics.createNanoTimingMetric(spark, name, UNSET);
  }

  /** Whether it is the string that compares as unsigned bytes: no other collation, and no limit on its length. */
  public static boolean isPlainString(DataType type) {
    return DataTypes.StringType.equals(type);
  }

  /** From Spark 4 on, its vectorized reader widens a file's types to the table's. */
  public static boolean widensTypes(SparkSession session) {
    return !IS_SPARK_3 && session.sessionState().conf().parquetVectorizedReaderEnabled();
  }

  /** Catalyst's default value of a type. The method's name is a keyword in Java. */
  public static Object zeroOf(DataType type) {
    return ((Literal) call(Literal$.MODULE$, "default", type)).value();
  }

  /** What one task of a scan of a data source reads. */
  public static List<InputPartition> inputsOf(Partition partition) {
    if (!(partition instanceof DataSourceRDDPartition)) {
      return List.of();
    }
    Object inputs = callFirst(partition, "inputPartitions", "inputPartition");
    var all = inputs instanceof Option ? ((Option<?>) inputs).toList() : (scala.collection.Iterable<?>) inputs;
    return Scala.list(all).stream().map(InputPartition.class::cast).collect(toList());
  }

  /** Calls a method that need not be public, or that is of a library that Plinth is not linked with. */
  public static Object call(Object target, String method, Object... arguments) {
    try {
      return MethodUtils.invokeMethod(target, true, method, arguments);
    } catch (InvocationTargetException failure) {
      throw Scala.unchecked(failure.getCause());
    } catch (ReflectiveOperationException absent) {
      throw new NoSuchMethodError(absent.getMessage());
    }
  }

  /** The same for one that has had two names. */
  public static Object callFirst(Object target, String name, String otherName) {
    return call(target, MethodUtils.getMatchingMethod(target.getClass(), name) == null ? otherName : name);
  }

  /** Whether Spark may hand a condition to its Parquet reader, once its subqueries have become constants. */
  public static boolean mayPushDown(Expression condition) {
    return condition.find(PlanExpression.class::isInstance).isDefined()
        || DataSourceStrategy$.MODULE$.translateFilter(condition, true).isDefined();
  }

  /** The session's value of a setting that only some versions of Spark have. */
  public static String setting(String key, String inOtherVersions) {
    try {
      return SQLConf.get().getConfString(key);
    } catch (NoSuchElementException unknown) {
      return inOtherVersions;
    }
  }

  /** The patterns of {@code like all} or {@code like any}, which the base class does not show to Java. */
  @SuppressWarnings("unchecked")
  public static List<UTF8String> patternsOf(MultiLikeBase like) {
    return Scala.list((scala.collection.Iterable<UTF8String>) like.productElement(1));
  }

  /** The default of {@code lead} or {@code lag}. The accessor's name is a keyword in Java. */
  public static Expression defaultOf(FrameLessOffsetWindowFunction function) {
    return ((Expression) function).children().last();
  }

  /** A timestamp plus an interval of days and time. */
  public static Expression timestampPlus(Expression start, Expression interval, Option<String> zone) {
    for (String name : List.of("TimestampAddInterval", "TimeAdd")) {
      try {
        Class<?> kind = Class.forName(Expression.class.getPackageName() + "." + name);
        return (Expression) kind.getConstructor(Expression.class, Expression.class, Option.class)
            .newInstance(start, interval, zone);
      } catch (ReflectiveOperationException inOtherVersions) {
        continue;
      }
    }
    throw new IllegalStateException("Spark cannot add intervals to timestamps");
  }

  /** A new column, with an id of its own. */
  public static Attribute attribute(String name, DataType type) {
    return new AttributeReference(
        name, type, true, Metadata.empty(), NamedExpression.newExprId(), Scala.seq(List.of()));
  }

  /** Java does not see that each is an expression. */
  public static List<Expression> expressionsOf(scala.collection.Iterable<NamedExpression> named) {
    return Scala.list(named).stream().map(Expression.class::cast).collect(toList());
  }

  /** A sort of each partition. */
  public static SortExec localSort(List<SortOrder> order, SparkPlan child) {
    return new SortExec(Scala.seq(order), false, child, 0);
  }

  /** A copy of a scan that reads its files in another format. */
  public static FileSourceScanExec withFormat(FileSourceScanExec scan, FileFormat format) {
    HadoopFsRelation old = scan.relation();
    HadoopFsRelation relation = new HadoopFsRelation(
        old.location(), old.partitionSchema(), old.dataSchema(), old.bucketSpec(), format, old.options(),
        old.sparkSession());
    return replacing(scan, old, relation);
  }

  /** A copy of a scan that gives one more column after those that it takes from the files. */
  public static FileSourceScanExec withColumn(FileSourceScanExec scan, Attribute column) {
    List<Attribute> output = Scala.list(scan.output());
    output.add(scan.requiredSchema().size(), column);
    StructType schema = scan.requiredSchema().add(column.name(), column.dataType());
    return replacing(replacing(scan, scan.requiredSchema(), schema), scan.output(), Scala.seq(output));
  }

  /** A copy of a scan that has fewer filters, of which it has some, to choose its files by. */
  public static FileSourceScanExec withDataFilters(FileSourceScanExec scan, List<Expression> filters) {
    return replacing(scan, scan.dataFilters(), Scala.seq(filters));
  }

  /** A copy of a scan with another argument. Only the first such is replaced, since all empty lists are one object. */
  @SuppressWarnings("unchecked") // A copy has the same class.
  public static <T extends SparkPlan> T replacing(T scan, Object old, Object replacement) {
    Object[] arguments = IntStream.range(0, scan.productArity()).mapToObj(scan::productElement).toArray();
    int place = IntStream.range(0, arguments.length).filter(each -> arguments[each] == old).findFirst().orElseThrow();
    arguments[place] = replacement;
    return (T) scan.makeCopy(arguments);
  }

  /** Every operator of a plan, those of its stages and subqueries included. */
  public static List<SparkPlan> operators(SparkPlan plan) {
    return operators(plan, AdaptiveSparkPlanExec::executedPlan);
  }

  /** The same, given what is {@code inside} each adaptive plan. */
  public static List<SparkPlan> operators(SparkPlan plan, Function<AdaptiveSparkPlanExec, SparkPlan> inside) {
    List<SparkPlan> found = new ArrayList<>(List.of(plan));
    for (int index = 0; index < found.size(); index++) {
      SparkPlan operator = found.get(index);
      if (operator instanceof AdaptiveSparkPlanExec) {
        found.add(inside.apply((AdaptiveSparkPlanExec) operator));
      } else if (operator instanceof QueryStageExec) {
        found.add(((QueryStageExec) operator).plan());
      }
      found.addAll(Scala.list(operator.children()));
      found.addAll(Scala.list(operator.subqueries()));
    }
    return found;
  }
}
