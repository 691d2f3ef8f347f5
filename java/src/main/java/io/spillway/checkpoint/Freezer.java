package io.spillway.checkpoint;

import io.spillway.bridge.Selection;
import io.spillway.codec.ValueCodec;
import io.spillway.config.Semantics;
import io.spillway.config.Settings;
import io.spillway.format.Table;
import io.spillway.state.KnownState;
import io.spillway.state.StateRegistry;
import io.spillway.storage.Storage;
import io.spillway.timer.TimerQueues;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.runtime.state.AbstractKeyedStateBackend;
import org.apache.flink.runtime.state.metainfo.StateMetaInfoSnapshot;

/** The synchronous phase of any snapshot. It copies no entry. */
@Internal
public final class Freezer<K> {
  private final AbstractKeyedStateBackend<K> backend;
  private final Storage storage;
  private final StateRegistry<K> states;
  private final TimerQueues timers;
  private final Semantics semantics;
  private final Settings settings;

  /** {@code backend} only supplies Flink's settings. */
  public Freezer(
      AbstractKeyedStateBackend<K> backend,
      Storage storage,
      StateRegistry<K> states,
      TimerQueues timers,
      Semantics semantics,
      Settings settings) {
    this.settings = settings;
    this.semantics = semantics;
    this.backend = backend;
    this.storage = storage;
    this.states = states;
    this.timers = timers;
  }

  /** Does now what {@link #freeze} would, so that it is known whether old files still fit. */
  void migrateIfNeeded() throws IOException {
    states.allForSnapshot();
  }

  /**
   * Freezes all states and timers.
   *
   * @param filtered whether Flink's filters for full snapshots apply
   */
  FrozenBackend<K> freeze(boolean filtered, Selection selection) throws IOException {
    List<StateMetaInfoSnapshot> metaInfos = new ArrayList<>();
    List<FrozenTable> tables = new ArrayList<>();
    for (KnownState<K, ?, ?> state : states.allForSnapshot()) {
      metaInfos.add(marked(state.metaInfo.snapshot()));
      String name = state.metaInfo.getName();
      ValueCodec.ElementChange filter = filtered ? state.newSnapshotFilter() : null;
      tables.add(
          new FrozenTable(
              new Table(name, Table.Role.ENTRIES), state.id, state.newValueCodec(false), filter));
      if (state.hasParts()) {
        tables.add(
            new FrozenTable(
                new Table(name, Table.Role.PARTS),
                state.partsId(),
                state.newValueCodec(true),
                filter));
      }
    }
    timers
        .describe()
        .forEach(
            (number, metaInfo) -> {
              metaInfos.add(marked(metaInfo));
              tables.add(
                  new FrozenTable(
                      new Table(metaInfo.getName(), Table.Role.TIMERS), number, null, null));
            });
    return new FrozenBackend<>(backend, storage, metaInfos, tables, selection, settings.compresses);
  }

  /** Takes the sizes of the key groups. Changes are known from the given epoch on. */
  Planner planner(int knownFrom) {
    return new Planner(
        backend.getKeyGroupRange(), storage.views.groupBytes(), knownFrom, settings.isRandom());
  }

  /** Notes the semantics among the options, which Flink's backends read past. */
  private StateMetaInfoSnapshot marked(StateMetaInfoSnapshot metaInfo) {
    Map<String, String> options = new HashMap<>(metaInfo.getOptionsImmutable());
    options.put(Semantics.META_INFO_OPTION, semantics.values);
    Map<String, TypeSerializer<?>> serializers = new HashMap<>();
    for (String role : metaInfo.getSerializerSnapshotsImmutable().keySet()) {
      serializers.put(role, metaInfo.getTypeSerializer(role));
    }
    return new StateMetaInfoSnapshot(
        metaInfo.getName(),
        metaInfo.getBackendStateType(),
        options,
        metaInfo.getSerializerSnapshotsImmutable(),
        serializers);
  }
}
