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

  /** The same with tagged values, as a checkpoint has them. */
  public byte @Nullable [] nextTagged(int partition) {
    return Native.nextTagged(handle.get(), partition);
  }

  /**
   * Tags the values of a batch. If they {@code mayBeUnchanged}, it leaves out those that the
   * checkpoint before has too.
   */
  public byte[] tag(int partition, DataOutputSerializer batch, boolean mayBeUnchanged) {
    return Native.tag(
        handle.get(), partition, batch.getSharedBuffer(), batch.length(), mayBeUnchanged);
  }

  /** The dictionary that one of a state's tagged values names. */
  public byte[] dictionary(int state, int number) {
    return Native.dictionary(handle.get(), state, number);
  }

  /** Makes it the view of an incremental checkpoint, which selects a part of what was frozen. */
  public void beginIncremental(Selection selection, int barrier) {
    Native.narrowView(handle.get(), selection.since, selection.from, selection.to);
    Native.useDigests(handle.get(), barrier);
  }

  /** No stored record is longer. */
  public long longestExtentBytes() {
    return Native.longestExtentBytes(handle.get());
  }

  /** Adds a batch of records to this view alone. Each value follows its epoch. */
  public void park(int partition, DataOutputSerializer batch, boolean mayBeUnchanged) {
    Native.park(handle.get(), partition, batch.getSharedBuffer(), batch.length(), mayBeUnchanged);
  }

  /** More of the partition's deleted keys as a batch, or null at their end. */
  public byte @Nullable [] nextDeletions(int partition) {
    return Native.nextDeletions(handle.get(), partition);
  }

  /**
   * The numbers and heads of cleared collections whose parts a checkpoint must drop, as a batch.
   */
  public byte[] drops(int partition) {
    return Native.drops(handle.get(), partition);
  }

  /** Keeps a value off the heap until the key group changes, and tells whether its key is new. */
  public boolean keep(int group, byte[] key, byte[] value) {
    return Native.keep(handle.get(), group, key, value);
  }

  public byte @Nullable [] recall(int group, byte[] key) {
    return Native.recall(handle.get(), group, key);
  }

  /** Throws if the disk may have lost a write. */
  public void verify() {
    Native.verifyView(handle.get());
  }

  @Override
  public void close() {
    handle.close();
  }
}
