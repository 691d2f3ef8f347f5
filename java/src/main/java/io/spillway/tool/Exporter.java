package io.spillway.tool;

import static java.util.Objects.requireNonNull;

import io.spillway.format.PlainFiles;
import io.spillway.size.Sizes;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.core.fs.CloseableRegistry;
import org.apache.flink.runtime.checkpoint.CheckpointProperties;
import org.apache.flink.runtime.checkpoint.OperatorState;
import org.apache.flink.runtime.checkpoint.OperatorSubtaskState;
import org.apache.flink.runtime.checkpoint.StateObjectCollection;
import org.apache.flink.runtime.state.KeyGroupRangeOffsets;
import org.apache.flink.runtime.state.KeyGroupsSavepointStateHandle;
import org.apache.flink.runtime.state.KeyGroupsStateHandle;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.OperatorStateHandle;
import org.apache.flink.runtime.state.OperatorStreamStateHandle;
import org.apache.flink.runtime.state.StateObject;
import org.apache.flink.runtime.state.StreamStateHandle;
import org.apache.flink.runtime.state.memory.ByteStreamStateHandle;
import org.apache.flink.util.function.FunctionWithException;
import org.jspecify.annotations.Nullable;

/** Turns a snapshot into a canonical savepoint that refers to none of its files. */
final class Exporter {
  private final Snapshot snapshot;
  private final Target target;
  private final Progress progress;

  private Exporter(Snapshot snapshot, Target target, Progress progress) {
    this.snapshot = snapshot;
    this.target = target;
    this.progress = progress;
  }

  /**
   * Returns a line for the user. The snapshot's operators are changed in memory, since Flink's
   * versions have no constructor for them in common.
   */
  static String export(Snapshot snapshot, String path, Progress progress) throws IOException {
    for (OperatorState operator : snapshot.operators()) {
      requireReadable(snapshot, operator);
    }
    // Only now, because this one's cure needs a snapshot that Spillway restores.
    for (OperatorState operator : snapshot.operators()) {
      requireNothingInFlight(operator);
    }
    try (Target target = new Target(path)) {
      Exporter exporter = new Exporter(snapshot, target, progress);
      for (OperatorState operator : snapshot.operators()) {
        for (Map.Entry<Integer, OperatorSubtaskState> subtask :
            Map.copyOf(operator.getSubtaskStates()).entrySet()) {
          if (!subtask.getValue().isFinished()) {
            operator.putState(subtask.getKey(), exporter.convert(operator, subtask.getValue()));
          }
        }
      }
      long bytes =
          target.finish(
              snapshot.metadata.withProperties(
                  CheckpointProperties.forSavepoint(false, SavepointFormatType.CANONICAL)));
      return "Wrote a canonical savepoint of " + Sizes.format(bytes) + " to " + path;
    }
  }

  private static void requireReadable(Snapshot snapshot, OperatorState operator)
      throws IOException {
    String subject = "Operator " + Snapshot.titleOf(operator);
    for (OperatorSubtaskState subtask : operator.getStates()) {
      for (KeyedStateHandle outer : subtask.getManagedKeyedState()) {
        List<KeyedStateHandle> handles = Changelogs.snapshotsIn(outer);
        if (handles.size() > 1 || !Changelogs.changesIn(outer).isEmpty()) {
          throw new Failure(
              Failure.UNABLE,
              subject
                  + " has changes in Flink's changelog, which only a running job can apply. Start"
                  + " the job from this checkpoint on Spillway, and take a savepoint.");
        }
        for (KeyedStateHandle handle : handles) {
          requireReadable(snapshot.open(operator, outer, handle), subject);
        }
      }
    }
  }

  private static void requireReadable(@Nullable KeyedState state, String subject) throws Failure {
    if (state == null) {
      throw new Failure(
          Failure.UNABLE,
          subject
              + " has its state in a format that this tool does not know. Run the job on its"
              + " backend, and take a savepoint with 'flink savepoint --type canonical'.");
    } else if (!state.unreadableStates().isEmpty()) {
      throw new Failure(
          Failure.UNABLE,
          subject
              + " has its state in hashmap's format, which cannot be read without the classes of "
              + state.unreadableStates()
              + ". Name the job's jar with --job-jar.");
    }
  }

  private static void requireNothingInFlight(OperatorState operator) throws Failure {
    if (operator.getStates().stream().anyMatch(Snapshot::hasRecordsInFlight)) {
      throw new Failure(
          Failure.UNABLE,
          "This unaligned checkpoint has records in flight at operator "
              + Snapshot.titleOf(operator)
              + ", which a savepoint cannot hold. Restore it on Spillway, take a savepoint with"
              + " 'flink savepoint --type native', and export that.");
    }
  }

  private OperatorSubtaskState convert(OperatorState operator, OperatorSubtaskState subtask)
      throws IOException {
    return OperatorSubtaskState.builder()
        .setManagedOperatorState(each(subtask.getManagedOperatorState(), this::copyOperatorState))
        .setRawOperatorState(each(subtask.getRawOperatorState(), this::copyOperatorState))
        .setManagedKeyedState(
            each(subtask.getManagedKeyedState(), handle -> toCanonical(operator, handle)))
        .setRawKeyedState(each(subtask.getRawKeyedState(), this::copyKeyGroups))
        .build();
  }

  private KeyedStateHandle toCanonical(OperatorState operator, KeyedStateHandle outer)
      throws IOException {
    KeyedStateHandle handle = Changelogs.snapshotsIn(outer).get(0);
    KeyedState state = requireNonNull(snapshot.open(operator, outer, handle));
    if (state.format() == KeyedState.Format.CANONICAL) {
      return copyKeyGroups(handle);
    }
    AtomicReference<KeyGroupRangeOffsets> offsets = new AtomicReference<>();
    StreamStateHandle file =
        target.add(
            out ->
                offsets.set(
                    CanonicalWriter.write(state, operator.getMaxParallelism(), out, progress)));
    return new KeyGroupsSavepointStateHandle(offsets.get(), file);
  }

  private KeyedStateHandle copyKeyGroups(KeyedStateHandle handle) throws IOException {
    KeyGroupsStateHandle groups = (KeyGroupsStateHandle) handle;
    StreamStateHandle file = copy(groups.getDelegateStateHandle());
    return handle instanceof KeyGroupsSavepointStateHandle
        ? new KeyGroupsSavepointStateHandle(groups.getGroupRangeOffsets(), file)
        : new KeyGroupsStateHandle(groups.getGroupRangeOffsets(), file);
  }

  private OperatorStateHandle copyOperatorState(OperatorStateHandle handle) throws IOException {
    return new OperatorStreamStateHandle(
        handle.getStateNameToPartitionOffsets(), copy(handle.getDelegateStateHandle()));
  }

  /** Small state lies in the metadata, and stays there. */
  private StreamStateHandle copy(StreamStateHandle handle) throws IOException {
    return handle instanceof ByteStreamStateHandle
        ? handle
        : target.add(
            out -> PlainFiles.copy(handle, out, new CloseableRegistry(), progress::advance));
  }

  /** File merging leaves handles of no bytes for operators without state. They are left out. */
  private static <T extends StateObject> StateObjectCollection<T> each(
      StateObjectCollection<T> handles, FunctionWithException<T, T, IOException> conversion)
      throws IOException {
    StateObjectCollection<T> converted = new StateObjectCollection<>();
    for (T handle : handles) {
      if (handle.getStateSize() > 0) {
        converted.add(conversion.apply(handle));
      }
    }
    return converted;
  }
}
