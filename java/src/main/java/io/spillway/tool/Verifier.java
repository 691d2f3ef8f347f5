package io.spillway.tool;

import io.spillway.format.Block;
import io.spillway.format.DataFile;
import io.spillway.format.EntryVisitor;
import io.spillway.format.FormatException;
import io.spillway.format.PlainFiles;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.flink.core.fs.CloseableRegistry;
import org.apache.flink.runtime.checkpoint.OperatorState;
import org.apache.flink.runtime.checkpoint.OperatorSubtaskState;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.StreamStateHandle;
import org.apache.flink.util.function.ThrowingRunnable;
import org.jspecify.annotations.Nullable;

/**
 * Reads all files of a snapshot's state, names each one that is damaged, and says what it has
 * checked.
 */
final class Verifier {
  private static final EntryVisitor NOBODY =
      new EntryVisitor() {
        @Override
        public void begin(int keyGroup, int state, byte[] key) {}

        @Override
        public void piece(byte[] mapKey, byte[] value) {}

        @Override
        public void end() {}
      };

  private final Snapshot snapshot;
  private final Progress progress;
  private final PrintStream err;
  private final Whereabouts whereabouts;
  private final Map<Check, Integer> checked = new EnumMap<>(Check.class);
  private final Set<String> unchecked = new LinkedHashSet<>();
  private int damagedFiles;

  Verifier(Snapshot snapshot, Progress progress, PrintStream err) {
    this.snapshot = snapshot;
    this.progress = progress;
    this.err = err;
    whereabouts = new Whereabouts(snapshot.directory);
  }

  /** Returns what was checked, for the user. */
  String verify() throws IOException {
    for (OperatorState operator : snapshot.operators()) {
      for (OperatorSubtaskState subtask : operator.getStates()) {
        verifySubtask(operator, subtask);
      }
    }
    if (damagedFiles > 0 || whereabouts.isIncompleteCopy()) {
      whereabouts.describe().forEach(err::println);
      throw new Failure(
          Failure.DAMAGED,
          damagedFiles > 0
              ? "Damaged or unreadable files: " + damagedFiles
              : "This copy lacks files.");
    }
    List<String> lines = new ArrayList<>(List.of("No damage found."));
    checked.forEach((check, files) -> lines.add(check.claim + ": " + files));
    lines.add("The metadata has no checksum either. It could be read.");
    lines.addAll(unchecked);
    lines.addAll(whereabouts.describe());
    return String.join("\n", lines);
  }

  private void verifySubtask(OperatorState operator, OperatorSubtaskState subtask)
      throws IOException {
    if (Snapshot.hasRecordsInFlight(subtask)) {
      unchecked.add("Records in flight were not read.");
    }
    for (StreamStateHandle file : SnapshotFiles.besideKeyedState(subtask)) {
      whereabouts.note(file);
      verifyLength(file);
    }
    for (KeyedStateHandle outer : subtask.getManagedKeyedState()) {
      for (KeyedStateHandle handle : Changelogs.snapshotsIn(outer)) {
        List<StreamStateHandle> files = SnapshotFiles.of(handle);
        for (StreamStateHandle file : files) {
          whereabouts.note(file);
        }
        noteDamage(() -> verifyKeyed(snapshot.open(operator, outer, handle), files));
      }
    }
  }

  private void verifyKeyed(@Nullable KeyedState state, List<StreamStateHandle> files)
      throws IOException {
    if (state == null) {
      unchecked.add("Keyed state of a backend that this tool does not know was not read.");
    } else if (state instanceof StoredChain) {
      StoredChain chain = (StoredChain) state;
      count(Check.OWN_CHECKSUMS, 1 + chain.manifest.files.size());
      for (DataFile file : chain.manifest.files) {
        noteDamage(() -> readBlocks(chain, file));
      }
    } else if (!state.unreadableStates().isEmpty()) {
      unchecked.add(
          "The records of hashmap's files were not read, for lack of the job's classes. Add"
              + " --job-jar.");
      verifyLength(files.get(0));
    } else {
      boolean isRocksDb = state.format() == KeyedState.Format.ROCKSDB;
      count(Check.ROCKSDB_CHECKSUMS, isRocksDb ? files.size() - 1 : 0);
      count(Check.RECORDS, 1);
      state.visit(NOBODY, progress);
    }
  }

  private void readBlocks(StoredChain chain, DataFile file) throws IOException {
    try (BlockCursor blocks = chain.open(file, progress)) {
      for (int group : chain.range) {
        for (Block block = blocks.nextIn(group); block != null; block = blocks.nextIn(group)) {
          chain.stateOf(block.table);
          block.records();
        }
      }
    }
  }

  private void verifyLength(StreamStateHandle file) throws IOException {
    count(Check.LENGTH, 1);
    noteDamage(
        () ->
            PlainFiles.copy(
                file, OutputStream.nullOutputStream(), new CloseableRegistry(), progress::advance));
  }

  private void count(Check check, int files) {
    if (files > 0) {
      checked.merge(check, files, Integer::sum);
    }
  }

  private void noteDamage(ThrowingRunnable<IOException> check) throws IOException {
    try {
      check.run();
    } catch (FormatException e) {
      damagedFiles++;
      err.println(e.getMessage());
    }
  }

  /** How far a file has been checked. */
  private enum Check {
    OWN_CHECKSUMS("Spillway's files, all of whose checksums match"),
    ROCKSDB_CHECKSUMS(
        "Files of RocksDB or ForSt, whose checksums match in all that a restore reads"),
    RECORDS(
        "Files without checksums, whose records are all well formed, though a changed byte inside"
            + " one would not show"),
    LENGTH("Files without checksums, of which nothing is known but that their bytes are all there");

    final String claim;

    Check(String claim) {
      this.claim = claim;
    }
  }
}
