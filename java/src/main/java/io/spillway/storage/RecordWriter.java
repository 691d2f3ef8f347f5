package io.spillway.storage;

import io.spillway.bridge.NativeCollections;
import io.spillway.bridge.NativeRestorer;
import io.spillway.bridge.NativeStore;
import io.spillway.table.Tiers;
import org.apache.flink.annotation.Internal;
import org.apache.flink.core.memory.DataOutputSerializer;

/** Writes bytes to the store, for states that are not open: restores and migrations use this. */
@Internal
public final class RecordWriter {
  private final Tiers tiers;
  private final NativeCollections collections;

  RecordWriter(Tiers tiers) {
    this.tiers = tiers;
    collections = new NativeCollections(tiers.store);
  }

  /** Says that a state has lists, and takes two tables, or maps, and takes three. */
  public void declareCollections(int state, boolean areMaps) {
    synchronized (tiers) {
      collections.declare(state, areMaps);
    }
  }

  /** Says that restored collections have numbers below this one. */
  public void reserveCollectionNumbers(long least) {
    synchronized (tiers) {
      collections.reserveNumbers(least);
    }
  }

  /** Adds elements, with a comma between them, to a list. */
  public void append(int state, int group, byte[] key, DataOutputSerializer elements) {
    synchronized (tiers) {
      collections.append(NativeStore.partition(state, group), key, elements, false);
    }
  }

  /** Adds a batch of keys and elements to a map. */
  public void putInMap(int state, int group, byte[] key, DataOutputSerializer entries) {
    synchronized (tiers) {
      collections.mapPut(NativeStore.partition(state, group), key, entries, false);
    }
  }

  /** Stores a batch of a snapshot's records, or deletes their keys. */
  public void writeAll(int state, int group, boolean deletes, byte[] batch, int length) {
    synchronized (tiers) {
      tiers.store.writeAll(NativeStore.partition(state, group), deletes, batch, length);
    }
  }

  /** For one thread of a restore, which needs no lock from then on. */
  public NativeRestorer openRestorer() {
    synchronized (tiers) {
      return tiers.store.openRestorer();
    }
  }
}
