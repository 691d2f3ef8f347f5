package io.spillway.checkpoint;

import static java.util.Objects.requireNonNull;

import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.flink.runtime.state.DirectoryStateHandle;
import org.apache.flink.runtime.state.IncrementalKeyedStateHandle.HandleAndLocalPath;
import org.apache.flink.runtime.state.IncrementalLocalKeyedStateHandle;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.filesystem.FileStateHandle;
import org.apache.flink.util.FileUtils;
import org.apache.flink.util.IOUtils;
import org.apache.flink.util.function.ThrowingConsumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One checkpoint's copy for local recovery. It is an aid: if it fails, the checkpoint goes on
 * without.
 */
final class LocalCopy {
  private static final Logger LOG = LoggerFactory.getLogger(LocalCopy.class);
  private static final String MANIFEST = "manifest";

  /** Null if there is to be no copy. */
  private @Nullable Path directory;

  private OutputStream file = OutputStream.nullOutputStream();

  /** Starts with the files of {@code base}, which never change and so can be linked. */
  LocalCopy(@Nullable Path directory, Chain base) {
    this.directory = directory;
    attempt(
        target -> {
          FileUtils.deleteDirectory(target.toFile());
          Files.createDirectories(target);
          for (Link link : base.links) {
            linkOrCopy(
                requireNonNull(base.localDirectory).resolve(link.file.name()),
                target.resolve(link.file.name()));
          }
        });
  }

  /**
   * A stream that writes to {@code remote} and to a local file. Closing it closes only the file.
   */
  OutputStream alsoTo(String name, OutputStream remote) {
    attempt(target -> file = new BufferedOutputStream(Files.newOutputStream(target.resolve(name))));
    return new OutputStream() {
      @Override
      public void write(int oneByte) throws IOException {
        write(new byte[] {(byte) oneByte}, 0, 1);
      }

      @Override
      public void write(byte[] bytes, int offset, int length) throws IOException {
        remote.write(bytes, offset, length);
        attempt(target -> file.write(bytes, offset, length));
      }

      @Override
      public void close() {
        attempt(target -> file.close());
      }
    };
  }

  /**
   * Null if there is no copy. {@code shared} are the remote files, for building on after a restore.
   */
  @Nullable KeyedStateHandle finish(
      Upload.Plan plan, KeyGroupRange range, byte[] manifest, List<HandleAndLocalPath> shared) {
    attempt(target -> Files.write(target.resolve(MANIFEST), manifest));
    return directory == null
        ? null
        : new IncrementalLocalKeyedStateHandle(
            plan.backendId,
            plan.checkpointId,
            DirectoryStateHandle.forPathWithSize(directory),
            range,
            new FileStateHandle(
                org.apache.flink.core.fs.Path.fromLocalFile(directory.resolve(MANIFEST).toFile()),
                manifest.length),
            shared);
  }

  void discard() {
    IOUtils.closeQuietly(file);
    if (directory != null) {
      FileUtils.deleteDirectoryQuietly(directory.toFile());
      directory = null;
    }
  }

  private void attempt(ThrowingConsumer<Path, IOException> step) {
    try {
      if (directory != null) {
        step.accept(directory);
      }
    } catch (IOException e) {
      LOG.warn(
          "Spillway could not copy a checkpoint to {}. Recovery from it will read the remote files,"
              + " and the next checkpoint will be a full one.",
          directory,
          e);
      discard();
    }
  }

  /** Flink spreads checkpoints over its directories, which may be on different disks. */
  private static void linkOrCopy(Path from, Path to) throws IOException {
    try {
      Files.createLink(to, from);
    } catch (IOException | UnsupportedOperationException e) {
      Files.copy(from, to);
    }
  }
}
