/**
 * A plugin that runs parts of Spark's queries on the GPU.
 *
 * <p>Add the jar with {@code --jars}, and set {@code spark.plugins} to {@link dev.plinth.spark.PlinthPlugin}. The
 * packages under this one are internal. Each imports only those after it: {@code plan}, {@code shuffle}, {@code write},
 * {@code scan}, {@code exec}, {@code expr}, {@code base}.
 */
package dev.plinth.spark;
