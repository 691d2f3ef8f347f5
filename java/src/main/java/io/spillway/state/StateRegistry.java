package io.spillway.state;

import static java.util.Objects.requireNonNull;

import io.spillway.storage.Storage;
import io.spillway.table.StateTable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.state.StateDescriptor;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.runtime.state.RegisteredKeyValueStateBackendMetaInfo;
import org.apache.flink.runtime.state.StateSnapshotTransformer.StateSnapshotTransformFactory;
import org.apache.flink.runtime.state.internal.InternalKvState;
import org.apache.flink.runtime.state.metainfo.StateMetaInfoSnapshot;
import org.apache.flink.runtime.state.ttl.TtlTimeProvider;
import org.apache.flink.util.StateMigrationException;

/** One backend's key/value states by name, and their registration against what was restored. */
@Internal
public final class StateRegistry<K> {
  private final Map<String, KnownState<K, ?, ?>> states = new LinkedHashMap<>();
  private final Storage storage;

  private final TtlTimeProvider clock;

  public StateRegistry(Storage storage, TtlTimeProvider clock) {
    this.storage = storage;

    this.clock = clock;
  }

  /** All states, each with one serializer for all its records. */
  public Collection<KnownState<K, ?, ?>> allForSnapshot() throws IOException {
    for (KnownState<K, ?, ?> known : states.values()) {
      new SerializerUpgrade<>(storage, known, clock).toOneWriter();
    }
    return states.values();
  }

  /** The entries of all states. */
  public long countEntries() {
    return states.values().stream().mapToLong(state -> storage.tables.countEntries(state.id)).sum();
  }

  /** The states that have one of these names. */
  public List<KnownState<K, ?, ?>> findAll(List<String> names) {
    List<KnownState<K, ?, ?>> found = new ArrayList<>(states.values());
    found.removeIf(state -> !names.contains(state.metaInfo.getName()));
    return found;
  }

  /** Notes that a snapshot has a state in some key groups. After a rescale, several do. */
  public KnownState<K, ?, ?> restore(StateMetaInfoSnapshot snapshot, IntStream groups) {
    KnownState<K, ?, ?> known = states.get(snapshot.getName());
    if (known == null) {
      return add(new RegisteredKeyValueStateBackendMetaInfo<>(snapshot));
    }
    new SerializerUpgrade<>(storage, known, clock).alsoRestored(snapshot, groups);
    return known;
  }

  /** Returns the state for the job to use, with its restored bytes migrated if they need it. */
  @SuppressWarnings("unchecked")
  public <N, V> InternalKvState<K, N, V> register(
      StateContext context,
      TypeSerializer<K> keys,
      TypeSerializer<N> namespaces,
      StateDescriptor<?, V> descriptor,
      StateSnapshotTransformFactory<?> elementFilter,
      StateUser user)
      throws IOException, StateMigrationException {
    KnownState<K, N, V> known = (KnownState<K, N, V>) states.get(descriptor.getName());
    if (known == null) {
      known =
          add(
              new RegisteredKeyValueStateBackendMetaInfo<>(
                  descriptor.getType(),
                  descriptor.getName(),
                  namespaces,
                  descriptor.getSerializer()));
    } else {
      known.metaInfo.checkStateMetaInfo(descriptor);
      StateTable<?> replayed = known.replayed;
      if (replayed != null) {
        // The serializers may change again, and the job's objects need more care than a replay's.
        replayed.close();
        known.replayed = null;
        known.view = null;
        known.metaInfo = known.metaInfo.withSerializerUpgradesAllowed();
      } else if (known.view != null) {
        return known.view;
      }
      new SerializerUpgrade<>(storage, known, clock)
          .toRegistered(namespaces, descriptor.getSerializer());
    }
    known.snapshotFilter = elementFilter;
    TableState<K, N, V> view =
        new StateOpener<>(context, known, user, clock).open(keys, descriptor);
    known.view = view;
    known.user = user;
    return view;
  }

  /** For a state that has been registered. */
  public StateProbe probeOf(String name) {
    KnownState<K, ?, ?> known = requireNonNull(states.get(name));
    return new StateProbe(
        requireNonNull(known.view), requireNonNull(storage.tables.table(known.id)), known.user);
  }

  private <N, V> KnownState<K, N, V> add(RegisteredKeyValueStateBackendMetaInfo<N, V> metaInfo) {
    KnownState<K, N, V> known = new KnownState<>(storage, metaInfo);
    states.put(metaInfo.getName(), known);
    return known;
  }
}
