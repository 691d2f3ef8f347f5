package io.spillway.heap;

import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/**
 * Tells when the collector has marked the old generation, which G1 reports nowhere on older JDKs.
 *
 * <p>A canary is kept alive until it must have been promoted, and then dropped. Only a marking that
 * began after the drop can find it dead.
 */
final class OldGenCanary {
  /** HotSpot promotes after 15 collections at most. Some notifications are not collections. */
  private static final int NOTIFICATIONS_UNTIL_OLD = 24;

  private final ArrayDeque<Canary> ageing = new ArrayDeque<>();

  /** Asking the reference itself during a marking would keep its canary alive. */
  private final ReferenceQueue<Canary> dead = new ReferenceQueue<>();

  private @Nullable WeakReference<Canary> dropped;

  /** Call once for each collection. True if a marking has ended since the last call. */
  boolean markingEnded() {
    boolean ended = dead.poll() != null;
    ageing.addLast(new Canary(dead));
    if (ageing.size() > NOTIFICATIONS_UNTIL_OLD) {
      Canary old = ageing.removeFirst();
      if (dropped == null || ended) {
        dropped = old.reference;
      } else {
        old.reference.clear();
      }
    }
    return ended;
  }

  private static final class Canary {
    /** Made now so that it is old too: a young reference would count as a root. */
    final WeakReference<Canary> reference;

    Canary(ReferenceQueue<Canary> dead) {
      reference = new WeakReference<>(this, dead);
    }
  }
}
