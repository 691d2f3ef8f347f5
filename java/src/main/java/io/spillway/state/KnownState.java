package io.spillway.state;

import io.spillway.codec.KeyCodec;
import io.spillway.codec.ValueCodec;
import java.util.HashMap;
import java.util.Map;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.runtime.state.RegisteredKeyValueStateBackendMetaInfo;
import org.jspecify.annotations.Nullable;

/** A state that was restored or registered. Until the job registers it, it is only bytes. */
@Internal
public final class KnownState<K, N, V> {
  /** Its number in the store. */
  public final int id;

  public final RegisteredKeyValueStateBackendMetaInfo<N, V> metaInfo;

  /**
   * The key groups that another serializer than the meta info's has written, each with that one.
   * Subtasks that are merged by a rescale need not have been at the same version.
   */
  final Map<Integer, TypeSerializer<V>> otherWriters = new HashMap<>();

  /** Stays set if a migration fails, in case the job catches that and goes on. */
  boolean halfRewritten;

  @Nullable TableState<K, N, V> view;

  KnownState(int id, RegisteredKeyValueStateBackendMetaInfo<N, V> metaInfo) {
    this.id = id;
    this.metaInfo = metaInfo;
  }

  /** A codec for the keys, with serializers of its own. */
  public KeyCodec<K, N> newKeyCodec(TypeSerializer<K> keys) {
    return new KeyCodec<>(keys, metaInfo.getNamespaceSerializer()).duplicate();
  }

  /** A codec for the values, with serializers of its own. */
  public ValueCodec<V> newValueCodec() {
    return ValueCodec.of(metaInfo.getStateType(), metaInfo.getStateSerializer()).duplicate();
  }
}
