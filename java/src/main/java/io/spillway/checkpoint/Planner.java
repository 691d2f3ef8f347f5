package io.spillway.checkpoint;

import io.spillway.bridge.Selection;
import io.spillway.bridge.SnapshotPlan;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.jspecify.annotations.Nullable;

/** What a plan needs to know of a backend at a barrier. Any thread may use it. */
final class Planner {
  private final KeyGroupRange range;
  private final long[] groupBytes;
  private final int knownFrom;
  private final boolean isFine;

  Planner(KeyGroupRange range, long[] groupBytes, int knownFrom, boolean isFine) {
    this.range = range;
    this.groupBytes = groupBytes;
    this.knownFrom = knownFrom;
    this.isFine = isFine;
  }

  /** For a snapshot that may keep these files, or for null one that shares none. */
  SnapshotPlan plan(@Nullable Chain usable) {
    return new SnapshotPlan(
        usable == null ? null : usable.fields(range), groupBytes, knownFrom, isFine);
  }

  /** All records and all known deletions, of which any plan selects a part. */
  Selection everything() {
    return new Selection(knownFrom, 0, groupBytes.length * Selection.SLICES_PER_GROUP);
  }
}
