/** On the driver: which operators Plinth takes, and their translation. */
package dev.plinth.spark.plan;
