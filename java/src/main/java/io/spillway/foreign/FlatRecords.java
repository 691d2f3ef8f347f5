package io.spillway.foreign;

import io.spillway.format.EntryVisitor;
import io.spillway.format.StoredState;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.runtime.state.CompositeKeySerializationUtils;
import org.apache.flink.util.ExceptionUtils;
import org.jspecify.annotations.Nullable;

/**
 * Makes entries of the records that RocksDB, ForSt and the canonical format have. A record's key is
 * a key group, a key, a namespace and, for each element of a map, the map's key.
 */
final class FlatRecords {
  static final byte[] NO_BYTES = {};

  /** A longer list is cut between its elements, which only their serializer can find. */
  private static final int MAX_UNCUT_LIST_BYTES = 256 << 10;

  final int prefixBytes;

  private final List<Schema> schemas;
  private final EntryVisitor visitor;

  /** The map whose elements are coming, or null. */
  private byte @Nullable [] openMap;

  private int openState;
  private int openGroup;

  FlatRecords(List<Schema> schemas, int totalGroups, EntryVisitor visitor) {
    this.schemas = schemas;
    this.visitor = visitor;
    prefixBytes = CompositeKeySerializationUtils.computeRequiredBytesInKeyGroupPrefix(totalGroups);
  }

  /** The key group with which a key starts. The canonical format has a flag in its first bit. */
  int keyGroupOf(byte[] key) {
    int first = key[0] & 0x7f;
    return prefixBytes == 1 ? first : (first << Byte.SIZE) | (key[1] & 0xff);
  }

  /** Takes a record whose value comes next in a stream. It never holds a large list whole. */
  void add(int state, byte[] key, int length, Recorder in) throws IOException {
    if (isToBeCut(state, length)) {
      cutList(state, key, length, in);
    } else {
      byte[] value = new byte[length];
      in.plain.readFully(value);
      add(state, key, value);
    }
  }

  void add(int state, byte[] key, byte[] value) throws IOException {
    Schema schema = schemas.get(state);
    if (schema.state.kind == StoredState.Kind.MAP) {
      addElement(state, key, value);
    } else if (isToBeCut(state, value.length)) {
      cutList(state, key, value.length, new Recorder(new ByteArrayInputStream(value)));
    } else if (value.length > 0 || schema.state.kind != StoredState.Kind.LIST) {
      begin(state, key, key.length);
      visitor.piece(NO_BYTES, value);
      visitor.end();
    }
  }

  /** Ends the last entry. */
  void finish() throws IOException {
    if (openMap != null) {
      openMap = null;
      visitor.end();
    }
  }

  private boolean isToBeCut(int state, int length) {
    Schema schema = schemas.get(state);
    return length > MAX_UNCUT_LIST_BYTES
        && schema.state.kind == StoredState.Kind.LIST
        && schema.knowsValues();
  }

  private void cutList(int state, byte[] key, int length, Recorder in) throws IOException {
    TypeSerializer<?> elements = schemas.get(state).listElements();
    ListBuilder list = new ListBuilder(visitor);
    begin(state, key, key.length);
    for (int left = length - in.copy(elements, list.nextElement());
        left > 0;
        left -= 1 + in.copy(elements, list.nextElement())) {
      in.plain.readByte();
    }
    list.finish();
    visitor.end();
  }

  private void addElement(int state, byte[] key, byte[] value) throws IOException {
    Schema schema = schemas.get(state);
    if (schema.isV2) {
      requireNullFlag(schema, value);
    }
    if (!schema.knowsKeys()) {
      begin(state, key, key.length);
      visitor.piece(NO_BYTES, value);
      visitor.end();
      return;
    }
    byte[] map = openMap;
    if (map == null || state != openState || !isIn(map, key)) {
      // Nothing marks where the map's key starts. Only reading what comes before it can tell.
      map = begin(state, key, schema.endOfEntryKey(key, prefixBytes));
      openMap = map;
    }
    visitor.piece(Arrays.copyOfRange(key, prefixBytes + map.length, key.length), value);
  }

  private boolean isIn(byte[] map, byte[] key) {
    int end = prefixBytes + map.length;
    return key.length >= end
        && keyGroupOf(key) == openGroup
        && Arrays.equals(map, 0, map.length, key, prefixBytes, end);
  }

  /** Returns the entry's key. */
  private byte[] begin(int state, byte[] key, int end) throws IOException {
    finish();
    openState = state;
    openGroup = keyGroupOf(key);
    byte[] entryKey = Arrays.copyOfRange(key, prefixBytes, end);
    visitor.begin(openGroup, state, entryKey);
    return entryKey;
  }

  /** ForSt's {@code putAll} of State V2 leaves the flag out, and ForSt then misreads the value. */
  private static void requireNullFlag(Schema schema, byte[] element) throws IOException {
    boolean isWhole = element.length > 0 && element[0] == 0;
    if (isWhole && schema.knowsValues()) {
      DataInputDeserializer in = new DataInputDeserializer(element, 1, element.length - 1);
      try {
        schema.maps().getValueSerializer().deserialize(in);
        isWhole = in.available() == 0;
      } catch (IOException | RuntimeException e) {
        if (ExceptionUtils.findThrowable(e, ClassNotFoundException.class).isPresent()) {
          throw e;
        }
        isWhole = false;
      }
    }
    if (!isWhole) {
      throw new Unsupported(
          "State '"
              + schema.state.name
              + "' has a map value that ForSt itself cannot read back. Its putAll of State V2"
              + " writes such values. Run the job on ForSt with put in place of putAll until those"
              + " entries have been replaced or have expired, or give the state a new name and"
              + " remove the old one with the State Processor API.");
    }
  }
}
