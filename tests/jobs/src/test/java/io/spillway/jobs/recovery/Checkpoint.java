package io.spillway.jobs.recovery;

import static org.assertj.core.api.Assertions.assertThat;

import io.spillway.format.DataFile;
import io.spillway.format.Manifest;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import org.apache.flink.runtime.checkpoint.Checkpoints;
import org.apache.flink.runtime.checkpoint.CompletedCheckpointStats;
import org.apache.flink.runtime.state.IncrementalRemoteKeyedStateHandle;
import org.apache.flink.runtime.state.StreamStateHandle;

/** A completed checkpoint of Spillway, as Flink's statistics and its metadata file describe it. */
final class Checkpoint {
  final Path directory;
  final CompletedCheckpointStats stats;

  /** One for each subtask of the ledger. */
  final List<IncrementalRemoteKeyedStateHandle> handles;

  Checkpoint(CompletedCheckpointStats stats) throws IOException {
    this.stats = stats;
    directory = Path.of(URI.create(stats.getExternalPath()));
    try (var in = new DataInputStream(Files.newInputStream(directory.resolve("_metadata")))) {
      handles =
          Checkpoints.loadCheckpointMetadata(
                  in, getClass().getClassLoader(), stats.getExternalPath())
              .getOperatorStates()
              .stream()
              .flatMap(operator -> operator.getStates().stream())
              .flatMap(subtask -> subtask.getManagedKeyedState().stream())
              .map(IncrementalRemoteKeyedStateHandle.class::cast)
              .collect(Collectors.toList());
    }
    assertThat(handles).isNotEmpty();
  }

  List<StreamStateHandle> sharedFiles() {
    return handles.stream()
        .flatMap(handle -> handle.getSharedState().stream())
        .map(file -> file.getHandle())
        .collect(Collectors.toList());
  }

  Checkpoint assertFull() {
    assertThat(stats.getCheckpointedSize()).as("bytes written").isEqualTo(stats.getStateSize());
    return this;
  }

  Checkpoint assertIncremental() {
    assertThat(stats.getCheckpointedSize())
        .as("bytes written, of %d", stats.getStateSize())
        .isBetween(1L, stats.getStateSize() / 4);
    return this;
  }

  /** Each subtask shares the files of so many checkpoints, its own included. */
  Checkpoint assertChainOf(int checkpoints) throws IOException {
    for (IncrementalRemoteKeyedStateHandle handle : handles) {
      try (InputStream in = handle.getMetaDataStateHandle().openInputStream()) {
        List<DataFile> files = Manifest.read(in, "manifest").files;
        assertThat(handle.getSharedState()).hasSameSizeAs(files);
        assertThat(files).filteredOn(file -> file.isLast).hasSize(checkpoints);
      }
    }
    return this;
  }
}
