package io.spillway.upkeep;

import io.spillway.collection.Lists;
import io.spillway.table.StateTable;
import io.spillway.table.Tiers;
import java.util.ArrayDeque;
import org.apache.flink.annotation.Internal;
import org.apache.flink.runtime.state.ttl.TtlTimeProvider;
import org.jspecify.annotations.Nullable;

/** Gives the states that have a TTL their turns at sweeping. */
@Internal
public final class TtlScheduler {
  private static final long IDLE_SLICE_NANOS = 4_000_000;
  private static final long MAX_SLICE_NANOS = 20_000_000;

  private final ArrayDeque<TtlSweep<?>> sweeps = new ArrayDeque<>();
  private final Tiers tiers;
  private long lastSliceEndNanos;

  TtlScheduler(Tiers tiers) {
    this.tiers = tiers;
    lastSliceEndNanos = tiers.nanos.getAsLong();
  }

  /**
   * From now on removes the table's entries some time after their TTL has passed. A table of lists
   * comes with them.
   */
  public void add(
      StateTable<?> table, @Nullable Lists<?> lists, long ttlMs, TtlTimeProvider clock) {
    sweeps.add(new TtlSweep<>(tiers, table, lists, ttlMs, clock));
  }

  /**
   * While a pass is under way it gets a quarter of the thread, so that it keeps up with writes of
   * any size, and most of an idle one. Returns true if one is.
   */
  boolean runSlice(boolean idle) {
    if (sweeps.isEmpty()) {
      return false;
    }
    long startNanos = tiers.nanos.getAsLong();
    long sliceNanos =
        idle ? IDLE_SLICE_NANOS : Math.min((startNanos - lastSliceEndNanos) / 3, MAX_SLICE_NANOS);
    int resting = 0;
    do {
      TtlSweep<?> sweep = sweeps.remove();
      sweeps.add(sweep);
      resting = sweep.step() ? 0 : resting + 1;
      lastSliceEndNanos = tiers.nanos.getAsLong();
    } while (resting < sweeps.size() && lastSliceEndNanos - startNanos < sliceNanos);
    return resting < sweeps.size();
  }
}
