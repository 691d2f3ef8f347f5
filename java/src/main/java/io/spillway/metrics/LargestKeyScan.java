package io.spillway.metrics;

import static java.util.Objects.requireNonNull;

import io.spillway.bridge.NativeInsight;
import io.spillway.bridge.NativeStore;
import io.spillway.hot.Segment;
import io.spillway.table.Partition;
import io.spillway.table.StateTable;
import io.spillway.table.TableRegistry;
import java.util.List;
import java.util.stream.LongStream;
import org.apache.flink.core.memory.DataOutputSerializer;

/**
 * Takes Rust through the entries of the key groups that it names, to find the largest keys. It
 * moves nothing, and counts as no use. Used under the lock of {@link Tiers}.
 */
final class LargestKeyScan {
  private static final long END = -1;

  /** With more key groups, runs of them are planned and counted as one. */
  private static final int MAX_RUNS = 256;

  private final TableRegistry tables;
  private final NativeInsight insight;
  private final int groups;
  private final int groupsPerRun;
  private long[] plan = {};
  private int position;
  private int groupInRun;
  private Stage stage = Stage.STORED_PARTS;

  /** The next hash on the heap, or the next extent in the store. */
  private long cursor;

  private long leastBytes;

  LargestKeyScan(TableRegistry tables, NativeInsight insight, int groups) {
    this.groups = groups;
    groupsPerRun = (groups + MAX_RUNS - 1) / MAX_RUNS;
    this.tables = tables;
    this.insight = insight;
  }

  /** Whether no run is half counted. */
  boolean canPlan() {
    return stage == Stage.STORED_PARTS && cursor == 0 && groupInRun == 0;
  }

  /** Leaves out states whose values all have one size. */
  void plan() {
    LongStream.Builder sizes = LongStream.builder();
    for (StateTable<?> table : tables.tables()) {
      if (table.codec.values.serializer.getLength() < 0) {
        long[] hotBytes = new long[(groups + groupsPerRun - 1) / groupsPerRun];
        table
            .partitions
            .existing()
            .forEach(
                partition -> hotBytes[partition.group() / groupsPerRun] += partition.hot().bytes());
        for (int run = 0; run < hotBytes.length; run++) {
          sizes.add(NativeStore.partition(table.counters.state, run * groupsPerRun));
          sizes.add(groupsPerRun).add(table.counters.lastState).add(hotBytes[run]);
        }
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
    StateTable<?> table = requireNonNull(tables.table(NativeStore.stateOf(id)));
    int group = NativeStore.groupOf(id) + groupInRun;
    Partition partition = table.partitions.find(group);
    cursor = partition == null ? END : count(table, partition);
    if (cursor == END) {
      cursor = 0;
      stage = Stage.ALL.get((Stage.ALL.indexOf(stage) + 1) % Stage.ALL.size());
      if (stage == Stage.STORED_PARTS) {
        groupInRun = group + 1 == groups ? 0 : (groupInRun + 1) % groupsPerRun;
      }
      if (canPlan()) {
        insight.finishCount(id);
        leastBytes = 0;
        position++;
      }
    }
    return true;
  }

  private long count(StateTable<?> table, Partition partition) {
    boolean hasParts = table.codec.values.kind.isCollection();
    if (stage == Stage.HOT_ENTRIES) {
      return countHot(table, partition.hot().segment((int) cursor));
    } else if (!partition.isStored() || (stage == Stage.STORED_PARTS && !hasParts)) {
      return END;
    }
    boolean areParts = stage == Stage.STORED_PARTS;
    int id =
        areParts
            ? NativeStore.partition(table.counters.lastState, partition.group())
            : partition.id;
    return insight.countStored(id, (int) cursor, areParts, hasParts);
  }

  private long countHot(StateTable<?> table, Segment segment) {
    for (int slot = 0; slot < segment.slots(); slot++) {
      if (segment.isOccupied(slot) && segment.bytes(slot) > leastBytes) {
        DataOutputSerializer key = table.codec.tryKey(segment.key(slot), segment.namespace(slot));
        leastBytes = key == null ? leastBytes : insight.countEntry(key, segment.bytes(slot));
      }
    }
    long next = segment.endOfHashes((int) cursor);
    return next < Segment.HASHES ? next : END;
  }

  /** A key group's count, in order. */
  private enum Stage {
    STORED_PARTS,
    HOT_ENTRIES,
    STORED_ENTRIES;

    static final List<Stage> ALL = List.of(values());
  }
}
