package io.spillway.snapshot;

import io.spillway.table.StateTable;
import io.spillway.table.TableRegistry;
import io.spillway.table.Tiers;
import org.apache.flink.annotation.Internal;

/** What has changed since earlier barriers, as far as incremental checkpoints need to know. */
@Internal
public final class ChangeEpochs {
  private final Tiers tiers;
  private final TableRegistry tables;

  public ChangeEpochs(Tiers tiers, TableRegistry tables) {
    this.tiers = tiers;
    this.tables = tables;
  }

  /** Ends a restore, whose entries then count as unchanged. Returns the first epoch of changes. */
  public int begin(boolean logDeletions) {
    synchronized (tiers) {
      int epoch = raiseEpoch();
      if (logDeletions) {
        tiers.logTombstones();
      }
      return epoch;
    }
  }

  /** Comes first in any snapshot: stores what the job has changed in objects that have spilled. */
  public void saveLateChanges() {
    synchronized (tiers) {
      tables.tables().forEach(StateTable::saveLateChanges);
      tiers.releases.trim();
    }
  }

  /** Ends the epoch between two records, and returns the new one. */
  public int barrier() {
    synchronized (tiers) {
      tables.flush(true);
      for (StateTable<?> table : tables.tables()) {
        if (table.stampLateChanges()) {
          forgetAll();
        }
      }
      int epoch = raiseEpoch();
      tables.tables().forEach(StateTable::beginEpoch);
      return epoch;
    }
  }

  /** The first epoch from which on all changes are known. */
  public int knownFrom() {
    synchronized (tiers) {
      return tiers.store.changesKnownFrom();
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

  private int raiseEpoch() {
    tiers.stamps.enter(tiers.store.raiseEpoch());
    return tiers.stamps.epoch();
  }
}
