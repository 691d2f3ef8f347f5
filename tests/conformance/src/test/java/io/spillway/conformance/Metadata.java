package io.spillway.conformance;

import java.io.DataInputStream;
import java.io.InputStream;
import java.io.OutputStream;
import java.lang.reflect.Constructor;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import org.apache.flink.runtime.checkpoint.Checkpoints;
import org.apache.flink.runtime.checkpoint.OperatorState;
import org.apache.flink.runtime.checkpoint.OperatorSubtaskState;
import org.apache.flink.runtime.checkpoint.metadata.CheckpointMetadata;
import org.apache.flink.runtime.jobgraph.OperatorID;
import org.apache.flink.runtime.state.IncrementalKeyedStateHandle;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.StreamStateHandle;
import org.apache.flink.runtime.state.filesystem.RelativeFileStateHandle;

/** The metadata file of a snapshot of one operator. */
final class Metadata {
  private Metadata() {}

  /** Returns {@code directory}, which then is a snapshot with a subtask for each handle. */
  static Path write(Path directory, Shape shape, List<KeyedStateHandle> handles) throws Exception {
    Files.createDirectories(directory);
    for (KeyedStateHandle handle : handles) {
      if (handle instanceof IncrementalKeyedStateHandle) {
        bringAlong(((IncrementalKeyedStateHandle) handle).getMetaDataStateHandle(), directory);
      }
    }
    return writeSubtasks(
        directory,
        shape,
        handles.stream()
            .map(handle -> OperatorSubtaskState.builder().setManagedKeyedState(handle).build())
            .collect(Collectors.toList()));
  }

  static Path writeSubtasks(Path directory, Shape shape, List<OperatorSubtaskState> subtasks)
      throws Exception {
    // Flink 2 takes a name and a uid first.
    Object[] arguments = {"Tested", null, new OperatorID(), subtasks.size(), shape.maxParallelism};
    Constructor<?> constructor = OperatorState.class.getConstructors()[0];
    OperatorState operator =
        (OperatorState)
            constructor.newInstance(
                Arrays.copyOfRange(
                    arguments,
                    arguments.length - constructor.getParameterCount(),
                    arguments.length));
    for (int index = 0; index < subtasks.size(); index++) {
      operator.putState(index, subtasks.get(index));
    }
    try (OutputStream out = Files.newOutputStream(directory.resolve("_metadata"))) {
      Checkpoints.storeCheckpointMetadata(
          new CheckpointMetadata(7, List.of(operator), List.of()), out);
    }
    return directory;
  }

  /** Flink looks for a file with a relative path beside the metadata. */
  private static void bringAlong(StreamStateHandle file, Path directory) throws Exception {
    if (file instanceof RelativeFileStateHandle) {
      try (InputStream in = file.openInputStream()) {
        Files.copy(in, directory.resolve(((RelativeFileStateHandle) file).getRelativePath()));
      }
    }
  }

  static OperatorState read(Path directory) throws Exception {
    try (var in = new DataInputStream(Files.newInputStream(directory.resolve("_metadata")))) {
      return Checkpoints.loadCheckpointMetadata(
              in, Metadata.class.getClassLoader(), directory.toString())
          .getOperatorStates()
          .iterator()
          .next();
    }
  }

  static List<KeyedStateHandle> keyedStateIn(Path directory) throws Exception {
    return read(directory).getStates().stream()
        .flatMap(subtask -> subtask.getManagedKeyedState().stream())
        .collect(Collectors.toList());
  }
}
