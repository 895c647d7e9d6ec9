package dev.plinth.spark.base;

import java.util.concurrent.atomic.AtomicReference;
import org.apache.spark.FutureAction;
import org.apache.spark.MapOutputStatistics;
import org.apache.spark.sql.execution.exchange.Exchange;
import org.apache.spark.sql.execution.exchange.ShuffleExchangeLike;
import scala.Option;
import scala.concurrent.Future;

/**
 * A shuffle, with the methods that differ among the lines of Spark. These are those of Spark 4. The last four are the
 * state of Scala's trait, which only its own way to submit and cancel a job would use.
 */
public abstract class LineShuffle extends Exchange implements ShuffleExchangeLike {
  private static final long serialVersionUID = 1;

  /** Runs the map stage once its subqueries have, without keeping the caller waiting. */
  protected abstract Future<MapOutputStatistics> submit();

  @Override
  public Future<MapOutputStatistics> submitShuffleJob() {
    return submit();
  }

  @Override
  public AtomicReference<Option<FutureAction<MapOutputStatistics>>> futureAction() {
    return new AtomicReference<>(Option.empty());
  }

  @Override
  public void org$apache$spark$sql$execution$exchange$ShuffleExchangeLike$_setter_$futureAction_$eq(
      AtomicReference<Option<FutureAction<MapOutputStatistics>>> action) {}

  @Override
  public boolean org$apache$spark$sql$execution$exchange$ShuffleExchangeLike$$isCancelled() {
    return false;
  }

  @Override
  public void org$apache$spark$sql$execution$exchange$ShuffleExchangeLike$$isCancelled_$eq(boolean isCancelled) {}
}
