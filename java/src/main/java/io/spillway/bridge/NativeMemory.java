package io.spillway.bridge;

import org.apache.flink.annotation.Internal;

/** The native memory of one task slot. Stores that use it keep it alive after it is closed. */
@Internal
public final class NativeMemory implements AutoCloseable {
  private final Handle handle;
  private final long budgetBytes;

  public NativeMemory(long budgetBytes) {
    this.handle = new Handle(Native.openMemory(budgetBytes), Native::closeMemory);
    this.budgetBytes = budgetBytes;
  }

  public long budgetBytes() {
    return budgetBytes;
  }

  /** The caller holds this object's lock for as long as it uses the address. */
  long address() {
    return handle.get();
  }

  @Override
  public synchronized void close() {
    handle.close();
  }
}
