package io.spillway.restore;

import io.spillway.config.Semantics;
import io.spillway.state.KnownState;
import io.spillway.state.StateRegistry;
import io.spillway.storage.Storage;
import io.spillway.timer.TimerQueues;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.TypeSerializerSchemaCompatibility;
import org.apache.flink.core.memory.DataInputViewStreamWrapper;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.KeyedBackendSerializationProxy;
import org.apache.flink.runtime.state.StateBackend;
import org.apache.flink.runtime.state.StateSerializerProvider;
import org.apache.flink.runtime.state.metainfo.StateMetaInfoSnapshot;
import org.apache.flink.util.StateMigrationException;
import org.jspecify.annotations.Nullable;

/**
 * The backend that is being restored, and the taking in of Flink's header, which all formats have.
 */
final class Destination<K> {
  final Storage storage;
  final KeyGroupRange range;
  final int totalGroups;
  final Space space;

  /** Whether even small state should be read by several threads. */
  final boolean isFine;

  final Path temporaryDirectory;
  final Origin origin = new Origin();
  private final StateRegistry<K> states;
  private final TimerQueues timers;
  private final ClassLoader userCode;
  private final StateSerializerProvider<K> keys;
  private boolean keysChecked;

  Destination(
      Storage storage,
      StateRegistry<K> states,
      TimerQueues timers,
      Space space,
      boolean isFine,
      StateBackend.KeyedStateBackendParameters<K> parameters) {
    this.storage = storage;
    this.space = space;
    this.isFine = isFine;
    this.states = states;
    this.timers = timers;
    range = parameters.getKeyGroupRange();
    totalGroups = parameters.getNumberOfKeyGroups();
    temporaryDirectory = parameters.getEnv().getTaskManagerInfo().getTmpWorkingDirectory().toPath();
    userCode = parameters.getEnv().getUserCodeClassLoader().asClassLoader();
    keys = StateSerializerProvider.fromNewRegisteredSerializer(parameters.getKeySerializer());
  }

  TypeSerializer<K> keySerializer() {
    return keys.currentSchemaSerializer();
  }

  int positionOf(int keyGroup) {
    return keyGroup - range.getStartKeyGroup();
  }

  /**
   * Reads a snapshot's header, and notes that it has its states in those of its key groups that are
   * ours.
   */
  Header readHeader(InputStream in, KeyGroupRange snapshotRange)
      throws IOException, StateMigrationException {
    KeyedBackendSerializationProxy<K> proxy = new KeyedBackendSerializationProxy<>(userCode);
    proxy.read(new DataInputViewStreamWrapper(in));
    checkKeys(proxy);
    KeyGroupRange own = snapshotRange.getIntersection(range);
    List<Target> targets = new ArrayList<>();
    for (StateMetaInfoSnapshot metaInfo : proxy.getStateMetaInfoSnapshots()) {
      if (metaInfo.getBackendStateType() == StateMetaInfoSnapshot.BackendStateType.PRIORITY_QUEUE) {
        targets.add(new Target(metaInfo, null, timers.restore(metaInfo)));
      } else {
        IntStream groups =
            IntStream.rangeClosed(own.getStartKeyGroup(), own.getEndKeyGroup())
                .map(this::positionOf);
        targets.add(new Target(metaInfo, states.restore(metaInfo, groups), null));
      }
    }
    return new Header(
        targets,
        Origin.markIn(proxy.getStateMetaInfoSnapshots()),
        proxy.isUsingKeyGroupCompression());
  }

  /** Flink's provider takes one earlier serializer, and all subtasks had the same. */
  private void checkKeys(KeyedBackendSerializationProxy<K> proxy) throws StateMigrationException {
    if (keysChecked) {
      return;
    }
    keysChecked = true;
    TypeSerializer<K> current = keys.currentSchemaSerializer();
    TypeSerializerSchemaCompatibility<K> fit =
        keys.setPreviousSerializerSnapshotForRestoredState(proxy.getKeySerializerSnapshot());
    if (fit.isIncompatible() || fit.isCompatibleAfterMigration()) {
      throw new StateMigrationException(
          "The new key serializer ("
              + current
              + ") must be compatible with the one that wrote the state ("
              + keys.previousSchemaSerializer()
              + "). Go back to the earlier key type, or rewrite the state with the State Processor"
              + " API.");
    }
  }

  /** What a snapshot says of itself. */
  static final class Header {
    /** By their numbers in the snapshot. */
    final List<Target> targets;

    /** The semantics that Spillway has noted in it, or null. */
    final @Nullable Semantics marked;

    final boolean isCompressed;

    Header(List<Target> targets, @Nullable Semantics marked, boolean isCompressed) {
      this.targets = targets;
      this.marked = marked;
      this.isCompressed = isCompressed;
    }

    boolean hasTimers() {
      return targets.stream().anyMatch(target -> target.timers != null);
    }
  }

  /** Either a state or a timer queue. */
  static final class Target {
    final StateMetaInfoSnapshot metaInfo;
    final @Nullable KnownState<?, ?, ?> state;
    final TimerQueues.@Nullable Restorer<?> timers;

    Target(
        StateMetaInfoSnapshot metaInfo,
        @Nullable KnownState<?, ?, ?> state,
        TimerQueues.@Nullable Restorer<?> timers) {
      this.metaInfo = metaInfo;
      this.state = state;
      this.timers = timers;
    }
  }
}
