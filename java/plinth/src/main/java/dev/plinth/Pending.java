package dev.plinth;

import java.util.function.Function;

/**
 * The result of queued work. Closing it early is safe: the work finishes, and its memory is freed after it.
 *
 * @param <T> what the work gives
 */
public final class Pending<T> implements AutoCloseable {
  private final Handle handle;
  private final Function<Handle, T> finish;

  Pending(long id, Function<Handle, T> finish) {
    handle = new Handle(id, Pending.class);
    this.finish = finish;
  }

  /**
   * Waits for the work, and brings its result to the host. Later calls give the same, or try again after an exception.
   */
  public T await() {
    return finish.apply(handle);
  }

  @Override
  public void close() {
    handle.close();
  }
}
