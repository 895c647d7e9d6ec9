/** Settings, the sizing of tasks, and what differs among versions of Spark and Scala. */
package dev.plinth.spark.base;
