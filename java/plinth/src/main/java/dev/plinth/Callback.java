package dev.plinth;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;

/**
 * A caller's own code, run from native code. An exception cannot cross native frames, so only its text does, and the
 * exception waits here to become the cause of the one that ends the call.
 */
final class Callback {
  /** What a callback does with the request that native code sends it. */
  interface Action {
    void run(WireReader request) throws IOException;
  }

  private static final ThreadLocal<Failure> LAST_FAILURE = new ThreadLocal<>();

  private final Action action;

  Callback(Action action) {
    this.action = action;
  }

  /** Called from native code. It gives null, or the text of the failure. */
  private byte[] call(byte[] request) {
    try {
      action.run(new WireReader(request));
      return null;
    } catch (Throwable thrown) {
      byte[] text = thrown.toString().getBytes(UTF_8);
      LAST_FAILURE.set(new Failure(thrown, new String(text, UTF_8)));
      return text;
    }
  }

  /** Gives an exception the cause that a callback threw on this thread, if its message tells of that. */
  static PlinthException withCause(PlinthException exception) {
    Failure failure = LAST_FAILURE.get();
    LAST_FAILURE.remove();
    if (failure != null && exception.getMessage().contains(failure.text)) {
      exception.initCause(failure.thrown);
    }
    return exception;
  }

  private static final class Failure {
    final Throwable thrown;
    final String text;

    Failure(Throwable thrown, String text) {
      this.thrown = thrown;
      this.text = text;
    }
  }
}
