package io.spillway.tool;

import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.apache.flink.core.fs.FSDataOutputStream;
import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.core.fs.Path;
import org.apache.flink.runtime.checkpoint.Checkpoints;
import org.apache.flink.runtime.checkpoint.metadata.CheckpointMetadata;
import org.apache.flink.runtime.state.StreamStateHandle;
import org.apache.flink.runtime.state.filesystem.AbstractFsCheckpointStorageAccess;
import org.apache.flink.runtime.state.filesystem.RelativeFileStateHandle;
import org.apache.flink.util.function.ThrowingConsumer;

/**
 * The directory of a savepoint that is being written. Its metadata comes last, so nobody can
 * restore a part of it, and closing it before that deletes its files.
 */
final class Target implements Closeable {
  private final Path directory;
  private final FileSystem files;
  private final List<Path> unfinished = new ArrayList<>();
  private long writtenBytes;

  Target(String path) throws IOException {
    directory = FileSystems.resolve(path);
    files = directory.getFileSystem();
    if (FileSystems.list(directory).length > 0
        || (files.exists(directory) && !files.getFileStatus(directory).isDir())) {
      throw new Failure(
          Failure.MISUSED, "The target " + path + " exists. Name a new or empty directory.");
    }
  }

  /** The handle's path is relative, so that the savepoint can be moved. */
  StreamStateHandle add(ThrowingConsumer<FSDataOutputStream, IOException> content)
      throws IOException {
    return write(UUID.randomUUID().toString(), content);
  }

  /** Returns the size of the savepoint. */
  long finish(CheckpointMetadata metadata) throws IOException {
    write(
        AbstractFsCheckpointStorageAccess.METADATA_FILE_NAME,
        out -> Checkpoints.storeCheckpointMetadata(metadata, out));
    unfinished.clear();
    return writtenBytes;
  }

  @Override
  public void close() throws IOException {
    for (int i = unfinished.size() - 1; i >= 0; i--) {
      files.delete(unfinished.get(i), false);
    }
  }

  private StreamStateHandle write(
      String name, ThrowingConsumer<FSDataOutputStream, IOException> content) throws IOException {
    Path path = new Path(directory, name);
    try (FSDataOutputStream out = files.create(path, FileSystem.WriteMode.NO_OVERWRITE)) {
      unfinished.add(path);
      content.accept(out);
      // The others make a file durable as it is closed, and not all of them can do so before.
      if (!files.isDistributedFS()) {
        out.sync();
      }
      writtenBytes += out.getPos();
      return new RelativeFileStateHandle(path, name, out.getPos());
    }
  }
}
