package io.spillway.state;

import io.spillway.codec.ElementCodec;
import io.spillway.codec.KeyCodec;
import io.spillway.codec.ValueCodec;
import io.spillway.config.Semantics;
import io.spillway.storage.Storage;
import io.spillway.table.AccessCounters;
import io.spillway.table.EqualKeyIndex;
import io.spillway.table.StateTable;
import java.util.HashMap;
import java.util.Map;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.state.StateDescriptor;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.runtime.state.RegisteredKeyValueStateBackendMetaInfo;
import org.apache.flink.runtime.state.StateSnapshotTransformer;
import org.apache.flink.runtime.state.StateSnapshotTransformer.StateSnapshotTransformFactory;
import org.jspecify.annotations.Nullable;

/** A state that was restored or registered. Until the job registers it, it is only bytes. */
@Internal
public final class KnownState<K, N, V> {
  /**
   * The number of its table in the store. The store has the parts of lists and maps in the next.
   */
  public final int id;

  public RegisteredKeyValueStateBackendMetaInfo<N, V> metaInfo;

  /**
   * The key groups that another serializer than the meta info's has written, each with that one.
   * Subtasks that are merged by a rescale need not have been at the same version.
   */
  final Map<Integer, TypeSerializer<V>> otherWriters = new HashMap<>();

  /** Stays set if a migration fails, in case the job catches that and goes on. */
  boolean halfRewritten;

  /** What Flink wants left out of full snapshots, or changed in them, element by element. */
  StateSnapshotTransformFactory<?> snapshotFilter = StateSnapshotTransformFactory.noTransform();

  @Nullable TableState<K, N, V> view;
  StateUser user = StateUser.JOB;

  /** Its table while only the replay of a changelog has opened it. */
  @Nullable StateTable<?> replayed;

  /** These outlast such a table: one has a place among the metrics, and the other in the store. */
  final AccessCounters counters;

  final EqualKeyIndex equalKeys;

  KnownState(Storage storage, RegisteredKeyValueStateBackendMetaInfo<N, V> metaInfo) {
    this.metaInfo = metaInfo;
    this.id =
        storage.tiers.numbers.take(
            metaInfo.getName(), 1 + (hasParts() ? 1 : 0) + (isMap() ? 1 : 0));
    counters = new AccessCounters(metaInfo.getName(), id, hasParts() ? partsId() : id, false);
    equalKeys = new EqualKeyIndex(storage.tiers, metaInfo.getName(), id);
    if (hasParts()) {
      storage.records.declareCollections(id, isMap());
    }
  }

  public boolean isMap() {
    return metaInfo.getStateType() == StateDescriptor.Type.MAP;
  }

  public boolean hasParts() {
    return isMap() || metaInfo.getStateType() == StateDescriptor.Type.LIST;
  }

  public int partsId() {
    return id + 1;
  }

  /** A codec for the keys, with serializers of its own. */
  public KeyCodec newKeyCodec(TypeSerializer<K> keys, Semantics semantics) {
    return new KeyCodec(keys, metaInfo.getNamespaceSerializer(), semantics).duplicate();
  }

  /** A codec for the values or their parts, with serializers of its own. Map keys go by bytes. */
  public ValueCodec<Object> newValueCodec(boolean ofParts) {
    StateDescriptor.Type type = metaInfo.getStateType();
    TypeSerializer<V> serializer = metaInfo.getStateSerializer();
    return (ofParts
            ? ValueCodec.ofParts(type, serializer, Semantics.ROCKSDB)
            : ValueCodec.of(type, serializer, Semantics.ROCKSDB))
        .duplicate();
  }

  /** The filter for one snapshot, or null if all elements stay as they are. */
  @SuppressWarnings("unchecked")
  public ValueCodec.@Nullable ElementChange newSnapshotFilter() {
    StateSnapshotTransformer<Object> filter =
        (StateSnapshotTransformer<Object>) snapshotFilter.createForDeserializedState().orElse(null);
    return filter == null
        ? null
        : element -> filter.filterOrTransform(ElementCodec.unmask(element));
  }
}
