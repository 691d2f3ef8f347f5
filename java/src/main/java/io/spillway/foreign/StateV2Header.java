package io.spillway.foreign;

import static io.spillway.foreign.Role.USER_KEY_SERIALIZER;
import static io.spillway.foreign.Role.VALUE_SERIALIZER;
import static java.util.Objects.requireNonNull;

import io.spillway.format.StoredState;
import java.io.IOException;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.TypeSerializerSnapshot;
import org.apache.flink.api.common.typeutils.base.ListSerializer;
import org.apache.flink.api.common.typeutils.base.LongSerializer;
import org.apache.flink.api.common.typeutils.base.MapSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.runtime.state.ttl.TtlStateFactory;
import org.jspecify.annotations.Nullable;

/**
 * Rewrites the header of ForSt's State V2 as the other backends would have written it. The records
 * are the same. But V2 has the serializers of a collection's elements and not the collection's own,
 * and another class for a TTL. This works on bytes, since the tool lacks the job's classes.
 */
final class StateV2Header {
  private static final String V2_TTL =
      "org.apache.flink.runtime.state.v2.ttl.TtlStateFactory$TtlSerializerSnapshot";
  private static final TypeSerializer<Long> STAND_IN = LongSerializer.INSTANCE;

  private StateV2Header() {}

  static byte[] rewrite(FlinkHeader header) throws IOException {
    DataOutputSerializer out = new DataOutputSerializer(256);
    out.write(header.start());
    for (FlinkHeader.State state : header.states) {
      Map<Role, byte[]> serializers = new EnumMap<>(state.serializers);
      if (state.isV2()) {
        byte[] mapKeys = serializers.remove(USER_KEY_SERIALIZER);
        serializers.put(VALUE_SERIALIZER, whole(state, mapKeys, withPlainTtl(state)));
      }
      state.write(serializers, out);
    }
    return out.getCopyOfBuffer();
  }

  private static byte[] whole(FlinkHeader.State state, byte @Nullable [] mapKeys, byte[] elements)
      throws IOException {
    if (state.kind() == StoredState.Kind.VALUE) {
      return elements;
    } else if (state.kind() == StoredState.Kind.LIST) {
      return nest(new ListSerializer<>(STAND_IN), List.of(elements));
    } else if (mapKeys == null) {
      throw new Unsupported(
          "State '"
              + state.name
              + "' is a map that ForSt has written on Flink 2.0, which does not note the type of"
              + " its keys. Run the job on ForSt with Flink 2.1 or later until it has used that"
              + " state and completed a checkpoint, and start from that.");
    }
    return nest(new MapSerializer<>(STAND_IN, STAND_IN), List.of(mapKeys, elements));
  }

  private static byte[] withPlainTtl(FlinkHeader.State state) throws IOException {
    byte[] snapshot = requireNonNull(state.serializers.get(VALUE_SERIALIZER));
    DataInputDeserializer in = new DataInputDeserializer(snapshot);
    if (!in.readUTF().equals(V2_TTL)) {
      return snapshot;
    }
    DataOutputSerializer out = new DataOutputSerializer(snapshot.length);
    out.writeUTF(TtlStateFactory.TtlSerializerSnapshot.class.getName());
    out.write(in, in.available());
    return out.getCopyOfBuffer();
  }

  /** A collection's snapshot ends with those that are nested in it. They replace the stand-ins. */
  private static byte[] nest(TypeSerializer<?> collection, List<byte[]> nested) throws IOException {
    DataOutputSerializer out = snapshotOf(collection);
    out.setPosition(out.length() - nested.size() * snapshotOf(STAND_IN).length());
    for (byte[] snapshot : nested) {
      out.write(snapshot);
    }
    return out.getCopyOfBuffer();
  }

  private static DataOutputSerializer snapshotOf(TypeSerializer<?> serializer) throws IOException {
    DataOutputSerializer out = new DataOutputSerializer(256);
    TypeSerializerSnapshot.writeVersionedSnapshot(out, serializer.snapshotConfiguration());
    return out;
  }
}
