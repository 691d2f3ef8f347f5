package io.spillway.foreign;

import io.spillway.format.EntryVisitor;
import io.spillway.format.FormatException;
import io.spillway.format.Handles;
import io.spillway.format.Manifest;
import io.spillway.format.RestoreStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.flink.annotation.Internal;
import org.apache.flink.core.fs.CloseableRegistry;
import org.apache.flink.runtime.state.IncrementalKeyedStateHandle.HandleAndLocalPath;
import org.apache.flink.runtime.state.IncrementalRemoteKeyedStateHandle;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.StreamStateHandle;

/**
 * One subtask's checkpoint or native savepoint of RocksDB or ForSt: a header, and the files of a
 * database with a column family for each state. RocksDB's library reads ForSt's files too.
 */
@Internal
public final class RocksDbSnapshot {
  public final IncrementalRemoteKeyedStateHandle handle;

  /** As the canonical format has it, even if this one is of State V2. */
  public final byte[] header;

  /** The states that ForSt has written through State V2. */
  public final Set<String> v2Names;

  /** Its files by their names in the database. */
  final Map<String, StreamStateHandle> files = new LinkedHashMap<>();

  /** Reads the header from the handle's meta stream, and nothing else. */
  public RocksDbSnapshot(IncrementalRemoteKeyedStateHandle handle, InputStream meta)
      throws IOException {
    this.handle = handle;
    byte[] written = meta.readAllBytes();
    if (written.length < handle.getMetaDataStateHandle().getStateSize()) {
      throw FormatException.cutShort(name(), handle.getMetaDataStateHandle().getStateSize());
    }
    FlinkHeader parsed = new FlinkHeader(written);
    v2Names =
        parsed.states.stream()
            .filter(FlinkHeader.State::isV2)
            .map(state -> state.name)
            .collect(Collectors.toSet());
    if (!v2Names.isEmpty() && !parsed.isWhole()) {
      throw FormatException.damaged(name(), "its list of states makes no sense");
    }
    header = v2Names.isEmpty() ? written : StateV2Header.rewrite(parsed);
    for (var listed : List.of(handle.getSharedState(), handle.getPrivateState())) {
      for (HandleAndLocalPath file : listed) {
        // It becomes a path on this machine.
        if (!file.getLocalPath().matches("\\w[\\w.-]*")) {
          throw FormatException.damaged(
              name(), "it has a file named '" + file.getLocalPath() + "'");
        }
        files.put(file.getLocalPath(), file.getHandle());
      }
    }
  }

  /** Whether a meta stream is one of these, and not a manifest. It is left at its start. */
  public static boolean isIn(RestoreStream meta) throws IOException {
    byte[] start = meta.readNBytes(Integer.BYTES);
    meta.seek(0);
    return start.length == Integer.BYTES && Manifest.isForeign(ByteBuffer.wrap(start).getInt());
  }

  /** Fails unless RocksDB's library loads. It is unpacked below {@code scratch} for a moment. */
  public static void requireLibrary(Path scratch) throws IOException {
    try {
      Database.loadLibrary(scratch);
    } catch (LinkageError | IOException | RuntimeException e) {
      throw new Unsupported(
          "A snapshot of RocksDB or ForSt is read with RocksDB's library, which did not load ("
              + e
              + "). Flink's distribution has it in flink-dist. Elsewhere, add the dependency"
              + " org.apache.flink:flink-statebackend-rocksdb. The library must be allowed to run"
              + " from "
              + scratch
              + ".",
          e);
    }
  }

  /** What errors call it. */
  public String name() {
    return Handles.nameOf(handle.getMetaDataStateHandle());
  }

  public Collection<StreamStateHandle> files() {
    return files.values();
  }

  /** The size of its files. */
  public long storedBytes() {
    return files.values().stream().mapToLong(StreamStateHandle::getStateSize).sum();
  }

  /** The disk that {@link #read} takes. Files on a local path are read where they are. */
  public long downloadBytes() {
    return files.values().stream()
        .filter(file -> Download.localPathOf(file) == null)
        .mapToLong(StreamStateHandle::getStateSize)
        .sum();
  }

  /**
   * Visits the entries of those key groups that are in {@code wanted} too. The library must have
   * loaded. It leaves nothing in {@code scratch}, and never changes the snapshot.
   *
   * @param threads how many read. With more than one, key groups come in no order, and a map may
   *     come as several entries
   */
  public void read(
      KeyGroupRange wanted,
      int totalGroups,
      List<Schema> schemas,
      EntryVisitor visitor,
      int threads,
      Path scratch,
      CloseableRegistry cancellation,
      Listener listener)
      throws IOException {
    KeyGroupRange range = handle.getKeyGroupRange().getIntersection(wanted);
    FlatRecords records = new FlatRecords(schemas, totalGroups, visitor);
    try (ScratchDirectory directory = new ScratchDirectory(scratch)) {
      Download.run(files, directory.path, cancellation, listener);
      try (Database database =
          new Database(this, directory.path, schemas, range, records, threads)) {
        for (List<Database.Pair> pairs = database.next();
            !pairs.isEmpty();
            pairs = database.next()) {
          if (cancellation.isClosed()) {
            throw new InterruptedIOException("The restore was cancelled.");
          }
          for (Database.Pair pair : pairs) {
            records.add(pair.state, pair.key, pair.value);
          }
          listener.read(database.passedGroups(), range.getNumberOfKeyGroups());
        }
        records.finish();
      }
    }
  }

  /** Hears often how far the reading has come, on the thread that reads. */
  public interface Listener {
    void downloaded(long bytes);

    void read(int keyGroups, int ofKeyGroups);
  }
}
