package dev.plinth.spark;

import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.api.java.UDF1;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.adaptive.AdaptiveSparkPlanHelper;
import org.apache.spark.sql.types.DataTypes;
import scala.Option;
import scala.jdk.javaapi.CollectionConverters;

/**
 * A user's job, which knows nothing of Plinth's classes. It runs one query with and without the plugin and copies a
 * table, and prints whether the answers are equal and who ran the tasks.
 *
 * <p>The first task to read one row from the join's shuffle ends its process, if it can delete the file {@code fuse}
 * from the folder.
 */
public final class SubmittedJob {
  private SubmittedJob() {}

  public static void main(String[] arguments) throws IOException {
    File folder = new File(arguments[0]);
    String table = new File(folder, "table").getPath();
    try (SparkSession spark = SparkSession.builder().getOrCreate()) {
      Dataset<Row> rows = spark.sql("select id, id % 7 as k, int(id % 8) as part from range(0, 800, 1, 1)");
      rows.write().partitionBy("part").parquet(table);
      spark.read().parquet(table).createOrReplaceTempView("rows");
      UDF1<Long, Long> trip = id -> {
        if (id == 500 && new File(folder, "fuse").delete()) {
          Runtime.getRuntime().halt(1);
        }
        return id;
      };
      spark.udf().register("trip", trip, DataTypes.LongType);
      String query = """
          select a.k, count(*), sum(b.part * trip(a.id + b.id)) from rows a join rows b on a.id = b.id * 4
          group by a.k order by a.k""";

      Dataset<Row> withPlinth = spark.sql(query);
      List<Row> answer = withPlinth.collectAsList();
      SparkPlan plan = withPlinth.queryExecution().executedPlan();
      var operators =
          CollectionConverters.asJava(new AdaptiveSparkPlanHelper() {}.flatMap(plan, it -> Option.apply(it).toList()));
      ToLongFunction<String> total = name
          -> operators.stream()
                 .filter(it -> it.metrics().contains(name))
                 .mapToLong(it -> it.longMetric(name).value())
                 .sum();
      Path copy = folder.toPath().resolve("copy");
      spark.table("rows").write().partitionBy("k").parquet(copy.toString());
      spark.conf().set("spark.plinth.enabled", false);
      List<Row> copied =
          spark.read().parquet(copy.toString()).selectExpr("id", "bigint(k)", "part").sort("id").collectAsList();
      System.out.printf("copied: %s, by Plinth: %s%n", copied.equals(rows.collectAsList()), isPlinths(copy));
      System.out.printf(
          "equal: %s, on Plinth: %s, fell back: %s%n",
          answer.equals(spark.sql(query).collectAsList()),
          total.applyAsLong("tasks") > 0,
          total.applyAsLong("fallbacks") > 0);
    }
  }

  private static boolean isPlinths(Path table) throws IOException {
    try (Stream<Path> files = Files.walk(table)) {
      Path first = files.filter(file -> file.toString().endsWith(".parquet")).findFirst().orElseThrow();
      return Files.readString(first, StandardCharsets.ISO_8859_1).contains("plinth version");
    }
  }
}
