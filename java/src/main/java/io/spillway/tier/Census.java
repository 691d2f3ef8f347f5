package io.spillway.tier;

import static java.util.Objects.requireNonNull;

import io.spillway.bridge.NativeInsight;
import io.spillway.bridge.NativeStore;
import io.spillway.codec.Head;
import io.spillway.hot.Segment;
import java.util.List;
import java.util.stream.LongStream;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.jspecify.annotations.Nullable;

/**
 * Takes Rust through the entries of the key groups that it names, to find the largest keys. It
 * moves nothing, and counts as no use. Used under the lock of {@link Tiers}.
 */
final class Census {
  private static final long END = -1;

  private final Tiers tiers;
  private final NativeInsight insight;
  private long[] plan = {};
  private int position;
  private Stage stage = Stage.HOT_PARTS;

  /** The next hash on the heap, or the next extent in the store. */
  private long cursor;

  private long leastBytes;

  Census(Tiers tiers, NativeInsight insight) {
    this.tiers = tiers;
    this.insight = insight;
  }

  /** Whether no key group is half counted. */
  boolean canPlan() {
    return stage == Stage.HOT_PARTS && cursor == 0;
  }

  /** Leaves out states whose values all have one size. */
  void plan(List<Traffic> states) {
    LongStream.Builder sizes = LongStream.builder();
    for (Traffic state : states) {
      StateTable<?> table = tiers.tables.get(state.state);
      if (table != null && table.values.serializer.getLength() < 0) {
        table
            .partitions()
            .forEach(
                partition -> {
                  Partition parts = partsOf(partition);
                  long bytes = partition.hot.bytes() + (parts == null ? 0 : parts.hot.bytes());
                  sizes.add(partition.id).add(state.lastState).add(bytes);
                });
      }
    }
    plan = insight.planCensus(sizes.build().toArray());
    position = 0;
  }

  /** Counts one segment or one extent. False if the plan is done. */
  boolean step() {
    if (position == plan.length) {
      return false;
    }
    int id = (int) plan[position];
    Partition entries =
        requireNonNull(tiers.tables.get(NativeStore.stateOf(id)))
            .partition(NativeStore.groupOf(id));
    cursor = count(entries, partsOf(entries));
    if (cursor == END) {
      cursor = 0;
      stage = Stage.ALL.get((Stage.ALL.indexOf(stage) + 1) % Stage.ALL.size());
      if (canPlan()) {
        insight.finishCount(id);
        leastBytes = 0;
        position++;
      }
    }
    return true;
  }

  private long count(Partition entries, @Nullable Partition parts) {
    boolean hasHeads = parts != null;
    Partition counted = stage.countsParts ? parts : entries;
    if (counted == null) {
      return END;
    } else if (!stage.isHot) {
      return counted.stored
          ? insight.countStored(counted.id, (int) cursor, stage.countsParts, hasHeads)
          : END;
    }
    Segment segment = counted.hot.segment((int) cursor);
    for (int slot = 0; slot < segment.slots(); slot++) {
      if (!segment.isOccupied(slot)) {
        continue;
      }
      if (stage.countsParts) {
        insight.countPart((Long) segment.key(slot), segment.bytes(slot));
      } else {
        countHotEntry(counted.table, segment, slot, hasHeads);
      }
    }
    long next = segment.endOfHashes((int) cursor);
    return next < Segment.HASHES ? next : END;
  }

  private void countHotEntry(StateTable<?> table, Segment segment, int slot, boolean hasHeads) {
    // Looking at a value is a cache miss.
    boolean isHead = hasHeads && segment.value(slot) instanceof Head;
    if (isHead || segment.bytes(slot) > leastBytes) {
      DataOutputSerializer key = table.cold.tryKey(segment.key(slot), segment.namespace(slot));
      if (key != null) {
        long collection = isHead ? ((Head) segment.value(slot)).id : NativeInsight.NO_COLLECTION;
        leastBytes = insight.countEntry(key, segment.bytes(slot), collection);
      }
    }
  }

  private @Nullable Partition partsOf(Partition entries) {
    Traffic state = entries.table.traffic;
    return state.lastState == state.state
        ? null
        : requireNonNull(tiers.tables.get(state.lastState))
            .usedPartition(NativeStore.groupOf(entries.id));
  }

  /** A key group's count, in order. */
  private enum Stage {
    HOT_PARTS(true, true),
    STORED_PARTS(false, true),
    HOT_ENTRIES(true, false),
    STORED_ENTRIES(false, false);

    static final List<Stage> ALL = List.of(values());

    final boolean isHot;
    final boolean countsParts;

    Stage(boolean isHot, boolean countsParts) {
      this.isHot = isHot;
      this.countsParts = countsParts;
    }
  }
}
