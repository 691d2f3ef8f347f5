package io.spillway.tier;

import io.spillway.bridge.NativeStore;
import io.spillway.codec.RecordBatch;
import org.apache.flink.annotation.Internal;

/** The keys of one state's large maps, in the order of their bytes. It is always in the store. */
@Internal
public final class Directory {
  private final Tiers tiers;
  private final int state;

  public Directory(Tiers tiers, int state) {
    this.tiers = tiers;
    this.state = state;
  }

  /** False if it was there. */
  public boolean add(int group, byte[] key) {
    synchronized (tiers) {
      return tiers.store.listKey(NativeStore.partition(state, group), key);
    }
  }

  public void remove(int group, byte[] key) {
    synchronized (tiers) {
      tiers.store.unlistKey(NativeStore.partition(state, group), key);
    }
  }

  /** Up to {@code limit} keys from {@code from} on, of the map whose number that starts with. */
  public RecordBatch keys(int group, byte[] from, int limit) {
    synchronized (tiers) {
      return new RecordBatch(
          tiers.store.listedKeys(NativeStore.partition(state, group), from, limit));
    }
  }
}
