package io.spillway.restore;

import static java.util.Objects.requireNonNull;

import io.spillway.codec.KeyCodec;
import io.spillway.config.Semantics;
import io.spillway.state.KnownState;
import io.spillway.timer.TimerQueues;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.runtime.state.RegisteredKeyValueStateBackendMetaInfo;
import org.jspecify.annotations.Nullable;

/**
 * Takes one state or timer queue of one of Flink's own snapshots. Its serializers only tell where
 * things end: the bytes are stored as they came, since a restored serializer need not write what it
 * reads.
 */
final class Loader {
  final TimerQueues.@Nullable Restorer<?> timers;
  private final Destination<?> destination;
  private final Destination.Target target;
  private @Nullable RegisteredKeyValueStateBackendMetaInfo<Object, Object> metaInfo;
  private @Nullable KeyCodec keys;
  private @Nullable MapBuilder maps;

  Loader(Destination<?> destination, Destination.Target target) {
    this.destination = destination;
    this.target = target;
    this.timers = target.timers;
  }

  KnownState<?, ?, ?> state() {
    return requireNonNull(target.state);
  }

  /** The serializer that wrote this snapshot, which another subtask's need not equal. */
  TypeSerializer<?> values() {
    return metaInfo().getStateSerializer();
  }

  KeyCodec keys() {
    if (keys == null) {
      keys =
          new KeyCodec(
              destination.keySerializer().duplicate(),
              metaInfo().getNamespaceSerializer(),
              Semantics.ROCKSDB);
    }
    return keys;
  }

  MapBuilder maps() {
    if (maps == null) {
      maps = new MapBuilder(destination.storage.records, state().id);
    }
    return maps;
  }

  /** Called at the end of each key group. */
  void flush() {
    if (maps != null) {
      maps.flush();
    }
  }

  private RegisteredKeyValueStateBackendMetaInfo<Object, Object> metaInfo() {
    if (metaInfo == null) {
      metaInfo = new RegisteredKeyValueStateBackendMetaInfo<>(target.metaInfo);
    }
    return metaInfo;
  }
}
