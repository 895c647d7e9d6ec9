package dev.plinth.spark.base;

import org.apache.spark.MapOutputStatistics;
import org.apache.spark.sql.execution.exchange.Exchange;
import org.apache.spark.sql.execution.exchange.ShuffleExchangeLike;
import scala.Option;
import scala.concurrent.Future;

/** A shuffle, with the methods that differ among the lines of Spark. These are those of Spark 3.5. */
public abstract class LineShuffle extends Exchange implements ShuffleExchangeLike {
  private static final long serialVersionUID = 1;

  /** Runs the map stage once its subqueries have, without keeping the caller waiting. */
  protected abstract Future<MapOutputStatistics> submit();

  @Override
  public Future<MapOutputStatistics> submitShuffleJob() {
    return submit();
  }

  public abstract int shuffleId();

  public abstract void cancelShuffleJob(Option<String> reason);
}
