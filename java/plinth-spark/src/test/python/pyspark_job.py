"""Checks that a PySpark job gets Spark's answers and files from Plinth. Usage: pyspark_job.py PLUGIN_JAR"""

import os
import sys
import tempfile
from pathlib import Path

import duckdb
import pandas as pd
import pyarrow.parquet as pq
from pyspark.sql import SparkSession, functions

SETTINGS = {
    "spark.jars": sys.argv[1],
    "spark.plugins": "dev.plinth.spark.PlinthPlugin",
    "spark.plinth.device": "cpu",
    "spark.sql.shuffle.partitions": "2",
    "spark.ui.enabled": "false",
}
EVERY_TYPE = """
    select id, id % 2 = 0 flag, tinyint(id % 100) i8, nullif(int(id), 5) i32, float(id / 3) f32, id / 7 f64,
      cast(id / 8 as decimal(7, 3)) d7, cast(id * 1.5 as decimal(15, 2)) d15, cast(id / 9 as decimal(30, 9)) d30,
      concat('é', id) text, unhex(hex(id)) bytes, date_add(date '0900-01-01', int(id) * 499) day,
      timestamp_seconds((id - 700) * 40000000.001) instant, cast(timestamp_seconds(id) as timestamp_ntz) clock,
      array(id, null) list, map(string(id), id) pairs, if(id % 3 = 0, null, named_struct('a', date '1000-03-01')) nest
    from range(0, 1000, 1, 1)"""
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


def as_others_read(rows, folder: str, by_plinth: bool):
    """Writes some rows, and gives what pyarrow and DuckDB make of the file."""
    rows.sparkSession.conf.set("spark.plinth.write.enabled", by_plinth)
    rows.write.mode("overwrite").parquet(folder)
    [file] = Path(folder).glob("*.parquet")
    assert pq.read_metadata(file).created_by.startswith("plinth") == by_plinth
    ancient = duckdb.read_parquet(str(file)).filter("day < date '1582-10-15' or instant < '1582-10-15'")
    return (
        pq.read_table(file, coerce_int96_timestamp_unit="us"),
        ancient.types,
        ancient.select("columns(*)::text").fetchall(),
    )


with (
    tempfile.TemporaryDirectory() as folder,
    SparkSession.builder.master("local[2]").config(map=SETTINGS).getOrCreate() as spark,
):
    spark.sql(EVERY_TYPE).write.parquet(f"{folder}/types")
    for timestamps in ("INT96", "TIMESTAMP_MICROS"):
        spark.conf.set("spark.sql.parquet.outputTimestampType", timestamps)
        theirs, ours = (
            as_others_read(spark.read.parquet(f"{folder}/types"), f"{folder}/copy", on) for on in (False, True)
        )
        assert ours == theirs and ours[2]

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
    print(f"PySpark {spark.version} ran on Plinth, with equal answers and files")
