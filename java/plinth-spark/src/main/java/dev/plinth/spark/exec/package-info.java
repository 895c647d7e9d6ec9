/** On executors: devices, the runs of plans, and rows on their way to and from Spark. */
package dev.plinth.spark.exec;
