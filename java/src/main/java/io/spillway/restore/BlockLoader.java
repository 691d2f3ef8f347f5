package io.spillway.restore;

import io.spillway.bridge.StoreException;
import io.spillway.codec.Head;
import io.spillway.codec.RecordBatch;
import io.spillway.format.Block;
import io.spillway.format.FormatException;
import io.spillway.format.Table;
import io.spillway.state.KnownState;
import io.spillway.tier.Directory;
import io.spillway.tier.FrozenView;
import io.spillway.tier.RecordCursor;
import io.spillway.tier.Records;
import io.spillway.tier.Tiers;
import io.spillway.timer.TimerQueues;
import java.io.EOFException;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.jspecify.annotations.Nullable;

/** Applies the blocks of one data file. It deserializes nothing but timers. */
final class BlockLoader {
  private static final byte[] NO_BYTES = {};

  /** How many chunks may be looked for in vain, beyond as many as the state has. */
  private static final long MAX_MISSING_CHUNKS = 4096;

  private final Destination<?> destination;
  private final Tiers tiers;
  private final String file;
  private final Map<String, KnownState<?, ?, ?>> states = new HashMap<>();
  private final Map<String, TimerQueues.Restorer<?>> queues = new HashMap<>();
  private final DataInputDeserializer in = new DataInputDeserializer();
  private final DataOutputSerializer keys = new DataOutputSerializer(64);

  /** {@code file} says in errors which file this is. */
  BlockLoader(Destination<?> destination, Destination.Header header, String file) {
    this.destination = destination;
    this.tiers = destination.tiers;
    this.file = file;
    for (Destination.Target target : header.targets) {
      if (target.state != null) {
        states.put(target.metaInfo.getName(), target.state);
      } else if (target.timers != null) {
        queues.put(target.metaInfo.getName(), target.timers);
      }
    }
  }

  void load(Block block) throws IOException {
    boolean drops = block.kind == Block.Kind.DROPS;
    boolean parts = block.table.role == Table.Role.PARTS;
    if (block.table.role == Table.Role.TIMERS) {
      loadTimers(block, known(drops ? null : queues.get(block.table.name)));
      return;
    }
    KnownState<?, ?, ?> state = known(states.get(block.table.name));
    if ((parts && !state.hasParts()) || (drops && !parts)) {
      throw FormatException.damaged(file, "it has parts of a state that cannot have any");
    }
    int group = destination.positionOf(block.keyGroup);
    if (drops) {
      for (RecordBatch heads = new RecordBatch(block.records); heads.next(); ) {
        drop(state, group, readHead(heads));
      }
      return;
    }
    for (RecordBatch records = new RecordBatch(block.records); parts && records.next(); ) {
      if (records.keyLength() < Long.BYTES) {
        throw FormatException.damaged(file, "it has a part that belongs to no collection");
      }
    }
    tiers.records.writeAll(
        parts ? state.partsId() : state.id,
        group,
        parts ? state.directoryId() : Records.NO_DIRECTORY,
        block.kind == Block.Kind.DELETES,
        block.records,
        block.records.length);
  }

  private <T> T known(@Nullable T target) throws FormatException {
    if (target == null) {
      throw FormatException.damaged(file, "it has a state that its manifest lacks");
    }
    return target;
  }

  private void loadTimers(Block block, TimerQueues.Restorer<?> queue) throws IOException {
    try {
      for (RecordBatch timers = new RecordBatch(block.records); timers.next(); ) {
        queue.apply(
            destination.positionOf(block.keyGroup),
            timers.copyKey(),
            block.kind == Block.Kind.DELETES);
      }
    } catch (StoreException e) {
      throw e;
    } catch (IOException | RuntimeException e) {
      throw new IOException(
          String.format(
              "The timers '%s' in the checkpoint file %s could not be read. Check the serializers"
                  + " of their keys and namespaces.",
              block.table.name, file),
          e);
    }
  }

  private Head readHead(RecordBatch record) throws IOException {
    Head head;
    try {
      head = Head.read(record.value(in));
    } catch (EOFException e) {
      head = null;
    }
    if (head == null || head.firstChunk < 0 || head.endChunk < head.firstChunk) {
      throw FormatException.damaged(file, "it drops something that is no large collection");
    }
    return head;
  }

  /** Deletes all parts of a large collection. */
  private void drop(KnownState<?, ?, ?> state, int group, Head head) throws IOException {
    if (state.isMap()) {
      Directory directory = new Directory(tiers, state.directoryId());
      do {
        directory.keys(group, head.keyPrefix(), Integer.MAX_VALUE).drainTo(keys);
      } while (deleteKeys(state, group));
    } else if (head.endChunk - head.firstChunk
        <= tiers.countEntries(state.partsId()) + MAX_MISSING_CHUNKS) {
      for (long chunk = head.firstChunk; chunk < head.endChunk; chunk++) {
        RecordBatch.writeField(keys, head.chunkKey(chunk), 0, 2 * Long.BYTES);
        RecordBatch.writeField(keys, NO_BYTES, 0, 0);
        deleteKeys(state, group);
      }
    } else {
      dropByScan(state, group, head);
    }
  }

  /** A head may span any number of missing chunks, so this goes by those that exist. */
  private void dropByScan(KnownState<?, ?, ?> state, int group, Head head) throws IOException {
    try (FrozenView view = tiers.freezeKeys(List.of(state.partsId()))) {
      RecordCursor chunks = new RecordCursor(view, state.partsId(), group);
      for (RecordBatch chunk = chunks.next(); chunk != null; chunk = chunks.next()) {
        if (chunk.key(in).readLong() == head.id) {
          chunk.writeTo(keys, NO_BYTES);
          deleteKeys(state, group);
        }
      }
    }
  }

  /** Deletes the parts whose keys have been collected. False if there were none. */
  private boolean deleteKeys(KnownState<?, ?, ?> state, int group) {
    int length = keys.length();
    tiers.records.writeAll(
        state.partsId(), group, state.directoryId(), true, keys.getSharedBuffer(), length);
    keys.clear();
    return length > 0;
  }
}
