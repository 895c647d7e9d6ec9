/** On executors: Parquet splits, read by Plinth or else by Spark. */
package dev.plinth.spark.scan;
