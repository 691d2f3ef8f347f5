package io.spillway.restore;

import static java.util.Objects.requireNonNull;

import io.spillway.bridge.StoreException;
import io.spillway.checkpoint.Chain;
import io.spillway.foreign.RocksDbSnapshot;
import io.spillway.foreign.Unsupported;
import io.spillway.format.FormatException;
import io.spillway.format.Handles;
import io.spillway.format.Manifest;
import io.spillway.format.RestoreStream;
import io.spillway.format.Workers;
import io.spillway.state.StateRegistry;
import io.spillway.storage.Storage;
import io.spillway.timer.TimerQueues;
import java.io.IOException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.core.fs.CloseableRegistry;
import org.apache.flink.runtime.state.IncrementalKeyedStateHandle;
import org.apache.flink.runtime.state.IncrementalRemoteKeyedStateHandle;
import org.apache.flink.runtime.state.KeyGroupsStateHandle;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.StateBackend;
import org.apache.flink.util.StateMigrationException;
import org.apache.flink.util.function.ThrowingRunnable;

/** Streams snapshots into the store. Entries and timers load afterwards, as the heap allows. */
@Internal
public final class Restore<K> {
  private final Storage storage;
  private final Destination<K> destination;
  private final StateBackend.KeyedStateBackendParameters<K> parameters;

  private final int downloadStreams;
  private final List<ChainRestore> chains = new ArrayList<>();
  private final List<Takeover> takeovers = new ArrayList<>();

  public Restore(
      Storage storage,
      StateRegistry<K> states,
      TimerQueues timers,
      Space space,
      int downloadStreams,
      boolean isFine,
      StateBackend.KeyedStateBackendParameters<K> parameters) {
    this.storage = storage;
    this.parameters = parameters;
    this.destination = new Destination<>(storage, states, timers, space, isFine, parameters);
    this.downloadStreams = downloadStreams;
  }

  /** Returns the restored files that the next checkpoint can build on. */
  public Chain run(boolean incremental) throws IOException, StateMigrationException {
    List<KeyedStateHandle> handles =
        parameters.getStateHandles().stream()
            .filter(Objects::nonNull)
            .map(handle -> handle.getIntersection(destination.range))
            .filter(Objects::nonNull)
            .distinct()
            .collect(Collectors.toList());
    requireDisjoint(handles);
    try (CloseableRegistry streams = new CloseableRegistry()) {
      parameters.getCancelStreamRegistry().registerCloseable(streams);
      try {
        readAll(handles, streams);
      } catch (StoreException e) {
        throw destination.space.explain(e);
      } finally {
        parameters.getCancelStreamRegistry().unregisterCloseable(streams);
      }
    }
    int firstEpoch = storage.epochs.begin(incremental);
    return handles.size() == 1 && chains.size() == 1
        ? chains.get(0).toBuildOn(firstEpoch)
        : Chain.NONE;
  }

  /** What the snapshots have said of the backend that wrote them. */
  public Origin origin() {
    return destination.origin;
  }

  /** The key serializer to use, which Flink may have reconfigured to read the old keys. */
  public TypeSerializer<K> keySerializer() {
    return destination.keySerializer();
  }

  /**
   * Under the changelog, the subtasks of a rescaled job go on to list the same snapshot of RocksDB
   * until each has made its own. Nothing says which of two that overlap is the later.
   */
  private void requireDisjoint(List<KeyedStateHandle> handles) throws IOException {
    BitSet covered = new BitSet();
    for (KeyedStateHandle handle : handles) {
      for (int keyGroup : handle.getKeyGroupRange().getIntersection(destination.range)) {
        if (covered.get(keyGroup)) {
          throw new IOException(
              "The checkpoint has two snapshots of key group "
                  + keyGroup
                  + ", as Flink's changelog leaves them for a while after a rescale. Restore it at"
                  + " the parallelism at which it was taken, and rescale afterwards.");
        }
        covered.set(keyGroup);
      }
    }
  }

  /** Learns the size of every snapshot before it reads the data of any. */
  private void readAll(List<KeyedStateHandle> handles, CloseableRegistry streams)
      throws IOException, StateMigrationException {
    List<GroupRestore> ofFlink = new ArrayList<>();
    for (KeyedStateHandle handle : handles) {
      if (handle instanceof IncrementalKeyedStateHandle) {
        readMeta((IncrementalKeyedStateHandle) handle, streams);
      } else if (handle instanceof KeyGroupsStateHandle) {
        ofFlink.add(new GroupRestore(destination, (KeyGroupsStateHandle) handle));
      } else {
        throw new IOException(
            "Spillway cannot restore this snapshot of another state backend ("
                + handle.getClass().getSimpleName()
                + "). Run the job on that backend, take a canonical savepoint with 'flink savepoint"
                + " --type canonical', and restore from that.");
      }
    }
    download(
        chains.stream()
            .flatMap(chain -> chain.files.stream())
            .map(file -> () -> file.readFooter(streams)),
        streams);
    chains.forEach(ChainRestore::noteSpace);
    destination.space.judge();
    for (GroupRestore restore : ofFlink) {
      restore.run(streams);
    }
    for (Takeover takeover : takeovers) {
      takeover.run(streams);
    }
    download(
        chains.stream().flatMap(chain -> chain.lanes(downloadStreams, streams).stream()), streams);
    chains.forEach(ChainRestore::finish);
  }

  private void download(Stream<ThrowingRunnable<IOException>> work, CloseableRegistry streams)
      throws IOException {
    Workers.run("spillway-restore", downloadStreams, work.collect(Collectors.toList()), streams);
  }

  /** Spillway, RocksDB and ForSt have the same kind of handle. Only its meta stream tells which. */
  private void readMeta(IncrementalKeyedStateHandle handle, CloseableRegistry streams)
      throws IOException, StateMigrationException {
    String name = Handles.nameOf(handle.getMetaDataStateHandle());
    Manifest manifest = null;
    RocksDbSnapshot foreign = null;
    try (RestoreStream meta = new RestoreStream(handle.getMetaDataStateHandle(), streams)) {
      if (handle instanceof IncrementalRemoteKeyedStateHandle && RocksDbSnapshot.isIn(meta)) {
        foreign = new RocksDbSnapshot((IncrementalRemoteKeyedStateHandle) handle, meta);
      } else {
        manifest = Manifest.read(meta, name);
      }
    } catch (Unsupported e) {
      throw e;
    } catch (IOException e) {
      throw FormatException.unreadable(name, e);
    }
    if (foreign != null) {
      takeovers.add(new Takeover(destination, foreign));
    } else {
      chains.add(new ChainRestore(destination, handle, requireNonNull(manifest)));
    }
  }
}
