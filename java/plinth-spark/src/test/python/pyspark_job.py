"""Checks that a PySpark job runs on Plinth and gets Spark's answers. Usage: pyspark_job.py PLUGIN_JAR"""

import sys
import tempfile

from pyspark.sql import SparkSession, functions

SETTINGS = {
    "spark.jars": sys.argv[1],
    "spark.plugins": "dev.plinth.spark.PlinthPlugin",
    "spark.plinth.device": "cpu",
    "spark.sql.adaptive.enabled": "false",
    "spark.sql.shuffle.partitions": "2",
    "spark.ui.enabled": "false",
}

with (
    tempfile.TemporaryDirectory() as folder,
    SparkSession.builder.master("local[2]").config(map=SETTINGS).getOrCreate() as spark,
):
    spark.range(1000).selectExpr("id", "string(id % 7) as k", "id * 0.25 as price").write.parquet(f"{folder}/table")

    def totals():
        rows = spark.read.parquet(f"{folder}/table").where("id > 10")
        return rows.groupBy("k").agg(functions.sum("price"), functions.avg("id"))

    with_plinth = totals()
    answer = sorted(with_plinth.collect())
    operator = with_plinth._jdf.queryExecution().executedPlan()
    while operator.nodeName() != "PlinthAggregate":
        operator = operator.children().head()
    assert operator.longMetric("tasks").value() == 2
    assert operator.longMetric("fallbacks").value() == 0

    spark.conf.set("spark.plinth.enabled", "false")
    assert answer == sorted(totals().collect())
    print(f"PySpark {spark.version} ran on Plinth, with equal answers")
