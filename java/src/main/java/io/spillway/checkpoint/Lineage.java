package io.spillway.checkpoint;

import java.time.Duration;
import java.util.HashSet;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Which files a backend's incremental checkpoints may build on. Any thread may ask.
 *
 * <p>Flink deletes a shared file as soon as a checkpoint completes without it, and may tell us late
 * or never. So a checkpoint keeps only those files of the last confirmed one that every earlier
 * pending one keeps too. Checkpoints that always overlap would never get further that way, so each
 * first waits a while to hear what has become of those before it.
 */
final class Lineage {
  private final TreeMap<Long, Pending> pending = new TreeMap<>();
  private Chain confirmed;

  Lineage(Chain restored) {
    confirmed = restored;
  }

  /** True if no earlier checkpoint is pending, so that waiting could change nothing. */
  synchronized boolean begin(long id) {
    pending.put(id, new Pending());
    return pending.headMap(id).isEmpty();
  }

  /** Says that the confirmed files belong to someone else. */
  synchronized void disown() {
    confirmed = Chain.NONE;
  }

  synchronized void awaitEarlier(long id, Duration patience) throws InterruptedException {
    long startNanos = System.nanoTime();
    long leftMs = patience.toMillis();
    while (leftMs > 0 && !pending.headMap(id).isEmpty()) {
      wait(leftMs);
      leftMs = patience.toMillis() - TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - startNanos);
    }
  }

  /** Lets {@code planner} choose among the files that are safe, and notes which it keeps. */
  synchronized Basis decide(long id, Function<Chain, Basis> planner) {
    Pending own = pending.get(id);
    Chain safe = own == null ? Chain.NONE : confirmed;
    for (Pending earlier : pending.headMap(id).values()) {
      safe = safe.longestRun(earlier.kept::contains);
    }
    Basis basis = planner.apply(safe);
    if (own != null) {
      own.kept.addAll(basis.kept.links);
    }
    return basis;
  }

  synchronized void written(long id, Chain chain) {
    Pending own = pending.get(id);
    if (own != null) {
      own.written = chain;
    }
  }

  /** Says that a checkpoint will not complete. */
  synchronized void drop(long id) {
    pending.remove(id);
    notifyAll();
  }

  /** Returns its files, or null if it was no pending incremental checkpoint. */
  synchronized @Nullable Chain confirm(long id) {
    Pending own = pending.get(id);
    if (own == null || own.written == null) {
      return null;
    }
    confirmed = own.written;
    pending.headMap(id, true).clear();
    notifyAll();
    return confirmed;
  }

  private static final class Pending {
    /** Empty until it has decided. */
    final Set<Link> kept = new HashSet<>();

    @Nullable Chain written;
  }
}
