package io.spillway.restore;

import io.spillway.checkpoint.Chain;
import io.spillway.checkpoint.Link;
import io.spillway.format.Block;
import io.spillway.format.DataFile;
import io.spillway.format.DataFileReader;
import io.spillway.format.FormatException;
import io.spillway.format.Handles;
import io.spillway.format.Manifest;
import io.spillway.format.RestoreStream;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.core.fs.CloseableRegistry;
import org.apache.flink.runtime.state.IncrementalKeyedStateHandle;
import org.apache.flink.runtime.state.IncrementalLocalKeyedStateHandle;
import org.apache.flink.runtime.state.IncrementalRemoteKeyedStateHandle;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.StreamStateHandle;
import org.apache.flink.runtime.state.filesystem.FileStateHandle;
import org.apache.flink.runtime.state.filesystem.RelativeFileStateHandle;
import org.apache.flink.util.StateMigrationException;
import org.jspecify.annotations.Nullable;

/** Reads Spillway's own checkpoints. */
final class ChainReader {
  private final Destination<?> destination;
  private final List<Source> sources = new ArrayList<>();

  ChainReader(Destination<?> destination) {
    this.destination = destination;
  }

  /** Notes the handle's states, and the files that {@link #readFiles} must read for it. */
  void add(IncrementalKeyedStateHandle handle, Manifest manifest, CloseableRegistry streams)
      throws IOException, StateMigrationException {
    destination.storage.records.reserveCollectionNumbers(manifest.nextCollectionId);
    Destination.Header header =
        destination.readHeader(
            new ByteArrayInputStream(manifest.flinkHeader), handle.getKeyGroupRange());
    destination.origin.noteSpillway(header.marked);
    int first = sources.size();
    for (DataFile file : manifest.files) {
      StreamStateHandle stored = locate(handle, file);
      sources.add(
          new Source(file, stored, new BlockLoader(destination, header, Handles.nameOf(stored))));
    }
    if (sources.size() > first) {
      noteSpace(handle.getKeyGroupRange(), sources.subList(first, sources.size()), header, streams);
    }
  }

  /** Applies the files one after another, while the next few are being fetched. */
  void readFiles(CloseableRegistry streams) throws IOException {
    try (Prefetcher prefetcher = new Prefetcher(destination.range, streams)) {
      List<Prefetcher.Blocks> fetched = new ArrayList<>();
      sources.forEach(source -> fetched.add(prefetcher.fetch(source.file, source.handle)));
      for (int i = 0; i < sources.size(); i++) {
        for (Block block = fetched.get(i).next(); block != null; block = fetched.get(i).next()) {
          sources.get(i).loader.load(block);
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
          Handles.find(((IncrementalKeyedStateHandle) handle).getSharedStateHandles(), source.file);
      if (shared == null || shared instanceof RelativeFileStateHandle) {
        return Chain.NONE;
      }
      links.add(new Link(source.file, shared, links.size() == sources.size() - 1 ? firstEpoch : 0));
    }
    return new Chain(links, localDirectory(handle));
  }

  /**
   * A chain's first file is a full one, so the store must hold all of that before anything is
   * deleted. Its footer is read only where that can tell whether the restore fits.
   */
  private void noteSpace(
      KeyGroupRange written,
      List<Source> chain,
      Destination.Header header,
      CloseableRegistry streams)
      throws IOException {
    Source full = chain.get(0);
    int ownGroups = written.getIntersection(destination.range).getNumberOfKeyGroups();
    double share = (double) ownGroups / written.getNumberOfKeyGroups();
    long leastBytes = share == 1 ? full.file.recordBytes : 0;
    if (share < 1 && !destination.space.hasRoomFor(full.file.recordBytes)) {
      String name = Handles.nameOf(full.handle);
      try (RestoreStream in = new RestoreStream(full.handle, streams)) {
        DataFileReader reader = new DataFileReader(in, full.file, name, destination.range);
        leastBytes = reader.leastRecordBytes();
        share = (double) reader.storedBytes() / full.file.length;
      } catch (IOException e) {
        throw FormatException.unreadable(name, e);
      }
    }
    double chainBytes = chain.stream().mapToDouble(source -> source.file.recordBytes).sum();
    destination.space.expect((long) (share * chainBytes));
    destination.space.require(leastBytes, chain.size() == 1, header.hasTimers());
  }

  private static StreamStateHandle locate(IncrementalKeyedStateHandle handle, DataFile file)
      throws FormatException {
    Path local = localDirectory(handle);
    if (local != null) {
      return new FileStateHandle(
          org.apache.flink.core.fs.Path.fromLocalFile(local.resolve(file.name()).toFile()),
          file.length);
    }
    return Handles.require((IncrementalRemoteKeyedStateHandle) handle, file);
  }

  private static @Nullable Path localDirectory(KeyedStateHandle handle) {
    return handle instanceof IncrementalLocalKeyedStateHandle
        ? ((IncrementalLocalKeyedStateHandle) handle).getDirectoryStateHandle().getDirectory()
        : null;
  }

  /** A data file, with the states and queues of its checkpoint. */
  private static final class Source {
    final DataFile file;
    final StreamStateHandle handle;
    final BlockLoader loader;

    Source(DataFile file, StreamStateHandle handle, BlockLoader loader) {
      this.file = file;
      this.handle = handle;
      this.loader = loader;
    }
  }
}
