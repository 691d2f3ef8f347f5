package io.spillway.state;

import static org.apache.flink.util.Preconditions.checkState;

import io.spillway.codec.SerializerFit;
import io.spillway.snapshot.FrozenView;
import io.spillway.storage.Storage;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.TypeSerializerSchemaCompatibility;
import org.apache.flink.runtime.state.RegisteredKeyValueStateBackendMetaInfo;
import org.apache.flink.runtime.state.metainfo.StateMetaInfoSnapshot;
import org.apache.flink.runtime.state.ttl.TtlTimeProvider;
import org.apache.flink.util.StateMigrationException;

/**
 * Checks serializers against those that wrote a restored state, and rewrites the records that they
 * cannot read. Such a state has not been registered, so it is still wholly in the store.
 */
final class SerializerUpgrade<K, N, V> {
  private final Storage storage;
  private final KnownState<K, N, V> state;
  private final RegisteredKeyValueStateBackendMetaInfo<N, V> metaInfo;
  private final TtlTimeProvider clock;

  SerializerUpgrade(Storage storage, KnownState<K, N, V> state, TtlTimeProvider clock) {
    this.storage = storage;
    this.state = state;
    this.metaInfo = state.metaInfo;
    this.clock = clock;
  }

  /** Notes that a further snapshot has this state in the given key groups. */
  void alsoRestored(StateMetaInfoSnapshot snapshot, IntStream groups) {
    TypeSerializer<V> writer =
        new RegisteredKeyValueStateBackendMetaInfo<N, V>(snapshot).getStateSerializer();
    TypeSerializer<V> first = metaInfo.getStateSerializer();
    if (!writer.equals(first) && !SerializerFit.of(writer, first).isCompatibleAsIs()) {
      groups.forEach(group -> state.otherWriters.put(group, writer));
    }
  }

  /** Brings all records to the job's serializers. */
  void toRegistered(TypeSerializer<N> namespaces, TypeSerializer<V> values)
      throws IOException, StateMigrationException {
    // These must be made first: Flink's check changes the snapshots that they are made from.
    TypeSerializer<N> oldNamespaces = metaInfo.getNamespaceSerializer();
    TypeSerializer<V> oldValues = metaInfo.getStateSerializer();
    TypeSerializerSchemaCompatibility<N> namespaceFit =
        metaInfo.updateNamespaceSerializer(namespaces);
    if (namespaceFit.isIncompatible() || namespaceFit.isCompatibleAfterMigration()) {
      throw refusal("namespace", namespaces, oldNamespaces);
    }
    TypeSerializerSchemaCompatibility<V> valueFit = metaInfo.updateStateSerializer(values);
    if (valueFit.isIncompatible()) {
      throw refusal("state", values, oldValues);
    }
    for (TypeSerializer<V> writer : new HashSet<>(state.otherWriters.values())) {
      if (SerializerFit.of(writer, values).isIncompatible()) {
        throw refusal("state", values, writer);
      }
    }
    // A reconfigured serializer may give a map's key other bytes, by which the map would look for
    // it.
    boolean rewritesKeys =
        state.isMap()
            && !valueFit.isCompatibleAsIs()
            && !SerializerFit.of(Migration.mapKeysOf(oldValues), Migration.mapKeysOf(values))
                .isCompatibleAsIs();
    if (valueFit.isCompatibleAfterMigration() || rewritesKeys) {
      IntStream.range(0, storage.tiers.groups())
          .forEach(group -> state.otherWriters.putIfAbsent(group, oldValues));
    }
    rewrite();
  }

  /** Brings all records to one serializer, as a snapshot needs, if that loses nothing. */
  void toOneWriter() throws IOException {
    checkState(
        !state.halfRewritten,
        "The migration of state '%s' has failed. Restart the job from its last checkpoint.",
        metaInfo.getName());
    for (TypeSerializer<V> writer : new HashSet<>(state.otherWriters.values())) {
      if (!SerializerFit.of(writer, metaInfo.getStateSerializer())
          .isCompatibleWithReconfiguredSerializer()) {
        throw new IOException(
            "State '"
                + metaInfo.getName()
                + "' was restored from subtasks that had different versions of its type, and only"
                + " the job can say which is current. Get the state in the function's open(), or"
                + " restore with the earlier parallelism.");
      }
    }
    rewrite();
  }

  private void rewrite() throws IOException {
    if (state.otherWriters.isEmpty()) {
      return;
    }
    List<Integer> parts = state.hasParts() ? List.of(state.partsId()) : List.of();
    List<Integer> tables = new ArrayList<>(parts);
    tables.add(state.id);
    state.halfRewritten = true;
    storage.epochs.forgetAll();
    try (FrozenView records = storage.views.freezeKeys(tables);
        FrozenView mapKeys = storage.views.freezeKeys(state.isMap() ? parts : List.of())) {
      for (Map.Entry<Integer, TypeSerializer<V>> group : state.otherWriters.entrySet()) {
        new Migration(storage, state, group.getValue(), clock)
            .run(group.getKey(), records, mapKeys);
      }
    }
    state.halfRewritten = false;
    state.otherWriters.clear();
  }

  private StateMigrationException refusal(
      String part, TypeSerializer<?> now, TypeSerializer<?> before) {
    return new StateMigrationException(
        String.format(
            "The new %s serializer (%s) of state '%s' must be compatible with the one that wrote it"
                + " (%s). Go back to the earlier type, or give the state a new name to start it"
                + " empty.",
            part, now, metaInfo.getName(), before));
  }
}
