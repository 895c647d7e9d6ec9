/** Shuffles and broadcasts of rows that are on a device. */
package dev.plinth.spark.shuffle;
