package io.spillway.tool;

import io.spillway.format.DataFile;
import io.spillway.format.EntryVisitor;
import io.spillway.format.FormatException;
import io.spillway.format.Handles;
import io.spillway.format.Manifest;
import io.spillway.format.StoredState;
import io.spillway.format.Table;
import java.io.IOException;
import java.util.List;
import org.apache.flink.runtime.state.IncrementalRemoteKeyedStateHandle;

/** One subtask's keyed state in Spillway's format. */
final class StoredChain extends KeyedState {
  final Manifest manifest;

  private final IncrementalRemoteKeyedStateHandle handle;

  StoredChain(IncrementalRemoteKeyedStateHandle handle, Manifest manifest) {
    super(handle.getKeyGroupRange(), handle.getBackendIdentifier());
    this.handle = handle;
    this.manifest = manifest;
  }

  @Override
  Format format() {
    return Format.SPILLWAY;
  }

  @Override
  List<StoredState> states() {
    return manifest.states;
  }

  @Override
  byte[] flinkHeader() {
    return manifest.flinkHeader;
  }

  @Override
  void visit(EntryVisitor visitor, Progress progress) throws IOException {
    ChainMerger.visit(this, visitor, progress);
  }

  BlockCursor open(DataFile file, Progress progress) throws IOException {
    return new BlockCursor(Handles.require(handle, file), file, range, progress);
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
