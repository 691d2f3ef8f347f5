package io.spillway.foreign;

import io.spillway.format.EntryVisitor;
import io.spillway.format.StoredState;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.BitSet;
import java.util.List;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.base.MapSerializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.runtime.state.CompositeKeySerializationUtils;
import org.apache.flink.runtime.state.KeyGroupsStateHandle;
import org.apache.flink.runtime.state.StreamCompressionDecorator;

/**
 * Reads a checkpoint or native savepoint of hashmap. It has no lengths, so all is deserialized, an
 * element at a time.
 */
final class HashmapReader extends GroupReader {
  private static final int MAX_KEPT_BUFFER_BYTES = 1 << 20;

  private final DataOutputSerializer namespace = new DataOutputSerializer(64);
  private DataOutputSerializer out = new DataOutputSerializer(256);

  HashmapReader(KeyGroupsStateHandle handle, List<Schema> schemas, EntryVisitor visitor) {
    super(handle, schemas, visitor);
  }

  @Override
  void readGroup(int keyGroup, InputStream stream, StreamCompressionDecorator compression)
      throws IOException {
    if (new DataInputStream(stream).readInt() != keyGroup) {
      throw new IOException(
          "Key group "
              + keyGroup
              + " is not where a checkpoint of hashmap has it. If another backend wrote this one,"
              + " run the job on that, take a canonical savepoint with 'flink savepoint --type"
              + " canonical', and restore from that.");
    }
    try (InputStream decompressed = compression.decorateWithCompression(stream)) {
      Recorder in = new Recorder(decompressed);
      BitSet seen = new BitSet();
      while (seen.cardinality() < schemas.size()) {
        int state = in.plain.readUnsignedShort();
        require(state < schemas.size() && !seen.get(state), keyGroup);
        seen.set(state);
        for (int entries = in.plain.readInt(); entries > 0; entries--) {
          readEntry(keyGroup, state, in);
        }
      }
    }
  }

  private void readEntry(int keyGroup, int state, Recorder in) throws IOException {
    Schema schema = schemas.get(state);
    StoredState.Kind kind = schema.state.kind;
    boolean isTimer = kind == StoredState.Kind.TIMERS;
    byte[] key = isTimer ? bytesOf(schema.values(), in) : readKey(schema, in);
    int pieces = isTimer || kind == StoredState.Kind.VALUE ? 1 : in.plain.readInt();
    if (pieces <= 0) {
      return;
    }
    visitor.begin(keyGroup, state, key);
    if (kind == StoredState.Kind.LIST) {
      ListBuilder list = new ListBuilder(visitor);
      for (; pieces > 0; pieces--) {
        in.copy(schema.listElements(), list.nextElement());
      }
      list.finish();
    } else if (kind == StoredState.Kind.MAP) {
      for (; pieces > 0; pieces--) {
        readElement(schema.maps(), in);
      }
    } else {
      visitor.piece(
          FlatRecords.NO_BYTES, isTimer ? FlatRecords.NO_BYTES : bytesOf(schema.values(), in));
    }
    visitor.end();
  }

  /** The namespace comes first here, and second in an entry's key. */
  private byte[] readKey(Schema schema, Recorder in) throws IOException {
    namespace.clear();
    out.clear();
    int namespaceLength = in.copy(schema.namespaces(), namespace);
    int keyLength = in.copy(schema.keys(), out);
    if (schema.hasLengths()) {
      CompositeKeySerializationUtils.writeVariableIntBytes(keyLength, out);
      CompositeKeySerializationUtils.writeVariableIntBytes(namespaceLength, namespace);
    }
    out.write(namespace.getSharedBuffer(), 0, namespace.length());
    return out.getCopyOfBuffer();
  }

  private void readElement(MapSerializer<?, ?> maps, Recorder in) throws IOException {
    byte[] mapKey = bytesOf(maps.getKeySerializer(), in);
    boolean isNull = in.plain.readBoolean();
    out.clear();
    out.writeBoolean(isNull);
    if (!isNull) {
      in.copy(maps.getValueSerializer(), out);
    }
    visitor.piece(mapKey, takeBytes());
  }

  private byte[] bytesOf(TypeSerializer<?> serializer, Recorder in) throws IOException {
    out.clear();
    in.copy(serializer, out);
    return takeBytes();
  }

  /** A large value leaves the buffer's room to whoever copies it next. */
  private byte[] takeBytes() {
    byte[] bytes = out.getCopyOfBuffer();
    out = bytes.length > MAX_KEPT_BUFFER_BYTES ? new DataOutputSerializer(256) : out;
    return bytes;
  }
}
