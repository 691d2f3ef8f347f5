package io.spillway.bridge;

import org.apache.flink.annotation.Internal;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.jspecify.annotations.Nullable;

/** The store's records at one moment. It may outlive its store. Callers take turns. */
@Internal
public final class NativeView implements AutoCloseable {
  private final Handle handle;

  NativeView(long address) {
    handle = new Handle(address, Native::closeView);
  }

  /** More of the partition's records as a batch, or null at their end. */
  public byte @Nullable [] nextBatch(int partition) {
    return Native.nextBatch(handle.get(), partition);
  }

  /** Adds a batch of records to this view alone. */
  public void park(int partition, DataOutputSerializer batch) {
    Native.park(handle.get(), partition, batch.getSharedBuffer(), batch.length());
  }

  /** Whether this is the first call with this key since the key group changed. */
  public boolean isNewKey(int group, byte[] key) {
    return Native.isNewKey(handle.get(), group, key);
  }

  @Override
  public void close() {
    handle.close();
  }
}
