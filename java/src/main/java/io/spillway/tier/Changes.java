package io.spillway.tier;

import org.apache.flink.annotation.Internal;
import org.apache.flink.core.memory.DataOutputSerializer;

/** What has changed since earlier barriers, as far as incremental checkpoints need to know. */
@Internal
public final class Changes {
  final Density density = new Density();
  private final Tiers tiers;
  private boolean logging;

  Changes(Tiers tiers) {
    this.tiers = tiers;
  }

  /** Ends a restore, whose entries then count as unchanged. Returns the first epoch of changes. */
  public int begin(boolean logDeletions) {
    synchronized (tiers) {
      int epoch = raiseEpoch();
      logging = logDeletions;
      if (logging) {
        tiers.store.logDeletions();
      }
      return epoch;
    }
  }

  /** Comes first in any snapshot: stores what the job has changed in objects that have spilled. */
  public void saveLateChanges() {
    synchronized (tiers) {
      for (StateTable<?> table : tiers.tables.values()) {
        if (table.released != null) {
          table.released.saveChanges();
        }
      }
      tiers.releases.trim();
    }
  }

  /** Ends the epoch between two records, and returns the new one. */
  public int barrier() {
    synchronized (tiers) {
      tiers.quiesce();
      for (StateTable<?> table : tiers.tables.values()) {
        if (table.stampLateChanges()) {
          forgetAll();
        }
      }
      int epoch = raiseEpoch();
      tiers.tables.values().forEach(StateTable::beginEpoch);
      return epoch;
    }
  }

  /**
   * How many files of a chain the next checkpoint should build on.
   *
   * @param links for each file its size, and the first epoch whose changes the chain lacks so far
   */
  public int filesToKeep(long[] links) {
    synchronized (tiers) {
      return tiers.store.filesToKeep(links, density.serializedBytesOf(tiers.ledger.entryBytes()));
    }
  }

  /** Says that no checkpoint will ask for changes from before this epoch. */
  public void forgetBefore(int epoch) {
    synchronized (tiers) {
      tiers.store.forgetChangesBefore(epoch);
    }
  }

  /** Says that the bytes in earlier checkpoints no longer fit the serializers. */
  public void forgetAll() {
    forgetBefore(tiers.stamps.epoch() + 1);
  }

  boolean mustLogDeletion(int stamp) {
    return logging && stamp != tiers.stamps.born();
  }

  void logDeletion(int partition, DataOutputSerializer key, int stamp) {
    synchronized (tiers) {
      tiers.store.noteDeletion(partition, key, stamp);
    }
  }

  private int raiseEpoch() {
    tiers.stamps.enter(tiers.store.raiseEpoch());
    return tiers.stamps.epoch();
  }
}
