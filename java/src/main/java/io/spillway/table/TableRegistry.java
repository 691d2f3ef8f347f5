package io.spillway.table;

import static java.util.Objects.requireNonNull;

import io.spillway.bridge.NativeStore;
import io.spillway.hot.HotTable;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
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
  private final Map<Integer, Spillable> queues = new LinkedHashMap<>();
  private final Map<AccessCounters, Supplier<List<HotTable>>> states = new LinkedHashMap<>();

  public TableRegistry(Tiers tiers) {
    this.tiers = tiers;
  }

  /** Starts serving a state, whose restored records must be readable with the table's codecs. */
  public void add(StateTable<?> table) {
    synchronized (tiers) {
      long[] storedGroups = tiers.store.markLoadable(table.counters.state);
      tables.put(table.counters.state, table);
      states.put(
          table.counters,
          () ->
              table.partitions().stream()
                  .map(partition -> partition.hot)
                  .collect(Collectors.toList()));
      if (storedGroups.length > 0) {
        tiers.report();
      }
      for (long group : storedGroups) {
        table.partition((int) group).setStored(true);
      }
    }
  }

  public void addQueue(
      AccessCounters counters, Spillable queue, Supplier<List<HotTable>> hotTables) {
    queues.put(counters.state, queue);
    states.put(counters, hotTables);
  }

  public Collection<StateTable<?>> tables() {
    return tables.values();
  }

  public @Nullable StateTable<?> table(int state) {
    return tables.get(state);
  }

  /** The counters and hot tables of each state and queue, in the order in which they came. */
  public Map<AccessCounters, Supplier<List<HotTable>>> states() {
    return Collections.unmodifiableMap(states);
  }

  public Stream<Spillable> spillables() {
    return Stream.concat(
        tables.values().stream()
            .flatMap(table -> table.partitions().stream().map(table.moves::asSpillable)),
        queues.values().stream());
  }

  public Spillable spillable(int id) {
    StateTable<?> table = tables.get(NativeStore.stateOf(id));
    return table != null
        ? table.moves.asSpillable(table.partition(NativeStore.groupOf(id)))
        : requireNonNull(queues.get(NativeStore.stateOf(id)));
  }

  /** The entries of one state in all tiers. */
  public long countEntries(int state) {
    synchronized (tiers) {
      flush(false);
      StateTable<?> table = tables.get(state);
      return tiers.store.entries(state)
          + (table == null
              ? 0
              : table.partitions().stream().mapToLong(partition -> partition.hot.size()).sum());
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
    tables.values().forEach(table -> table.spilled.trim());
  }

  public void clear() {
    tables.values().forEach(StateTable::clear);
    queues.clear();
    states.clear();
  }
}
