"""Checks that a PySpark job runs on Plinth and gets Spark's answers. Usage: pyspark_job.py PLUGIN_JAR"""

import os
import sys
import tempfile

import pandas as pd
from pyspark.sql import SparkSession, functions

SETTINGS = {
    "spark.jars": sys.argv[1],
    "spark.plugins": "dev.plinth.spark.PlinthPlugin",
    "spark.plinth.device": "cpu",
    "spark.sql.shuffle.partitions": "2",
    "spark.ui.enabled": "false",
}
os.environ["PYSPARK_PYTHON"] = sys.executable


def doubled(ids: pd.Series) -> pd.Series:
    return ids * 2


def queries(rows):
    """Aggregates of the rows, of a cached copy, and of what each kind of UDF makes of a join's."""
    totals = rows.groupBy("k").agg(functions.sum("price").alias("total"), functions.avg("id"))
    joined = rows.join(totals.hint("merge"), "k")
    yield totals
    yield rows.join(totals.limit(100).cache(), "k").groupBy("k").count()
    for udf in (functions.udf(lambda each: each * 2, "long"), functions.pandas_udf(doubled, "long")):
        yield joined.groupBy("k").agg(functions.sum(udf("id")), functions.max("total"))


with (
    tempfile.TemporaryDirectory() as folder,
    SparkSession.builder.master("local[2]").config(map=SETTINGS).getOrCreate() as spark,
):
    spark.range(1000).selectExpr("id", "string(id % 7) as k", "id * 0.25 as price").write.parquet(f"{folder}/table")
    table = spark.read.parquet(f"{folder}/table").where("id > 10")
    answers = []
    for query in queries(table):
        spark.conf.set("spark.plinth.strict", not answers)
        answers.append(sorted(query.collect()))
        assert "PlinthShuffle" in query._jdf.queryExecution().executedPlan().toString()

    spark.catalog.clearCache()
    spark.conf.set("spark.plinth.enabled", "false")
    assert answers == [sorted(query.collect()) for query in queries(table)]
    print(f"PySpark {spark.version} ran on Plinth, with equal answers")
