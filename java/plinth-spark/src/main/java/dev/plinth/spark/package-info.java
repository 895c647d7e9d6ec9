/**
 * A plugin that runs Spark's Parquet scans, filters, projections and partial aggregations on the GPU.
 *
 * <p>Add the jar with {@code --jars}, and set {@code spark.plugins} to {@link dev.plinth.spark.PlinthPlugin}. The other
 * public classes are public only because Spark makes them by reflection.
 */
package dev.plinth.spark;
