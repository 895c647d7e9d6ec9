/** Spark's types and expressions, as the parts of a plan's message. */
package dev.plinth.spark.expr;
