package io.spillway.jobs.harness;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Lets a program decide how far the {@link GatedSource} in its own JVM may run, and see how far it
 * has. A source that is held back leaves its task idle, not blocked, so checkpoints go on.
 */
public final class Gate {
  private static final long OPEN = Long.MAX_VALUE;

  // Flink serializes a source on the way to its task, so the two sides can only meet in a static.
  // On a real cluster nobody replaces this gate, and the source runs freely.
  private static volatile Gate current = new Gate(OPEN);

  private final AtomicLong position = new AtomicLong();
  private final List<Long> starts = new CopyOnWriteArrayList<>();
  private volatile long limit;
  private boolean failAtLimit;
  private CompletableFuture<Void> moved = new CompletableFuture<>();

  private Gate(long limit) {
    this.limit = limit;
  }

  /** Puts a closed gate in front of the next source that starts. */
  public static Gate install() {
    Gate gate = new Gate(0);
    current = gate;
    return gate;
  }

  static Gate current() {
    return current;
  }

  /** Lets the source emit the records before {@code end}. */
  public synchronized void allow(long end) {
    limit = end;
    moved.complete(null);
    moved = new CompletableFuture<>();
  }

  /** Lets the source run to the end of its input. */
  public void open() {
    allow(OPEN);
  }

  /** Like {@link #allow}, but the task fails the first time that it gets there. */
  public synchronized void failAt(long end) {
    failAtLimit = true;
    allow(end);
  }

  /** Returns the number of records that the task has processed. It falls back on a restore. */
  public long position() {
    return position.get();
  }

  /** Returns the position from which each attempt of the task began. */
  public List<Long> starts() {
    return List.copyOf(starts);
  }

  void started(long from) {
    position.set(from);
    starts.add(from);
  }

  void advanced(long to) {
    position.lazySet(to);
  }

  boolean admits(long next) {
    return next < limit;
  }

  synchronized void failIfDue(long next) {
    if (failAtLimit && !admits(next)) {
      failAtLimit = false;
      throw new IllegalStateException("Failing on purpose at record " + next);
    }
  }

  /** Returns a future that completes when the source should try {@code next} again. */
  synchronized CompletableFuture<Void> whenWorthTrying(long next) {
    return admits(next) || failAtLimit ? CompletableFuture.completedFuture(null) : moved;
  }
}
