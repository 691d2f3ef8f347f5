package io.spillway.restore;

import io.spillway.bridge.NativeRestorer;
import io.spillway.bridge.NativeStore;
import io.spillway.format.Block;
import io.spillway.format.FormatException;
import io.spillway.format.Payload;
import io.spillway.format.Table;
import io.spillway.state.KnownState;
import io.spillway.timer.TimerQueues;
import java.io.IOException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.jspecify.annotations.Nullable;

/** Hands one thread's blocks of a chain to the store. It deserializes nothing but some timers. */
final class BlockLoader implements AutoCloseable {
  private final Destination<?> destination;
  private final NativeRestorer store;
  private final Map<String, KnownState<?, ?, ?>> states = new HashMap<>();
  private final Map<String, TimerQueues.Restorer<?>> queues = new HashMap<>();

  /** The tables of which the current file has had a block. */
  private final Set<Integer> introduced = new HashSet<>();

  BlockLoader(Destination<?> destination, Destination.Header header) {
    this.destination = destination;
    for (Destination.Target target : header.targets) {
      if (target.state != null) {
        states.put(target.metaInfo.getName(), target.state);
      } else if (target.timers != null) {
        queues.put(target.metaInfo.getName(), target.timers.duplicate());
      }
    }
    store = destination.storage.records.openRestorer();
  }

  /** {@code file} says in errors which file it is from. */
  void load(Block block, String file) throws IOException {
    boolean makesSense =
        block.table.role == Table.Role.TIMERS
            ? loadTimers(block, known(queues.get(block.table.name), file), file)
            : loadRecords(block, known(states.get(block.table.name), file));
    if (!makesSense) {
      throw block.payload.nonsense();
    }
  }

  /** The next blocks are of an older file. */
  void endFile(String file) throws FormatException {
    introduced.clear();
    if (!store.endFile()) {
      throw FormatException.damaged(file, "a compressed value makes no sense");
    }
  }

  @Override
  public void close() {
    store.close();
  }

  private boolean loadRecords(Block block, KnownState<?, ?, ?> state) {
    boolean areParts = block.table.role == Table.Role.PARTS;
    if (areParts && !state.hasParts()) {
      return false;
    }
    int table = areParts ? state.partsId() : state.id;
    if (introduced.add(table)) {
      block.dictionaries.forEach((number, bytes) -> store.addDictionary(table, number, bytes));
    }
    return loadAsItIs(table, block);
  }

  private boolean loadAsItIs(int table, Block block) {
    Payload payload = block.payload;
    return store.load(
        partition(table, block),
        kindOf(block, block.isTagged),
        payload.bytes,
        payload.length,
        payload.plainLength);
  }

  /**
   * Timers that keep their bytes are under a checksum, so one block of them shows that they can be
   * read.
   */
  private boolean loadTimers(Block block, TimerQueues.Restorer<?> queue, String file)
      throws IOException {
    if (queue.keepsBytes() && !introduced.add(queue.state())) {
      return loadAsItIs(queue.state(), block);
    }
    byte[] records = block.records();
    DataOutputSerializer timers;
    try {
      timers = queue.convert(records);
    } catch (IOException | RuntimeException e) {
      throw new IOException(
          String.format(
              "The timers '%s' in the checkpoint file %s could not be read. Check the serializers"
                  + " of their keys and namespaces.",
              block.table.name, file),
          e);
    }
    return store.load(
        partition(queue.state(), block),
        kindOf(block, false),
        timers.getSharedBuffer(),
        timers.length(),
        -1);
  }

  private int partition(int table, Block block) {
    return NativeStore.partition(table, destination.positionOf(block.keyGroup));
  }

  private static NativeRestorer.Kind kindOf(Block block, boolean isTagged) {
    if (block.kind == Block.Kind.WRITES) {
      return isTagged ? NativeRestorer.Kind.TAGGED_WRITES : NativeRestorer.Kind.WRITES;
    }
    return block.kind == Block.Kind.DELETES
        ? NativeRestorer.Kind.DELETES
        : NativeRestorer.Kind.DROPS;
  }

  private static <T> T known(@Nullable T target, String file) throws FormatException {
    if (target == null) {
      throw FormatException.damaged(file, "it has a state that its manifest lacks");
    }
    return target;
  }
}
