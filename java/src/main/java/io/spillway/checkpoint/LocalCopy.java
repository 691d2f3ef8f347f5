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
  private volatile @Nullable Path directory;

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
   * Each thread may have one.
   */
  OutputStream alsoTo(String name, OutputStream remote) {
    return new OutputStream() {
      private OutputStream file = OutputStream.nullOutputStream();

      {
        attempt(
            target -> file = new BufferedOutputStream(Files.newOutputStream(target.resolve(name))));
      }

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
        IOUtils.closeQuietly(file);
      }
    };
  }

  /**
   * Null if there is no copy. {@code shared} are the remote files, for building on after a restore.
   */
  @Nullable KeyedStateHandle finish(
      Upload.Target checkpoint,
      KeyGroupRange range,
      byte[] manifest,
      List<HandleAndLocalPath> shared) {
    attempt(target -> Files.write(target.resolve(MANIFEST), manifest));
    Path copied = directory;
    return copied == null
        ? null
        : new IncrementalLocalKeyedStateHandle(
            checkpoint.backendId,
            checkpoint.checkpointId,
            DirectoryStateHandle.forPathWithSize(copied),
            range,
            new FileStateHandle(
                org.apache.flink.core.fs.Path.fromLocalFile(copied.resolve(MANIFEST).toFile()),
                manifest.length),
            shared);
  }

  synchronized void discard() {
    Path copied = directory;
    directory = null;
    if (copied != null) {
      FileUtils.deleteDirectoryQuietly(copied.toFile());
    }
  }

  private void attempt(ThrowingConsumer<Path, IOException> step) {
    Path target = directory;
    try {
      if (target != null) {
        step.accept(target);
      }
    } catch (IOException e) {
      LOG.warn(
          "Spillway could not copy a checkpoint to {}. Recovery from it will read the remote files,"
              + " and the next checkpoint will be a full one.",
          target,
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
