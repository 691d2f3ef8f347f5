package io.spillway.restore;

import static java.util.Objects.requireNonNull;

import io.spillway.checkpoint.Chain;
import io.spillway.checkpoint.Link;
import io.spillway.codec.Head;
import io.spillway.codec.RecordBatch;
import io.spillway.format.Block;
import io.spillway.format.DataFile;
import io.spillway.format.FormatException;
import io.spillway.format.Manifest;
import io.spillway.format.Table;
import io.spillway.state.KnownState;
import io.spillway.tier.Directory;
import io.spillway.tier.Records;
import io.spillway.timer.TimerQueues;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.core.fs.CloseableRegistry;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.runtime.state.IncrementalKeyedStateHandle;
import org.apache.flink.runtime.state.IncrementalKeyedStateHandle.HandleAndLocalPath;
import org.apache.flink.runtime.state.IncrementalLocalKeyedStateHandle;
import org.apache.flink.runtime.state.IncrementalRemoteKeyedStateHandle;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.StreamStateHandle;
import org.apache.flink.runtime.state.filesystem.FileStateHandle;
import org.apache.flink.runtime.state.filesystem.RelativeFileStateHandle;
import org.apache.flink.util.StateMigrationException;
import org.jspecify.annotations.Nullable;

/** Reads Spillway's own checkpoints. It deserializes nothing but timers. */
final class ChainReader {
  private final Destination<?> destination;
  private final List<Source> sources = new ArrayList<>();
  private final DataInputDeserializer in = new DataInputDeserializer();

  ChainReader(Destination<?> destination) {
    this.destination = destination;
  }

  /** Notes the handle's states, and the files that {@link #readFiles} must read for it. */
  void readManifest(IncrementalKeyedStateHandle handle, CloseableRegistry streams)
      throws IOException, StateMigrationException {
    String name = Prefetcher.nameOf(handle.getMetaDataStateHandle());
    Manifest manifest;
    try (RestoreStream stream = RestoreStream.open(handle.getMetaDataStateHandle(), streams)) {
      manifest = Manifest.read(stream, name);
    }
    destination.tiers.reserveCollectionIds(manifest.nextCollectionId);
    Map<String, Destination.Target> states = new HashMap<>();
    Map<String, Destination.Target> queues = new HashMap<>();
    for (Destination.Target target :
        destination.readHeader(
                new ByteArrayInputStream(manifest.flinkHeader), handle.getKeyGroupRange())
            .targets) {
      (target.state != null ? states : queues).put(target.metaInfo.getName(), target);
    }
    for (DataFile file : manifest.files) {
      StreamStateHandle stored = locate(handle, file);
      if (stored == null) {
        throw FormatException.damaged(
            name, "it needs " + file.name() + ", which the checkpoint's metadata does not list");
      }
      sources.add(new Source(file, stored, states, queues));
    }
  }

  /** Applies the files one after another, while the next few are being fetched. */
  void readFiles(CloseableRegistry streams) throws IOException {
    try (Prefetcher prefetcher = new Prefetcher(destination.range, streams)) {
      List<Prefetcher.Blocks> fetched = new ArrayList<>();
      sources.forEach(source -> fetched.add(prefetcher.fetch(source.file, source.handle)));
      for (int i = 0; i < sources.size(); i++) {
        for (Block block = fetched.get(i).next(); block != null; block = fetched.get(i).next()) {
          apply(block, sources.get(i));
        }
      }
    }
  }

  /**
   * The files of the one handle that was restored, if later checkpoints can refer to them. A
   * savepoint's paths are relative, and would be looked for beside those checkpoints.
   */
  Chain toBuildOn(KeyedStateHandle handle, int firstEpoch) {
    if (!(handle instanceof IncrementalKeyedStateHandle)
        || !handle.getKeyGroupRange().equals(destination.range)) {
      return Chain.NONE;
    }
    List<Link> links = new ArrayList<>();
    for (Source source : sources) {
      StreamStateHandle shared =
          find(((IncrementalKeyedStateHandle) handle).getSharedStateHandles(), source.file);
      if (shared == null || shared instanceof RelativeFileStateHandle) {
        return Chain.NONE;
      }
      links.add(new Link(source.file, shared, links.size() == sources.size() - 1 ? firstEpoch : 0));
    }
    return new Chain(links, localDirectory(handle));
  }

