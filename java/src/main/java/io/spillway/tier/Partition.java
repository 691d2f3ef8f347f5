package io.spillway.tier;

import io.spillway.bridge.NativeStore;
import io.spillway.codec.RecordBatch;
import io.spillway.hot.HotTable;
import java.util.function.BooleanSupplier;

/** One state in one key group, across the tiers. */
final class Partition implements Movable {
  final StateTable<?> table;
  final int id;
  final HotTable hot;

  /** Whether the store may have records of it. While it has none, no access crosses to Rust. */
  boolean stored;

  /** How many entries of it are in the ring. */
  int cached;

  long accesses;

  private final NativeStore store;

  Partition(StateTable<?> table, int id, HotTable hot, NativeStore store) {
    this.table = table;
    this.id = id;
    this.hot = hot;
    this.store = store;
  }

  @Override
  public int id() {
    return id;
  }

  @Override
  public long evictableBytes() {
    return hot.size() == 0 || !table.allowsEviction() ? 0 : hot.bytes();
  }

  int group() {
    return NativeStore.groupOf(id);
  }

  @Override
  public long takeAccesses() {
    long taken = accesses;
    accesses = 0;
    return taken;
  }

  @Override
  public long places() {
    return hot.slots();
  }

  @Override
  public int evictSome() {
    return hot.sweep((segment, slot) -> table.transfers.evict(this, segment, slot));
  }

  /** The ring must be empty. */
  @Override
  public long loadSome(long maxBytes, BooleanSupplier stop) {
    byte[] records = store.peek(id);
    stored = records.length > 0;
    if (!stored) {
      return -1;
    }
    long bytes = 0;
    for (RecordBatch batch = new RecordBatch(records);
        bytes < maxBytes && !stop.getAsBoolean() && batch.next(); ) {
      table.transfers.load(this, batch);
      bytes += batch.keyLength() + batch.valueLength();
    }
    return bytes;
  }
}
