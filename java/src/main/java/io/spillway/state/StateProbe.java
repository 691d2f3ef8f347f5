package io.spillway.state;

import io.spillway.bridge.Need;
import io.spillway.table.Prefetcher;
import io.spillway.table.StateTable;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/** Tells whether a call on a state would wait for the disk, and starts its reads if so. */
@Internal
public final class StateProbe {
  /** Whether its user is a SQL operator, which leaves an object alone once it has passed it in. */
  public final boolean isForSql;

  /** Whether a change that the job makes to an object in place is kept. */
  public final boolean sharesObjects;

  private final TableState<?, ?, ?> state;
  private final Prefetcher prefetcher;

  StateProbe(TableState<?, ?, ?> state, StateTable<?> table, StateUser user) {
    this.state = state;
    prefetcher = table.prefetcher;
    isForSql = user != StateUser.JOB;
    sharesObjects = table.codec.sharesMutableElements();
  }

  /**
   * Takes a round of prefetching under the current key and namespace. True if no read is left to
   * start.
   *
   * @param leads whether the call is its record's first, and so stands for the usual others too
   */
  public boolean prefetch(Need need, @Nullable Object mapKey, boolean leads, int round) {
    state.enter();
    int group = state.scope.group();
    Object key = state.key();
    Object namespace = state.namespace();
    boolean isReady =
        need == Need.ELEMENT
            ? prefetcher.prefetch(group, key, namespace, need, mapKeyBytes(mapKey), round)
            : prefetcher.prefetch(group, key, namespace, need, round);
    isReady &= !leads || prefetcher.prefetchFollowers(group, key, namespace, round);
    state.leave();
    return isReady;
  }

  private byte[] mapKeyBytes(@Nullable Object mapKey) {
    return ((SpillableMapState<?, ?, ?, ?>) state).tryBytesOf(mapKey);
  }
}
