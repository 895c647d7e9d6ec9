/** Scans: a table's splits are listed on the driver, and read on executors by Plinth or else by Spark. */
package dev.plinth.spark.scan;
