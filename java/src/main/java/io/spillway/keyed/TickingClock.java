package io.spillway.keyed;

import java.util.function.LongSupplier;

/**
 * A clock that goes on only when it is read, so that {@code mode: random} moves the same state in
 * every run.
 */
final class TickingClock implements LongSupplier {
  private static final long TICK_NANOS = 20_000;

  private long nanos;

  @Override
  public long getAsLong() {
    nanos += TICK_NANOS;
    return nanos;
  }
}
