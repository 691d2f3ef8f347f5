package io.spillway.tool;

import io.spillway.format.Block;
import io.spillway.format.DataFile;
import io.spillway.format.FormatException;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.util.List;
import org.apache.flink.runtime.checkpoint.OperatorState;
import org.apache.flink.runtime.checkpoint.OperatorSubtaskState;
import org.apache.flink.runtime.state.IncrementalKeyedStateHandle.HandleAndLocalPath;
import org.apache.flink.runtime.state.IncrementalRemoteKeyedStateHandle;
import org.apache.flink.runtime.state.KeyGroupsStateHandle;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.OperatorStateHandle;
import org.apache.flink.runtime.state.StreamStateHandle;
import org.apache.flink.util.function.ThrowingRunnable;

/** Reads all files of a snapshot's state, and names each one that is damaged. */
final class Verifier {
  private final Progress progress;
  private final PrintStream err;
  private int checksummedFiles;
  private int plainFiles;
  private int damagedFiles;
  private boolean leftOut;

  Verifier(Progress progress, PrintStream err) {
    this.progress = progress;
    this.err = err;
  }

  /** Returns what was checked, for the user. */
  String verify(Snapshot snapshot) throws IOException {
    for (OperatorState operator : snapshot.operators()) {
      for (OperatorSubtaskState subtask : operator.getStates()) {
        verifySubtask(subtask);
      }
    }
    if (damagedFiles > 0) {
      throw new Failure(Failure.DAMAGED, "Damaged or unreadable files: " + damagedFiles);
    }
    return String.format(
        "No damage found.%nSpillway's files, all of whose checksums match: %d%n"
            + "Files in Flink's formats, which have no checksums but are all there: %d%s",
        checksummedFiles,
        plainFiles,
        leftOut ? "\nRecords in flight and changelogs were not read." : "");
  }

  private void verifySubtask(OperatorSubtaskState subtask) throws IOException {
    leftOut |= Snapshot.hasRecordsInFlight(subtask);
    for (var handles : List.of(subtask.getManagedOperatorState(), subtask.getRawOperatorState())) {
      for (OperatorStateHandle handle : handles) {
        verifyPlain(handle.getDelegateStateHandle());
      }
    }
    for (var handles : List.of(subtask.getManagedKeyedState(), subtask.getRawKeyedState())) {
      for (KeyedStateHandle handle : handles) {
        noteDamage(() -> verifyKeyed(handle));
      }
    }
  }

  private void verifyKeyed(KeyedStateHandle handle) throws IOException {
    StoredChain chain = StoredChain.of(handle);
    if (chain != null) {
      checksummedFiles += 1 + chain.manifest.files.size();
      for (DataFile file : chain.manifest.files) {
        noteDamage(() -> readBlocks(chain, file));
      }
    } else if (handle instanceof KeyGroupsStateHandle) {
      verifyPlain(((KeyGroupsStateHandle) handle).getDelegateStateHandle());
    } else if (handle instanceof IncrementalRemoteKeyedStateHandle) {
      IncrementalRemoteKeyedStateHandle foreign = (IncrementalRemoteKeyedStateHandle) handle;
      verifyPlain(foreign.getMetaDataStateHandle());
      for (var files : List.of(foreign.getSharedState(), foreign.getPrivateState())) {
        for (HandleAndLocalPath file : files) {
          verifyPlain(file.getHandle());
        }
      }
    } else {
      leftOut = true;
    }
  }

  private void readBlocks(StoredChain chain, DataFile file) throws IOException {
    try (BlockCursor blocks = chain.open(file, progress)) {
      for (int group : chain.range) {
        for (Block block = blocks.nextIn(group); block != null; block = blocks.nextIn(group)) {
          chain.stateOf(block.table);
        }
      }
    }
  }

  private void verifyPlain(StreamStateHandle handle) throws IOException {
    plainFiles++;
    noteDamage(() -> PlainFiles.copy(handle, OutputStream.nullOutputStream(), progress));
  }

  private void noteDamage(ThrowingRunnable<IOException> check) throws IOException {
    try {
      check.run();
    } catch (FormatException e) {
      damagedFiles++;
      err.println(e.getMessage());
    }
  }
}
