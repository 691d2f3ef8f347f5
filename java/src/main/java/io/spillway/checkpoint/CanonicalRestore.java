package io.spillway.checkpoint;

import io.spillway.codec.KeyCodec;
import io.spillway.codec.RecordBatch;
import io.spillway.state.KnownState;
import io.spillway.state.StateRegistry;
import io.spillway.tier.Tiers;
import io.spillway.timer.TimerQueues;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.state.StateDescriptor;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.core.fs.CloseableRegistry;
import org.apache.flink.core.fs.FSDataInputStream;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.runtime.state.CompositeKeySerializationUtils;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.KeyGroupsStateHandle;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.SavepointKeyedStateHandle;
import org.apache.flink.runtime.state.StateBackend;
import org.apache.flink.runtime.state.StateSerializerProvider;
import org.apache.flink.runtime.state.metainfo.StateMetaInfoSnapshot;
import org.apache.flink.runtime.state.restore.FullSnapshotRestoreOperation;
import org.apache.flink.runtime.state.restore.KeyGroup;
import org.apache.flink.runtime.state.restore.KeyGroupEntry;
import org.apache.flink.runtime.state.restore.SavepointRestoreResult;
import org.apache.flink.runtime.state.restore.ThrowingIterator;
import org.apache.flink.util.StateMigrationException;

/**
 * Streams canonical snapshots into the store. No value is deserialized: entries load afterwards, as
 * the heap allows. Timers go to their queues, which spill as they always do.
 */
@Internal
public final class CanonicalRestore<K> {
  private final Tiers tiers;
  private final StateRegistry<K> states;
  private final TimerQueues timers;
  private final StateBackend.KeyedStateBackendParameters<K> parameters;
  private final StateSerializerProvider<K> keySerializer;
  private final int prefixBytes;
  private final DataInputDeserializer in = new DataInputDeserializer();
  private final DataOutputSerializer record = new DataOutputSerializer(256);

  public CanonicalRestore(
      Tiers tiers,
      StateRegistry<K> states,
      TimerQueues timers,
      StateBackend.KeyedStateBackendParameters<K> parameters) {
    this.tiers = tiers;
    this.states = states;
    this.timers = timers;
    this.parameters = parameters;
    keySerializer =
        StateSerializerProvider.fromNewRegisteredSerializer(parameters.getKeySerializer());
    prefixBytes =
        CompositeKeySerializationUtils.computeRequiredBytesInKeyGroupPrefix(
            parameters.getNumberOfKeyGroups());
  }

  /** Returns the key serializer to use, which Flink may have reconfigured to read the old keys. */
  public TypeSerializer<K> run() throws IOException, StateMigrationException {
    try (CloseableRegistry streams = new CloseableRegistry()) {
      List<KeyedStateHandle> handles = ownHandles(streams);
      ClassLoader userCode = parameters.getEnv().getUserCodeClassLoader().asClassLoader();
      parameters.getCancelStreamRegistry().registerCloseable(streams);
      try (ThrowingIterator<SavepointRestoreResult> snapshots =
          new FullSnapshotRestoreOperation<>(
                  parameters.getKeyGroupRange(), userCode, handles, keySerializer)
              .restore()) {
        for (KeyedStateHandle handle : handles) {
          read(snapshots.next(), handle.getKeyGroupRange());
        }
      } finally {
        parameters.getCancelStreamRegistry().unregisterCloseable(streams);
      }
    }
    return keySerializer.currentSchemaSerializer();
  }

  private List<KeyedStateHandle> ownHandles(CloseableRegistry streams) throws IOException {
    List<KeyedStateHandle> handles = new ArrayList<>();
    for (KeyedStateHandle handle : parameters.getStateHandles()) {
      if (handle instanceof SavepointKeyedStateHandle) {
        KeyedStateHandle own = handle.getIntersection(parameters.getKeyGroupRange());
        if (own != null) {
          handles.add(new BufferedHandle((KeyGroupsStateHandle) own, streams));
        }
      } else if (handle != null) {
        throw new IOException(
            "Spillway cannot restore a checkpoint or native savepoint of another state backend ("
                + handle.getClass().getSimpleName()
                + "). Run the job on that backend, take a canonical savepoint with 'flink savepoint"
                + " --type canonical', and restore from that.");
      }
    }
    return handles;
  }

