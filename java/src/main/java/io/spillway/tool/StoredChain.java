package io.spillway.tool;

import io.spillway.codec.KeyNames;
import io.spillway.format.DataFile;
import io.spillway.format.FormatException;
import io.spillway.format.Handles;
import io.spillway.format.Manifest;
import io.spillway.format.Table;
import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import org.apache.flink.runtime.state.IncrementalRemoteKeyedStateHandle;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.StreamStateHandle;
import org.jspecify.annotations.Nullable;

/** One subtask's keyed state in Spillway's format. */
final class StoredChain {
  final Manifest manifest;
  final KeyGroupRange range;
  final KeyNames keyNames;
  private final IncrementalRemoteKeyedStateHandle handle;

  private StoredChain(IncrementalRemoteKeyedStateHandle handle, Manifest manifest) {
    this.handle = handle;
    this.manifest = manifest;
    range = handle.getKeyGroupRange();
    keyNames = new KeyNames(handle.getBackendIdentifier());
  }

  /** Reads the manifest. Null if the handle is in another format. */
  static @Nullable StoredChain of(KeyedStateHandle handle) throws FormatException {
    if (!(handle instanceof IncrementalRemoteKeyedStateHandle)) {
      return null;
    }
    IncrementalRemoteKeyedStateHandle files = (IncrementalRemoteKeyedStateHandle) handle;
    StreamStateHandle meta = files.getMetaDataStateHandle();
    try (DataInputStream in =
        new DataInputStream(new BufferedInputStream(meta.openInputStream()))) {
      in.mark(Integer.BYTES);
      if (Manifest.isForeign(in.readInt())) {
        return null;
      }
      in.reset();
      return new StoredChain(files, Manifest.read(in, Handles.nameOf(meta)));
    } catch (IOException e) {
      throw FormatException.unreadable(Handles.nameOf(meta), e);
    }
  }

  BlockCursor open(DataFile file, Progress progress) throws IOException {
    return BlockCursor.open(Handles.require(handle, file), file, range, progress);
  }

  /** The position in the manifest of the state that a table belongs to. */
  int stateOf(Table table) throws FormatException {
    for (int state = 0; state < manifest.states.size(); state++) {
      if (manifest.states.get(state).owns(table)) {
        return state;
      }
    }
    throw damaged("it lacks the state '" + table.name + "', which one of its files has");
  }

  FormatException damaged(String symptom) {
    return FormatException.damaged(Handles.nameOf(handle.getMetaDataStateHandle()), symptom);
  }
}
