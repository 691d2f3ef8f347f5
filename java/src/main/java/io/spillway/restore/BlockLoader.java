package io.spillway.restore;

import io.spillway.bridge.StoreException;
import io.spillway.codec.RecordBatch;
import io.spillway.format.Block;
import io.spillway.format.CollectionHead;
import io.spillway.format.FormatException;
import io.spillway.format.Table;
import io.spillway.state.KnownState;
import io.spillway.storage.Storage;
import io.spillway.timer.TimerQueues;
import java.io.EOFException;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.jspecify.annotations.Nullable;

/** Applies the blocks of one data file. It deserializes nothing but timers. */
final class BlockLoader {
  private final Destination<?> destination;
  private final Storage storage;
  private final String file;
  private final Map<String, KnownState<?, ?, ?>> states = new HashMap<>();
  private final Map<String, TimerQueues.Restorer<?>> queues = new HashMap<>();
  private final DataInputDeserializer in = new DataInputDeserializer();

  /** {@code file} says in errors which file this is. */
  BlockLoader(Destination<?> destination, Destination.Header header, String file) {
    this.destination = destination;
    this.storage = destination.storage;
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
        checkHead(heads);
      }
      storage.records.dropParts(state.partsId(), group, block.records);
      return;
    }
    for (RecordBatch records = new RecordBatch(block.records); parts && records.next(); ) {
      if (records.keyLength() < Long.BYTES) {
        throw FormatException.damaged(file, "it has a part that belongs to no collection");
      }
    }
    storage.records.writeAll(
        parts ? state.partsId() : state.id,
        group,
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

  private void checkHead(RecordBatch record) throws IOException {
    CollectionHead head;
    try {
      head = CollectionHead.read(record.value(in));
    } catch (EOFException e) {
      head = null;
    }
    if (head == null || head.firstChunk < 0 || head.endChunk < head.firstChunk) {
      throw FormatException.damaged(file, "it drops something that is no split collection");
    }
  }
}
