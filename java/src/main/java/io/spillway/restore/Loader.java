package io.spillway.restore;

import static java.util.Objects.requireNonNull;

import io.spillway.codec.KeyCodec;
import io.spillway.codec.RecordBatch;
import io.spillway.codec.ValueCodec;
import io.spillway.config.Semantics;
import io.spillway.foreign.Role;
import io.spillway.foreign.Schema;
import io.spillway.format.EntryVisitor;
import io.spillway.format.StoredState;
import io.spillway.limits.Limit;
import io.spillway.storage.RecordWriter;
import io.spillway.timer.TimerQueues;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.runtime.state.metainfo.StateMetaInfoSnapshot;
import org.jspecify.annotations.Nullable;

/**
 * Puts the entries of one snapshot of Flink's own backends into the store, as the bytes they are.
 */
final class Loader implements EntryVisitor {
  private static final int BATCH_BYTES = 64 << 10;
  private static final int MAP_BATCH_BYTES = 16 << 10;

  final List<Schema> schemas = new ArrayList<>();

  private final Destination<?> destination;
  private final RecordWriter records;
  private final List<Destination.Target> targets;
  private final @Nullable KeyOrder order;

  /** Whole entries of the current state and key group. */
  private DataOutputSerializer batch = new DataOutputSerializer(256);

  /** The elements of the current map that have not been stored, or a piece of a list. */
  private DataOutputSerializer elements = new DataOutputSerializer(256);

  private int group = -1;
  private int state;
  private byte[] key = {};
  private int pieces;

  /**
   * {@code order} hears of the keys. {@code v2Names} are the states that ForSt wrote by State V2.
   */
  Loader(
      Destination<?> destination,
      Destination.Header header,
      @Nullable KeyOrder order,
      Set<String> v2Names) {
    this.destination = destination;
    this.records = destination.storage.records;
    this.targets = header.targets;
    this.order = order;
    for (Destination.Target target : targets) {
      StateMetaInfoSnapshot metaInfo = target.metaInfo;
      StoredState.Kind kind =
          StoredState.Kind.named(
              metaInfo.getOption(StateMetaInfoSnapshot.CommonOptionsKeys.KEYED_STATE_TYPE));
      schemas.add(
          new Schema(
              new StoredState(metaInfo.getName(), kind),
              v2Names.contains(metaInfo.getName()),
              role ->
                  role == Role.KEY_SERIALIZER
                      ? destination.keySerializer().duplicate()
                      : requireNonNull(metaInfo.getTypeSerializerSnapshot(role.name()))
                          .restoreSerializer()));
    }
  }

  @Override
  public void begin(int keyGroup, int newState, byte[] newKey) throws IOException {
    int newGroup = destination.positionOf(keyGroup);
    if (newGroup != group || newState != state || batch.length() > BATCH_BYTES) {
      flush();
    }
    if (order != null && newGroup != group) {
      order.beginGroup();
    }
    group = newGroup;
    state = newState;
    key = newKey;
    pieces = 0;
  }

  @Override
  public void piece(byte[] mapKey, byte[] value) throws IOException {
    TimerQueues.Restorer<?> timers = targets.get(state).timers;
    if (timers != null) {
      timers.add(group, key);
      return;
    }
    Schema schema = schemas.get(state);
    requireLimits(schema, mapKey, value);
    if (order != null && (pieces == 0 || schema.state.kind == StoredState.Kind.MAP)) {
      order.note(schema, key, mapKey);
    }
    pieces++;
    if (schema.state.kind == StoredState.Kind.VALUE) {
      RecordBatch.writeField(batch, key, 0, key.length);
      RecordBatch.writeField(batch, value, 0, value.length);
    } else if (schema.state.kind == StoredState.Kind.LIST) {
      storeElements();
      elements.write(value);
    } else {
      if (elements.length() > MAP_BATCH_BYTES) {
        storeElements();
      }
      RecordBatch.writeField(elements, mapKey, 0, mapKey.length);
      RecordBatch.writeField(elements, value, 0, value.length);
    }
  }

  @Override
  public void end() throws IOException {
    if (pieces == 1 && schemas.get(state).state.kind == StoredState.Kind.LIST) {
      RecordBatch.writeField(batch, key, 0, key.length);
      int start = RecordBatch.beginField(batch);
      batch.writeByte(ValueCodec.INLINE);
      batch.write(elements.getSharedBuffer(), 0, elements.length());
      RecordBatch.endField(batch, start);
      elements = emptied(elements);
    }
    storeElements();
  }

  /** Follows the last entry. */
  void flush() {
    if (batch.length() > 0) {
      records.writeAll(table(), group, false, batch.getSharedBuffer(), batch.length());
      batch = emptied(batch);
    }
  }

  private void storeElements() {
    if (elements.length() == 0) {
      return;
    } else if (schemas.get(state).state.kind == StoredState.Kind.MAP) {
      records.putInMap(table(), group, key, elements);
    } else {
      records.append(table(), group, key, elements);
    }
    elements = emptied(elements);
  }

  private void requireLimits(Schema schema, byte[] mapKey, byte[] value) throws IOException {
    try {
      if (key.length > Limit.KEY.maxBytes) {
        new KeyCodec(schema.keys(), schema.namespaces(), Semantics.ROCKSDB)
            .skip(new DataInputDeserializer(key));
      }
      Limit.MAP_KEY.check(mapKey.length);
      if (schema.state.kind == StoredState.Kind.VALUE) {
        Limit.VALUE.check(value.length);
      } else {
        Limit.checkRecordValue(value.length);
      }
    } catch (Limit.Exceeded e) {
      throw e.in(schema.state.name);
    }
  }

  private int table() {
    return requireNonNull(targets.get(state).state).id;
  }

  /** It does not keep the room that a large value took. */
  private static DataOutputSerializer emptied(DataOutputSerializer buffer) {
    buffer.clear();
    return buffer.getSharedBuffer().length > 16 * BATCH_BYTES
        ? new DataOutputSerializer(256)
        : buffer;
  }
}
