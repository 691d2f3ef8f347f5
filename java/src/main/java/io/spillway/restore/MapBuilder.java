package io.spillway.restore;

import io.spillway.codec.Head;
import io.spillway.codec.RecordBatch;
import io.spillway.state.KnownState;
import io.spillway.tier.Tiers;
import java.io.IOException;
import java.util.Arrays;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.jspecify.annotations.Nullable;

/**
 * Stores one state's maps from their elements' bytes. A map's are most often adjacent, but need not
 * be.
 */
final class MapBuilder {
  private final Tiers tiers;
  private final KnownState<?, ?, ?> state;

  /** The elements of the current map that have not been stored. */
  private final DataOutputSerializer elements = new DataOutputSerializer(256);

  private final DataOutputSerializer out = new DataOutputSerializer(256);
  private final DataInputDeserializer in = new DataInputDeserializer();
  private byte[] key = {};
  private int group = -1;
  private @Nullable Head head;

  MapBuilder(Tiers tiers, KnownState<?, ?, ?> state) {
    this.tiers = tiers;
    this.state = state;
  }

  /** {@code element} is a batch of one record. */
  void add(int mapGroup, byte[] mapKey, DataOutputSerializer element) throws IOException {
    if (mapGroup != group || !Arrays.equals(mapKey, key)) {
      flush();
      turnTo(mapGroup, mapKey);
    }
    elements.write(element.getSharedBuffer(), 0, element.length());
    if (elements.length() > ListBuilder.maxWholeBytes(tiers)) {
      storeAsParts(head != null ? head : spread());
    }
  }

  /** Stores the current map. */
  void flush() throws IOException {
    if (head != null) {
      storeAsParts(head);
    } else if (elements.length() > 0) {
      out.clear();
      out.write(key);
      out.writeByte(Head.WHOLE);
      out.write(elements.getSharedBuffer(), 0, elements.length());
      tiers.records.put(state.id, group, out, key.length);
      elements.clear();
    }
    group = -1;
  }

  private void turnTo(int mapGroup, byte[] mapKey) throws IOException {
    group = mapGroup;
    key = mapKey;
    boolean begun = tiers.records.get(state.id, group, key, in);
    head = begun ? Head.read(in) : null;
    if (begun && head == null) {
      byte[] earlier = new byte[in.available()];
      in.readFully(earlier);
      elements.write(earlier);
    }
  }

  private Head spread() throws IOException {
    Head created = new Head(tiers.numbers.newCollectionId(), 0, 0);
    out.clear();
    out.write(key);
    created.write(out);
    tiers.records.put(state.id, group, out, key.length);
    head = created;
    return created;
  }

  private void storeAsParts(Head owner) throws IOException {
    out.clear();
    byte[] prefix = owner.keyPrefix();
    for (RecordBatch batch = new RecordBatch(elements.getSharedBuffer(), 0, elements.length());
        batch.next(); ) {
      batch.writeTo(out, prefix);
    }
    elements.clear();
    if (out.length() > 0) {
      tiers.records.writeAll(
          state.partsId(), group, state.directoryId(), false, out.getSharedBuffer(), out.length());
    }
  }
}
