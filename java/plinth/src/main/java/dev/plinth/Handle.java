package dev.plinth;

import static java.util.stream.Collectors.toList;

import java.lang.System.Logger.Level;
import java.lang.ref.Cleaner;
import java.lang.ref.Reference;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.LongSupplier;
import java.util.stream.Stream;

/**
 * An entry in the native table of objects. The table refuses a closed id, so nothing here guards against use after
 * close. This class makes sure that each id is closed exactly once.
 */
final class Handle {
  /** The id of no object. */
  static final long NONE = 0;

  static final System.Logger LOG = System.getLogger("dev.plinth");

  static final Cleaner CLEANER = Cleaner.create();

  private static final String TRACE_PROPERTY = "plinth.traceLeaks";

  /** Native code reads this field. */
  final long id;

  /** The handle that closes this one, which a borrowed handle thereby keeps from the cleaner. */
  private final Handle owner;

  private final Ids ids;
  private final Cleaner.Cleanable cleanable;
  private final Map<Object, Handle> loans = new HashMap<>();

  /** An owned handle. A report of its leak names {@code kind}. */
  Handle(long id, Class<?> kind) {
    this.id = id;
    owner = this;
    ids = new Ids(id, kind);
    cleanable = CLEANER.register(this, ids);
  }

  private Handle(long id, Handle owner) {
    this.id = id;
    this.owner = owner;
    ids = owner.ids;
    cleanable = null;
    ids.add(id);
  }

  /** Makes a call with a request that lists the ids of some objects, which it keeps from the cleaner meanwhile. */
  static <T> T withIds(Stream<Handle> handles, Function<byte[], T> call) {
    List<Handle> held = handles.collect(toList());
    try {
      return call.apply(new WireWriter().list(held, (out, handle) -> out.number(handle.id)).finish());
    } finally {
      Reference.reachabilityFence(held);
    }
  }

  /** The borrowed handle of a part of this object, or null if there is none. Each part is opened once. */
  synchronized Handle lend(Object part, LongSupplier open) {
    return loans.computeIfAbsent(part, absent -> {
      long borrowed = open.getAsLong();
      return borrowed == NONE ? null : new Handle(borrowed, owner);
    });
  }

  void close() {
    if (owner == this) {
      ids.leaked = false;
      cleanable.clean();
      synchronized (this) {
        loans.clear();
      }
    }
  }

  /** Leaves the closing to the garbage collector, once nothing can reach {@code user}. */
  void closeAfter(Object user) {
    CLEANER.register(user, this::close);
  }

  /** An owner's id and those that it lent. It must not refer to a handle, or the cleaner would never run it. */
  private static final class Ids implements Runnable {
    volatile boolean leaked = true;

    private final Class<?> kind;
    private final Throwable origin = Boolean.getBoolean(TRACE_PROPERTY) ? new Throwable("It was opened here") : null;
    private List<Long> open = new ArrayList<>();

    Ids(long id, Class<?> kind) {
      this.kind = kind;
      open.add(id);
    }

    void add(long id) {
      synchronized (this) {
        if (open != null) {
          open.add(id);
          return;
        }
      }
      // Another thread closed the owner while this loan was being made.
      Native.get().close(id);
    }

    @Override
    public void run() {
      takeAll().forEach(Native.get()::close);
      if (leaked) {
        String hint = origin == null ? " To see where it was opened, set -D" + TRACE_PROPERTY + "=true." : "";
        LOG.log(Level.WARNING, "A " + kind.getSimpleName() + " was never closed." + hint, origin);
      }
    }

    private synchronized List<Long> takeAll() {
      List<Long> all = open;
      open = null;
      return all;
    }
  }
}
