package io.spillway.conformance;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import org.apache.flink.runtime.state.IncrementalKeyedStateHandle.HandleAndLocalPath;
import org.apache.flink.runtime.state.IncrementalRemoteKeyedStateHandle;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.StreamStateHandle;
import org.apache.flink.runtime.state.filesystem.FileStateHandle;

/** A checkpoint in Spillway's format whose files are all in one directory. */
final class StoredCheckpoint {
  static final String MANIFEST = "manifest";

  private StoredCheckpoint() {}

  static KeyedStateHandle in(Path directory, KeyGroupRange range) throws IOException {
    List<HandleAndLocalPath> dataFiles = new ArrayList<>();
    try (Stream<Path> files = Files.list(directory)) {
      files
          .filter(file -> !file.endsWith(MANIFEST))
          .forEach(
              file ->
                  dataFiles.add(
                      HandleAndLocalPath.of(handleOf(file), file.getFileName().toString())));
    }
    return new IncrementalRemoteKeyedStateHandle(
        UUID.randomUUID(),
        range,
        1,
        dataFiles,
        List.of(),
        handleOf(directory.resolve(MANIFEST)),
        0);
  }

  private static StreamStateHandle handleOf(Path file) {
    return new FileStateHandle(
        new org.apache.flink.core.fs.Path(file.toUri()), file.toFile().length());
  }
}
