package io.spillway.table;

import static java.util.Objects.requireNonNull;

import io.spillway.hot.HeapAccount;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * The tables and timer queues that one backend serves. Restored states have none until the job
 * registers them.
 */
@Internal
public final class TableRegistry {
  private final Tiers tiers;
  private final Map<Integer, StateTable<?>> tables = new LinkedHashMap<>();
  private final Map<Integer, Spillable> spillables = new HashMap<>();
  private final Map<AccessCounters, HeapAccount> states = new LinkedHashMap<>();

  public TableRegistry(Tiers tiers) {
    this.tiers = tiers;
  }

  /** Starts serving a state, whose restored records must be readable with the table's codecs. */
  public void add(StateTable<?> table) {
    synchronized (tiers) {
      long[] storedGroups = tiers.store.markLoadable(table.counters.state);
      tables.put(table.counters.state, table);
      states.put(table.counters, table.partitions.account);
      spillables.put(table.counters.state, table.moves);
      if (storedGroups.length > 0) {
        tiers.report();
      }
      for (long group : storedGroups) {
        table.partitions.noteStored((int) group, true);
      }
    }
  }

  public void addQueue(AccessCounters counters, Spillable queue, HeapAccount account) {
    spillables.put(counters.state, queue);
    states.put(counters, account);
  }

  public Collection<StateTable<?>> tables() {
    return tables.values();
  }

  public @Nullable StateTable<?> table(int state) {
    return tables.get(state);
  }

  /** The counters and the heap of each state and queue, in the order in which they came. */
  public Map<AccessCounters, HeapAccount> states() {
    return Collections.unmodifiableMap(states);
  }

  public Spillable spillable(int state) {
    return requireNonNull(spillables.get(state));
  }

  /** The entries of one state in all tiers. */
  public long countEntries(int state) {
    synchronized (tiers) {
      flush(false);
      StateTable<?> table = tables.get(state);
      return tiers.store.entries(state) + (table == null ? 0 : table.partitions.account.entries());
    }
  }

  /**
   * Brings the hot tables and the store up to date. Between two records, nothing stays cached.
   * Needs the lock.
   */
  public void flush(boolean betweenRecords) {
    if (betweenRecords) {
      tiers.endRecord();
    }
    tiers.cache.flush();
    tables.values().forEach(table -> table.spilled.flush(betweenRecords));
  }

  /** Lets go of what has been cached for long enough. Needs the lock. */
  public void trim() {
    tiers.trimCache();
    for (StateTable<?> table : tables.values()) {
      int interrupted = tiers.store.activity.interruptFor(table.counters.state);
      table.spilled.trim();
      tiers.store.activity.resume(interrupted);
      table.partitions.trim();
    }
  }

  /**
   * Between two records, moves out the maps that the heap no longer has room to spare for. Needs
   * the lock.
   */
  public void evictLargeMaps() {
    tables.values().forEach(table -> table.moves.evictLargeMaps());
  }

  public void clear() {
    tables.values().forEach(table -> table.partitions.clear());
    spillables.clear();
    states.clear();
  }
}
