package io.spillway.tool;

import io.spillway.format.FormatException;
import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.apache.flink.runtime.checkpoint.Checkpoints;
import org.apache.flink.runtime.checkpoint.OperatorState;
import org.apache.flink.runtime.checkpoint.OperatorSubtaskState;
import org.apache.flink.runtime.checkpoint.metadata.CheckpointMetadata;
import org.apache.flink.runtime.state.CompletedCheckpointStorageLocation;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.KeyGroupRangeAssignment;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.filesystem.AbstractFsCheckpointStorageAccess;

/** A checkpoint or savepoint, as its metadata file describes it. */
final class Snapshot {
  final String path;
  final CheckpointMetadata metadata;

  private Snapshot(String path, CheckpointMetadata metadata) {
    this.path = path;
    this.metadata = metadata;
  }

  static Snapshot load(String path) throws IOException {
    String pointer = FileSystems.resolve(path).toString();
    CompletedCheckpointStorageLocation location;
    try {
      location = AbstractFsCheckpointStorageAccess.resolveCheckpointPointer(pointer);
    } catch (FileNotFoundException e) {
      throw new Failure(
          Failure.MISUSED,
          "There is no snapshot at "
              + path
              + ". Name a directory that has a _metadata file, such as <job id>/chk-7.");
    } catch (IOException e) {
      throw FormatException.unreadable(path, e);
    }
    try (DataInputStream in =
        new DataInputStream(
            new BufferedInputStream(location.getMetadataHandle().openInputStream()))) {
      CheckpointMetadata metadata =
          Checkpoints.loadCheckpointMetadata(in, Snapshot.class.getClassLoader(), pointer);
      for (OperatorState operator : metadata.getOperatorStates()) {
        requireOwnKeyGroups(operator);
      }
      return new Snapshot(path, metadata);
    } catch (IOException | RuntimeException | OutOfMemoryError e) {
      // Flink allocates whatever a damaged length asks for.
      throw new Failure(
          Failure.DAMAGED,
          String.format(
              "The metadata of %s could not be read (%s). If a later Flink wrote it, set FLINK_HOME"
                  + " to that one. Otherwise it is damaged: use an earlier snapshot.",
              path, e));
    }
  }

  /** The metadata has no checksum, and a wrong range in it would leave state unread. */
  private static void requireOwnKeyGroups(OperatorState operator) throws IOException {
    for (Map.Entry<Integer, OperatorSubtaskState> subtask :
        operator.getSubtaskStates().entrySet()) {
      for (KeyedStateHandle handle : subtask.getValue().getManagedKeyedState()) {
        KeyGroupRange own =
            KeyGroupRangeAssignment.computeKeyGroupRangeForOperatorIndex(
                operator.getMaxParallelism(), operator.getParallelism(), subtask.getKey());
        if (!handle.getKeyGroupRange().equals(own)) {
          throw new IOException("a subtask with " + own + " has " + handle.getKeyGroupRange());
        }
      }
    }
  }

  /** The largest comes first. */
  List<OperatorState> operators() {
    return metadata.getOperatorStates().stream()
        .sorted(Comparator.comparingLong(OperatorState::getStateSize).reversed())
        .collect(Collectors.toList());
  }

  long storedBytes() {
    return metadata.getOperatorStates().stream().mapToLong(OperatorState::getStateSize).sum();
  }

  /** Only an unaligned checkpoint can have any. */
  static boolean hasRecordsInFlight(OperatorSubtaskState subtask) {
    return subtask.getInputChannelState().hasState()
        || subtask.getResultSubpartitionState().hasState();
  }

  /** Before Flink 2, snapshots have no names. */
  static Optional<String> nameOf(OperatorState operator) {
    try {
      return operator.getOperatorName();
    } catch (NoSuchMethodError e) {
      return Optional.empty();
    }
  }

  /** What messages call an operator. */
  static String titleOf(OperatorState operator) {
    return nameOf(operator).map(name -> "'" + name + "' ").orElse("") + operator.getOperatorID();
  }
}
