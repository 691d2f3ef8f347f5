package io.spillway.table;

import io.spillway.bridge.NativeStore;
import io.spillway.hot.HeapAccount;
import io.spillway.hot.HeapLedger;
import io.spillway.hot.HotTable;
import io.spillway.hot.Layout;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collections;
import java.util.List;
import java.util.function.Function;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * The partitions of one state. With many key groups, only those that have something on the heap
 * exist as objects, and each of the others costs a reference and a bit.
 */
@Internal
public final class Partitions implements Partition.Owner {
  /** What their hot tables take. */
  public final HeapAccount account;

  private final Tiers tiers;
  private final int state;
  private final Layout layout;
  private final @Nullable Partition[] byGroup;
  private final BitSet stored = new BitSet();
  private final List<Partition> existing = new ArrayList<>();

  /**
   * Those that have been made since the last trim. Most are needed for one access, and should die
   * young.
   */
  private final List<Partition> fresh = new ArrayList<>();

  /**
   * The position among the existing ones of the clock hand, which passes all entries once in a lap.
   */
  private int hand;

  Partitions(Tiers tiers, int state, Layout layout) {
    this.tiers = tiers;
    this.state = state;
    this.layout = layout;
    account = new HeapAccount(tiers.ledger);
    byGroup = new Partition[tiers.groups()];
  }

  @Override
  public Partition get(int group) {
    Partition partition = byGroup[group];
    return partition != null ? partition : create(group);
  }

  @Override
  public void noteStored(int group, boolean isStored) {
    stored.set(group, isStored);
  }

  /** Null if the key group has no entry in any tier. */
  public @Nullable Partition find(int group) {
    return byGroup[group] != null || stored.get(group) ? get(group) : null;
  }

  /** All that have anything on the heap, and perhaps others. */
  public List<Partition> existing() {
    return Collections.unmodifiableList(existing);
  }

  /**
   * The same as {@link #find}, for another thread that has the lock. It may only read the
   * partition.
   */
  @Nullable Partition peek(int group) {
    return byGroup[group] != null || !stored.get(group)
        ? byGroup[group]
        : newPartition(group, new HeapAccount(new HeapLedger()));
  }

  /** The first key group from this one on that may have entries in the store, or -1. */
  int nextStored(int fromGroup) {
    return stored.nextSetBit(fromGroup);
  }

  /** Whether the clock could free anything. */
  boolean hasAnyToDrop() {
    return existing.size() > tiers.keptPartitions();
  }

  /** Moves the clock hand over a few slots, and returns how many at most. Needs the lock. */
  int sweep(Function<Partition, HotTable.Evictor> evictor) {
    hand = hand < existing.size() ? hand : 0;
    Partition partition = existing.get(hand);
    int slots = (int) Math.min(partition.hot().slots(), HotTable.SLOTS_PER_TURN);
    if (partition.hot().sweep(evictor.apply(partition)) && !dropIfEmpty(partition)) {
      hand++;
    }
    return slots;
  }

  /** Needs the lock. */
  void trim() {
    fresh.forEach(this::dropIfEmpty);
    fresh.clear();
  }

  void clear() {
    Arrays.fill(byGroup, null);
    stored.clear();
    existing.clear();
    fresh.clear();
  }

  private Partition create(int group) {
    synchronized (tiers) {
      Partition partition = newPartition(group, account);
      partition.position = existing.size();
      existing.add(partition);
      fresh.add(partition);
      byGroup[group] = partition;
      return partition;
    }
  }

  private Partition newPartition(int group, HeapAccount charged) {
    return new Partition(
        NativeStore.partition(state, group),
        new HotTable(layout, charged, tiers.stamps),
        stored.get(group),
        this);
  }

  private boolean dropIfEmpty(Partition partition) {
    if (!hasAnyToDrop() || !partition.drop()) {
      return false;
    }
    Partition last = existing.remove(existing.size() - 1);
    if (partition.position < existing.size()) {
      last.position = partition.position;
      existing.set(last.position, last);
    }
    byGroup[partition.group()] = null;
    return true;
  }
}
