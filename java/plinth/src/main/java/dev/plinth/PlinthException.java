package dev.plinth;

/** A failure in Plinth. Its subclass is the kind, and its message reads {@code kind: place: cause}. */
public abstract class PlinthException extends RuntimeException {
  private static final long serialVersionUID = 1;

  PlinthException(String message) {
    super(message);
  }

  /** The exception for a {@code PlinthStatus} of plinth.h. */
  static PlinthException of(int status, String message) {
    switch (status) {
      case 1:
        return new InvalidArgumentException(message);
      case 2:
        return new CorruptInputException(message);
      case 3:
        return new UnsupportedException(message);
      case 4:
        return new OutOfMemoryException(message);
      case 5:
        return new InputOutputException(message);
      case 6:
        return new CancelledException(message);
      case 7:
        return new NoDeviceException(message);
      case 8:
        return new DeviceLostException(message);
      default:
        return new InternalException(message);
    }
  }

  /** For the few arguments that never reach the native library. */
  static InvalidArgumentException invalid(String cause) {
    return new InvalidArgumentException("invalid argument: " + cause);
  }

  /** For what a caller's source or sink throws outside a native call. */
  static InputOutputException io(String name, Exception cause) {
    var failure = new InputOutputException("I/O error: " + name + ": " + cause);
    failure.initCause(cause);
    return failure;
  }
}
