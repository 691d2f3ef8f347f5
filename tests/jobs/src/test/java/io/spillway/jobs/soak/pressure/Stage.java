package io.spillway.jobs.soak.pressure;

import java.util.concurrent.atomic.AtomicLongArray;
import java.util.function.LongUnaryOperator;

/** What all sources in this JVM emit for a while. Each walks the same positions. */
final class Stage {
  /** What an operator does with a key. All that read state fail on a wrong or missing value. */
  enum Action {
    WRITE,
    PLANT,
    COUNT,
    /** Counts without state, to show how fast the machine is at the moment. */
    COUNT_ASIDE,
    READ,
    REWRITE,
    DELETE,
    GROW_IN_PLACE,
    HARVEST
  }

  static volatile Stage current = inOrder(Action.READ, 0);

  private static final int MAX_SOURCES = 4;

  /** Keeps the sources' counters in different cache lines. */
  private static final int STRIDE = 16;

  final Action action;
  final LongUnaryOperator keyAt;

  /** The one operator that acts, or null for all. */
  String operator;

  private final AtomicLongArray passed = new AtomicLongArray(MAX_SOURCES * STRIDE);
  private volatile long end;

  private Stage(Action action, long end, LongUnaryOperator keyAt) {
    this.action = action;
    this.end = end;
    this.keyAt = keyAt;
  }

  static Stage inOrder(Action action, long keys) {
    return new Stage(action, keys, position -> position);
  }

  /** Goes on until the next stage starts. */
  static Stage atRandom(Action action, long keys) {
    return new Stage(action, Long.MAX_VALUE, position -> (mix(position) >>> 1) % keys);
  }

  static long mix(long number) {
    long mixed = (number + 1) * 0x9e37_79b9_7f4a_7c15L;
    mixed = (mixed ^ (mixed >>> 32)) * 0xd6e8_feb8_6659_fd93L;
    return mixed ^ (mixed >>> 32);
  }

  Stage only(String name) {
    operator = name;
    return this;
  }

  long end() {
    return end;
  }

  void extendTo(long newEnd) {
    end = newEnd;
  }

  long passedBy(int source) {
    return passed.get(source * STRIDE);
  }

  void advance(int source, long position) {
    passed.lazySet(source * STRIDE, position);
  }
}
