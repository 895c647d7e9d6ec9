package dev.plinth.spark;

import java.io.File;
import java.io.IOException;
import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.api.java.UDF1;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.types.DataTypes;

/**
 * A user's job, which knows nothing of Plinth's classes. It runs one query with and without the plugin, and prints
 * whether the answers are equal and who ran the tasks.
 *
 * <p>The first task to reach one partition ends its process, if it can delete the file {@code fuse} from the folder.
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
      UDF1<Integer, Integer> trip = part -> {
        if (part == 5 && new File(folder, "fuse").delete()) {
          Runtime.getRuntime().halt(1);
        }
        return part;
      };
      spark.udf().register("trip", trip, DataTypes.IntegerType);
      String query = "select k, count(*), sum(id * trip(part)) from rows group by k order by k";

      Dataset<Row> withPlinth = spark.sql(query);
      List<Row> answer = withPlinth.collectAsList();
      SparkPlan plan = withPlinth.queryExecution().executedPlan();
      SparkPlan aggregate = plan.find(operator -> operator.nodeName().equals("PlinthAggregate")).get();
      spark.conf().set("spark.plinth.enabled", false);
      System.out.printf(
          "equal: %s, on Plinth: %s, fell back: %s%n",
          answer.equals(spark.sql(query).collectAsList()),
          aggregate.longMetric("tasks").value() > 0,
          aggregate.longMetric("fallbacks").value() > 0);
    }
  }
}