  private void apply(Block block, Source source) throws IOException {
    if (block.table.role == Table.Role.TIMERS) {
      TimerQueues.Restorer queue =
          requireNonNull(requireNonNull(source.queues.get(block.table.name)).timers);
      for (RecordBatch timers = new RecordBatch(block.records); timers.next(); ) {
        queue.apply(timers.key(in), block.kind == Block.Kind.DELETES);
      }
      return;
    }
    KnownState<?, ?, ?> state =
        requireNonNull(requireNonNull(source.states.get(block.table.name)).state);
    if (block.kind == Block.Kind.DROPS) {
      for (RecordBatch heads = new RecordBatch(block.records); heads.next(); ) {
        drop(
            state,
            destination.positionOf(block.keyGroup),
            requireNonNull(Head.read(heads.value(in))));
      }
      return;
    }
    boolean parts = block.table.role == Table.Role.PARTS;
    destination.tiers.records.writeAll(
        parts ? state.partsId() : state.id,
        destination.positionOf(block.keyGroup),
        parts ? state.directoryId() : Records.NO_DIRECTORY,
        block.kind == Block.Kind.DELETES,
        block.records,
        block.records.length);
  }

  /** Deletes all parts of a large collection. */
  private void drop(KnownState<?, ?, ?> state, int group, Head head) throws IOException {
    DataOutputSerializer keys = new DataOutputSerializer(64);
    long chunk = head.firstChunk;
    do {
      keys.clear();
      if (state.isMap()) {
        new Directory(destination.tiers, state.directoryId())
            .keys(group, head.keyPrefix(), Integer.MAX_VALUE)
            .drainTo(keys);
      } else if (chunk < head.endChunk) {
        RecordBatch.writeField(keys, head.chunkKey(chunk++), 0, 2 * Long.BYTES);
        RecordBatch.endField(keys, RecordBatch.beginField(keys));
      }
      destination.tiers.records.writeAll(
          state.partsId(), group, state.directoryId(), true, keys.getSharedBuffer(), keys.length());
    } while (keys.length() > 0);
  }

  private static @Nullable StreamStateHandle locate(
      IncrementalKeyedStateHandle handle, DataFile file) {
    Path local = localDirectory(handle);
    if (local != null) {
      return new FileStateHandle(
          org.apache.flink.core.fs.Path.fromLocalFile(local.resolve(file.name()).toFile()),
          file.length);
    }
    StreamStateHandle shared = find(handle.getSharedStateHandles(), file);
    return shared != null
        ? shared
        : find(((IncrementalRemoteKeyedStateHandle) handle).getPrivateState(), file);
  }

  private static @Nullable Path localDirectory(KeyedStateHandle handle) {
    return handle instanceof IncrementalLocalKeyedStateHandle
        ? ((IncrementalLocalKeyedStateHandle) handle).getDirectoryStateHandle().getDirectory()
        : null;
  }

  private static @Nullable StreamStateHandle find(List<HandleAndLocalPath> handles, DataFile file) {
    return handles.stream()
        .filter(each -> each.getLocalPath().equals(file.name()))
        .map(HandleAndLocalPath::getHandle)
        .findAny()
        .orElse(null);
  }

  /** A data file, with the states and queues of its checkpoint by name. */
  private static final class Source {
    final DataFile file;
    final StreamStateHandle handle;
    final Map<String, Destination.Target> states;
    final Map<String, Destination.Target> queues;

    Source(
        DataFile file,
        StreamStateHandle handle,
        Map<String, Destination.Target> states,
        Map<String, Destination.Target> queues) {
      this.file = file;
      this.handle = handle;
      this.states = states;
      this.queues = queues;
    }
  }
}
