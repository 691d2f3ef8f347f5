package io.spillway.tier;

import io.spillway.bridge.NativeStore;
import io.spillway.hot.Stamps;
import org.apache.flink.annotation.Internal;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;

/** The store's records as bytes, for states that are not open: restores and migrations use this. */
@Internal
public final class Records {
  /** Stands for the directory of a table that has none. */
  public static final int NO_DIRECTORY = -1;

  private final Tiers tiers;

  Records(Tiers tiers) {
    this.tiers = tiers;
  }

  /** See {@link NativeStore#get}. */
  public boolean get(int state, int group, byte[] key, DataInputDeserializer value) {
    synchronized (tiers) {
      return tiers.store.get(NativeStore.partition(state, group), key, value);
    }
  }

  /** Stores a key of {@code keyLength} bytes and the value that follows it. */
  public void put(int state, int group, DataOutputSerializer record, int keyLength) {
    synchronized (tiers) {
      tiers.store.put(NativeStore.partition(state, group), record, keyLength, Stamps.NONE);
    }
  }

  /** Stores the records of a batch or deletes their keys, and keeps a directory of them in step. */
  public void writeAll(
      int state, int group, int directory, boolean deletes, byte[] batch, int length) {
    synchronized (tiers) {
      tiers.store.writeAll(NativeStore.partition(state, group), directory, deletes, batch, length);
    }
  }
}
