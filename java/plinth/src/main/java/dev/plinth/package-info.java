/**
 * Reads Parquet into GPU memory, computes on it there, and writes it back. Start at {@link dev.plinth.Device}.
 *
 * <p><b>Ownership.</b> Close every {@link java.lang.AutoCloseable} that a method returns, in any order, unless the
 * method says that it is <em>borrowed</em>. A borrowed object is valid until its lender is closed, closing it does
 * nothing, and its {@code retain()} gives an owned one. A second {@code close()} does nothing. Whatever the garbage
 * collector finds still open is freed, and reported to the {@link java.lang.System.Logger} named {@code dev.plinth}.
 *
 * <p><b>Threads.</b> Any thread may use or close any object at any time. Only builders need a lock to be shared.
 *
 * <p><b>Errors.</b> Each kind of failure is a subclass of {@link dev.plinth.PlinthException}. Work on a closed object
 * is an {@link dev.plinth.InvalidArgumentException}, and a null argument is a {@link java.lang.NullPointerException}.
 */
package dev.plinth;
