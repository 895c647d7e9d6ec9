/** Parquet files that a device encodes, inside Spark's own protocol for writing them. */
package dev.plinth.spark.write;
