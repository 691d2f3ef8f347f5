package io.spillway.restore;

import io.spillway.config.Semantics;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;
import org.apache.flink.annotation.Internal;
import org.apache.flink.runtime.state.metainfo.StateMetaInfoSnapshot;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Tells from a subtask's snapshots which backend its state comes from. Hashmap is what is assumed
 * without evidence, so where a rescale merges subtasks, one that speaks for RocksDB wins.
 */
@Internal
public final class Origin {
  private static final Logger LOG = LoggerFactory.getLogger(Origin.class);

  private String reason = "it starts without state";
  private boolean markedRocksDb;
  private boolean fromRocksDb;
  private boolean unordered;
  private double orderBits;

  Origin() {}

  /** The semantics that Spillway has noted in a snapshot's states, or null. */
  static @Nullable Semantics markIn(List<StateMetaInfoSnapshot> states) throws IOException {
    String mark = states.isEmpty() ? null : states.get(0).getOption(Semantics.META_INFO_OPTION);
    if (mark == null) {
      return null;
    }
    return Stream.of(Semantics.values())
        .filter(semantics -> semantics.values.equals(mark))
        .findAny()
        .orElseThrow(
            () ->
                new IOException(
                    "The snapshot was taken with state.backend.spillable.values: "
                        + mark
                        + ", which this Spillway does not know. Use the Spillway that wrote it."));
  }

  void noteHashmap() {
    reason = "its state comes from a checkpoint of hashmap";
  }

  void noteRocksDb() {
    fromRocksDb = true;
  }

  void noteSpillway(@Nullable Semantics marked) {
    markedRocksDb |= marked == Semantics.ROCKSDB;
    reason =
        marked != null
            ? "its snapshot was taken that way"
            : "its snapshot is from a Spillway that noted no choice";
  }

  /** The snapshots of all subtasks are parts of one savepoint, so their evidence adds up. */
  void noteCanonical(@Nullable Semantics marked, KeyOrder order) {
    if (marked != null) {
      noteSpillway(marked);
      return;
    }
    unordered |= order.isBroken();
    orderBits += order.bits();
    reason =
        unordered
            ? "the keys in its savepoint are not sorted, as RocksDB's would be"
            : "its savepoint has too few keys to tell which backend wrote it";
  }

  /** Logs the choice. {@code chosen} is what the user has set. */
  public Semantics choose(@Nullable Semantics chosen, String task) {
    Semantics semantics = Semantics.HASHMAP;
    String why = reason;
    if (chosen != null) {
      semantics = chosen;
      why = "that is set";
    } else if (fromRocksDb) {
      semantics = Semantics.ROCKSDB;
      why = "its state comes from a checkpoint of RocksDB or ForSt";
    } else if (markedRocksDb) {
      semantics = Semantics.ROCKSDB;
      why = "its snapshot was taken that way";
    } else if (!unordered && KeyOrder.convinces(orderBits)) {
      semantics = Semantics.ROCKSDB;
      why = "the keys in its savepoint are sorted, as RocksDB writes them";
    }
    LOG.info(
        "Spillway behaves as {} does for {}, because {}. This line pins that:"
            + " state.backend.spillable.values: {}",
        semantics == Semantics.ROCKSDB ? "RocksDB" : "hashmap",
        task,
        why,
        semantics.values);
    return semantics;
  }
}
