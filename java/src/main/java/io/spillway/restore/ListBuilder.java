package io.spillway.restore;

import io.spillway.codec.Head;
import io.spillway.state.KnownState;
import io.spillway.tier.Tiers;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.jspecify.annotations.Nullable;

/** Stores one list from its elements' bytes: whole if it turns out small, or else in chunks. */
final class ListBuilder {
  private static final int CHUNK_BYTES = 4 << 10;

  /** Objects take about this many times the room of their bytes. */
  private static final int HEAP_BYTES_PER_BYTE = 4;

  private final Tiers tiers;
  private final KnownState<?, ?, ?> state;
  private final int group;
  private final byte[] key;

  /** The full chunks, until there are too many for a whole list. Each starts with a spare byte. */
  private final List<byte[]> held = new ArrayList<>();

  private final DataOutputSerializer chunk = new DataOutputSerializer(64);
  private final DataOutputSerializer record = new DataOutputSerializer(64);
  private long heldBytes;
  private @Nullable Head head;

  ListBuilder(Tiers tiers, KnownState<?, ?, ?> state, int group, byte[] key) {
    this.tiers = tiers;
    this.state = state;
    this.group = group;
    this.key = key;
  }

  /** A restored list or map with more bytes than this is spread. */
  static long maxWholeBytes(Tiers tiers) {
    return tiers.spreadAboveBytes(false) / HEAP_BYTES_PER_BYTE;
  }

  /** The place to which to add the bytes of one more element. */
  DataOutputSerializer nextElement() throws IOException {
    if (chunk.length() >= CHUNK_BYTES) {
      endChunk();
    }
    chunk.writeByte(',');
    return chunk;
  }

  void finish() throws IOException {
    if (chunk.length() > 0) {
      endChunk();
    }
    record.clear();
    record.write(key);
    if (head != null) {
      head.write(record);
    } else if (held.isEmpty()) {
      return;
    } else {
      held.get(0)[0] = Head.WHOLE;
      for (byte[] bytes : held) {
        record.write(bytes);
      }
    }
    tiers.records.put(state.id, group, record, key.length);
  }

  private void endChunk() throws IOException {
    held.add(chunk.getCopyOfBuffer());
    heldBytes += chunk.length();
    chunk.clear();
    if (heldBytes <= maxWholeBytes(tiers)) {
      return;
    }
    Head grown = head != null ? head : new Head(tiers.numbers.newCollectionId(), 0, 0);
    for (byte[] bytes : held) {
      bytes[0] = Head.WHOLE;
      byte[] chunkKey = grown.chunkKey(grown.endChunk);
      record.clear();
      record.write(chunkKey);
      record.write(bytes);
      tiers.records.put(state.partsId(), group, record, chunkKey.length);
      grown = new Head(grown.id, 0, grown.endChunk + 1);
    }
    held.clear();
    head = grown;
  }
}