  private void read(SavepointRestoreResult snapshot, KeyGroupRange range)
      throws IOException, StateMigrationException {
    List<Sink> sinks = new ArrayList<>();
    for (StateMetaInfoSnapshot metaInfo : snapshot.getStateMetaInfoSnapshots()) {
      sinks.add(sinkFor(metaInfo, range));
    }
    try (ThrowingIterator<KeyGroup> keyGroups = snapshot.getRestoredKeyGroups()) {
      while (keyGroups.hasNext()) {
        KeyGroup keyGroup = keyGroups.next();
        int group = positionOf(keyGroup.getKeyGroupId());
        try (ThrowingIterator<KeyGroupEntry> entries = keyGroup.getKeyGroupEntries()) {
          while (entries.hasNext()) {
            KeyGroupEntry entry = entries.next();
            sinks.get(entry.getKvStateId()).add(group, entry.getKey(), entry.getValue());
          }
        }
        for (Sink sink : sinks) {
          sink.flush();
        }
      }
    }
  }

  private Sink sinkFor(StateMetaInfoSnapshot metaInfo, KeyGroupRange range) {
    if (metaInfo.getBackendStateType() == StateMetaInfoSnapshot.BackendStateType.PRIORITY_QUEUE) {
      TimerQueues.Restorer queue = timers.restore(metaInfo);
      return (group, key, value) -> queue.add(afterPrefix(key));
    }
    KnownState<K, ?, ?> state =
        states.restore(
            metaInfo,
            IntStream.rangeClosed(range.getStartKeyGroup(), range.getEndKeyGroup())
                .map(this::positionOf));
    if (state.metaInfo.getStateType() == StateDescriptor.Type.MAP) {
      return new MapSink(state);
    }
    return (group, key, value) -> {
      record.clear();
      record.write(key, prefixBytes, key.length - prefixBytes);
      record.write(value);
      tiers.putRecord(state.id, group, record, key.length - prefixBytes);
    };
  }

  private int positionOf(int keyGroup) {
    return keyGroup - parameters.getKeyGroupRange().getStartKeyGroup();
  }

  private DataInputDeserializer afterPrefix(byte[] key) {
    in.setBuffer(key, prefixBytes, key.length - prefixBytes);
    return in;
  }

  /** Takes the canonical records of one state or timer queue. */
  private interface Sink {
    void add(int group, byte[] key, byte[] value) throws IOException;

    /** Called at the end of each key group. */
    default void flush() {}
  }

  /** Joins a map's records into one. They are most often adjacent, but need not be. */
  private final class MapSink implements Sink {
    private final int state;
    private final KeyCodec<K, ?> keys;

    /** A key and namespace of {@code keyLength} bytes, then the entries of that map so far. */
    private DataOutputSerializer map = new DataOutputSerializer(256);

    private int keyLength;
    private int mapGroup;

    MapSink(KnownState<K, ?, ?> known) {
      state = known.id;
      keys = known.newKeyCodec(keySerializer.currentSchemaSerializer());
    }

    @Override
    public void add(int group, byte[] key, byte[] value) throws IOException {
      // Nothing marks where the map key starts. Only reading what comes before it can tell.
      keys.readKey(afterPrefix(key));
      keys.readNamespace(in);
      int split = in.getPosition();
      if (map.length() == 0
          || !Arrays.equals(key, prefixBytes, split, map.getSharedBuffer(), 0, keyLength)) {
        flush();
        keyLength = split - prefixBytes;
        mapGroup = group;
        map.write(key, prefixBytes, keyLength);
      }
      int keyStart = RecordBatch.begin(map);
      map.write(key, split, key.length - split);
      int valueStart = map.length();
      map.write(value);
      RecordBatch.finish(map, keyStart, valueStart);
    }

    @Override
    public void flush() {
      if (map.length() > 0) {
        tiers.appendRecord(state, mapGroup, map, keyLength);
        map.clear();
      }
    }
  }

  /** Gives Flink's reader a {@link RestoreStream}. It is never serialized. */
  private static final class BufferedHandle extends KeyGroupsStateHandle {
    private static final long serialVersionUID = 1L;

    private final transient CloseableRegistry streams;

    BufferedHandle(KeyGroupsStateHandle handle, CloseableRegistry streams) {
      super(handle.getGroupRangeOffsets(), handle.getDelegateStateHandle());
      this.streams = streams;
    }

    @Override
    public FSDataInputStream openInputStream() throws IOException {
      return new RestoreStream(super.openInputStream(), streams);
    }
  }
}
