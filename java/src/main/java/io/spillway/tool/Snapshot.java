package io.spillway.tool;

import static org.apache.flink.runtime.state.filesystem.AbstractFsCheckpointStorageAccess.METADATA_FILE_NAME;

import io.spillway.format.FormatException;
import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.PrintStream;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.apache.flink.core.fs.FileStatus;
import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.core.fs.Path;
import org.apache.flink.runtime.checkpoint.Checkpoints;
import org.apache.flink.runtime.checkpoint.OperatorState;
import org.apache.flink.runtime.checkpoint.OperatorSubtaskState;
import org.apache.flink.runtime.checkpoint.metadata.CheckpointMetadata;
import org.apache.flink.runtime.state.CompletedCheckpointStorageLocation;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.KeyGroupRangeAssignment;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.filesystem.AbstractFsCheckpointStorageAccess;
import org.jspecify.annotations.Nullable;

/** A checkpoint or savepoint, as its metadata file describes it. */
final class Snapshot {
  final String path;
  final Path directory;
  final CheckpointMetadata metadata;

  /** Flink's, and perhaps the job's. */
  final ClassLoader classes;

  private Snapshot(String path, Path directory, CheckpointMetadata metadata, ClassLoader classes) {
    this.path = path;
    this.directory = directory;
    this.metadata = metadata;
    this.classes = classes;
  }

  /** For a job's directory, it takes the newest complete checkpoint, and says so. */
  static Snapshot load(String given, ClassLoader classes, PrintStream err) throws IOException {
    Path newest = newestCheckpointIn(FileSystems.resolve(given));
    String path = newest == null ? given : given.replaceFirst("/*$", "/") + newest.getName();
    if (newest != null) {
      err.println("The newest checkpoint is " + path);
    }
    String pointer;
    CompletedCheckpointStorageLocation location;
    try {
      pointer = metadataOf(FileSystems.resolve(path)).toString();
      location = AbstractFsCheckpointStorageAccess.resolveCheckpointPointer(pointer);
    } catch (FileNotFoundException e) {
      throw new Failure(
          Failure.MISUSED,
          "There is no snapshot at "
              + path
              + ". Name a job's checkpoint directory, which its id names, or a directory that has a"
              + " _metadata file.");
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
      Path named = new Path(pointer);
      return new Snapshot(
          path,
          named.getName().equals(METADATA_FILE_NAME) ? named.getParent() : named,
          metadata,
          classes);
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

  /** The number in the name of a checkpoint's directory, or -1 for any other. */
  static long numberOf(Path directory) {
    return directory.getName().matches("chk-\\d{1,18}")
        ? Long.parseLong(directory.getName().substring("chk-".length()))
        : -1;
  }

  /** Some S3 servers pass a directory off as an empty file, so Flink must not be left to tell. */
  private static Path metadataOf(Path snapshot) throws IOException {
    Path inside = new Path(snapshot, METADATA_FILE_NAME);
    return inside.getFileSystem().exists(inside) ? inside : snapshot;
  }

  /** Null unless it is a job's directory. A checkpoint without metadata has not been completed. */
  static @Nullable Path newestCheckpointIn(Path directory) throws FormatException {
    try {
      FileSystem files = directory.getFileSystem();
      if (files.exists(new Path(directory, METADATA_FILE_NAME))) {
        return null;
      }
      Path newest = null;
      for (FileStatus child : FileSystems.list(directory)) {
        Path each = child.getPath();
        if (numberOf(each) > (newest == null ? -1 : numberOf(newest))
            && files.exists(new Path(each, METADATA_FILE_NAME))) {
          newest = each;
        }
      }
      return newest;
    } catch (IOException e) {
      throw FormatException.unreadable(directory.toString(), e);
    }
  }

  /**
   * See {@link KeyedState#of}. {@code handle} is {@code outer}, or under the changelog a part of
   * it.
   */
  @Nullable KeyedState open(OperatorState operator, KeyedStateHandle outer, KeyedStateHandle handle)
      throws IOException {
    return KeyedState.of(handle, outer.getKeyGroupRange(), operator.getMaxParallelism(), classes);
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
