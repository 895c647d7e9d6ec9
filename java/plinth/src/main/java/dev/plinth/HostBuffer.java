package dev.plinth;

import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * Off-heap bytes in the host's memory: the caller's, or from {@link Device#allocateHost}. Slices, views and queued
 * copies share them and keep them alive.
 */
public final class HostBuffer implements AutoCloseable {
  /** The pool rounds a pinned buffer up to this. */
  private static final long LEAST_PINNED_BYTES = 64 << 10;

  final Handle handle;
  private final long address;
  private final long length;
  private final boolean pinned;
  private final boolean readOnly;
  private final ViewedMemory memory;

  /** A new allocation of Plinth's own. */
  HostBuffer(long id) {
    this(id, null);
    ViewedMemory.collectIfDue();
  }

  private HostBuffer(long id, ViewedMemory sharedOrNull) {
    handle = new Handle(id, HostBuffer.class);
    var in = new WireReader(Native.get().hostDescribe(handle));
    address = in.number();
    length = in.number();
    pinned = in.flag();
    readOnly = in.flag();
    memory = sharedOrNull != null ? sharedOrNull : new ViewedMemory(Math.max(length, pinned ? LEAST_PINNED_BYTES : 0));
  }

  /** The caller's memory, whose size is no reason to collect garbage. */
  private static HostBuffer wrap(long address, long length, boolean readOnly, Runnable release) {
    return new HostBuffer(Native.get().hostWrap(address, length, readOnly, release), new ViewedMemory(0));
  }

  /**
   * Uses a direct buffer's bytes from its position to its limit, and keeps it reachable for as long as Plinth needs
   * them. The result is read-only if the buffer is. Memory that is freed by hand, as an arena's is, must outlast it.
   */
  public static HostBuffer wrap(ByteBuffer direct) {
    if (!direct.isDirect()) {
      throw PlinthException.invalid("the ByteBuffer is on the heap, and a direct one is needed");
    }
    ByteBuffer bytes = direct.slice();
    // The mapping of an empty file has no address.
    long address = bytes.hasRemaining() ? Native.get().directAddress(bytes) : 0;
    Runnable keepReachable = () -> Reference.reachabilityFence(bytes);
    return wrap(address, bytes.remaining(), bytes.isReadOnly(), keepReachable);
  }

  /**
   * Uses the caller's memory.
   *
   * @param release runs once, on any thread, when Plinth is done with the memory or if this call fails. The memory must
   *     stay valid until then, or the JVM can crash.
   */
  public static HostBuffer wrap(long address, long length, Runnable release) {
    return wrap(address, length, false, new Release(release));
  }

  /** As {@link #wrap(long, long, Runnable)}, for memory that Plinth must not write to, such as a mapped file. */
  public static HostBuffer wrapReadOnly(long address, long length, Runnable release) {
    return wrap(address, length, true, new Release(release));
  }

  /** The first byte's address, valid while this is open. Call {@link #await} before using it. */
  public long address() {
    return address;
  }

  /** The number of bytes. */
  public long length() {
    return length;
  }

  /** Whether a GPU copies to and from it directly, without blocking the caller. */
  public boolean isPinned() {
    return pinned;
  }

  /** Whether Plinth refuses to write to it. */
  public boolean isReadOnly() {
    return readOnly;
  }

  /** Some of the bytes, not copied. The caller owns the result, which may outlive this. */
  public HostBuffer slice(long offset, long length) {
    return new HostBuffer(Native.get().hostSlice(handle, offset, length), memory);
  }

  /** Another owner of the same bytes. */
  public HostBuffer retain() {
    return slice(0, length);
  }

  /** Waits for the queued copies to and from it. */
  public void await() {
    Native.get().hostAwait(handle);
  }

  /**
   * Waits for queued copies, and gives a little-endian view of the bytes. Slice a buffer of 2 GiB or more first.
   *
   * <p>A view is always safe to use, even after {@link #close}: its bytes stay until the garbage collector has taken it
   * and every buffer derived from it. Closing gives the pinned pool its room back at once, by unpinning them. Pinning
   * is slow, so it is quicker to use a viewed buffer again than to allocate another.
   */
  public ByteBuffer asByteBuffer() {
    await();
    ByteBuffer view = Native.get().hostView(handle);
    // If another thread has closed this meanwhile, the call throws and the view is never seen.
    keepFor(view);
    return (readOnly ? view.asReadOnlyBuffer() : view).order(ByteOrder.LITTLE_ENDIAN);
  }

  /** Keeps the memory from being freed or given to another owner, until nothing can reach a view of it. */
  void keepFor(ByteBuffer view) {
    memory.keepFor(view, handle);
  }

  @Override
  public void close() {
    handle.close();
  }

  @Override
  public String toString() {
    return "HostBuffer(" + length + " bytes)";
  }
}
