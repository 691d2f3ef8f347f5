package io.spillway.snapshot;

import io.spillway.hot.HotTable;
import io.spillway.hot.Segment;
import io.spillway.table.StateTable;
import java.util.HashMap;
import java.util.Map;
import java.util.function.ObjIntConsumer;

/** The hot tables of a {@link StateTable}. */
final class HotEntries<V> implements HotState {
  private static final long MAX_STAND_IN_BYTES = 128 << 10;

  private final StateTable<V> table;

  HotEntries(StateTable<V> table) {
    this.table = table;
  }

  @Override
  public void forEachHotTable(ObjIntConsumer<HotTable> visitor) {
    table
        .partitions
        .existing()
        .forEach(partition -> visitor.accept(partition.hot(), partition.group()));
  }

  /** The job may change or refill the objects that it had last, while the view is being read. */
  @Override
  @SuppressWarnings("unchecked")
  public Map<Segment, Segment> standIns(int group) {
    Map<Segment, Segment> standIns = new HashMap<>();
    for (int hash : table.lastUsedIn(group)) {
      Segment segment = table.partitions.get(group).hot().segment(hash);
      segment.forEachWithHash(
          hash,
          slot -> {
            V copy =
                segment.bytes(slot) <= MAX_STAND_IN_BYTES
                    ? table.codec.tryCopy((V) segment.value(slot))
                    : null;
            if (copy != null) {
              standIns.computeIfAbsent(segment, Segment::thaw).setValue(slot, copy);
            }
          });
    }
    // A view keeps one for each partition, and there may be hundreds of thousands.
    return standIns.isEmpty() ? Map.of() : standIns;
  }

  @Override
  public boolean countsReadsAsChanges() {
    return table.countsReadsAsChanges();
  }

  @Override
  public long largestBytes() {
    return table.weigher.largestBytes();
  }

  @Override
  public SegmentEncoder encoder(boolean withValues) {
    return new EntryEncoder<>(
        table.counters.name, table.codec.keys, table.codec.values, withValues);
  }
}
