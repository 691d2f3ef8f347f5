package io.spillway.foreign;

import io.spillway.format.FormatException;
import io.spillway.format.Handles;
import io.spillway.format.PlainFiles;
import io.spillway.format.Workers;
import java.io.IOException;
import java.io.OutputStream;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.CompletionService;
import java.util.concurrent.ExecutorCompletionService;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.flink.core.fs.CloseableRegistry;
import org.apache.flink.runtime.state.StreamStateHandle;
import org.apache.flink.runtime.state.filesystem.FileStateHandle;
import org.apache.flink.util.concurrent.ExecutorThreadFactory;
import org.jspecify.annotations.Nullable;

/** Brings a database's files into one directory, a few at a time. */
final class Download {
  /** As many as RocksDB's own restore has, so the same limits on connections suit both. */
  private static final int THREADS = 4;

  private static final long REPORT_MS = 100;

  private final AtomicLong bytes = new AtomicLong();
  private final CloseableRegistry streams;

  private Download(CloseableRegistry streams) {
    this.streams = streams;
  }

  /** No thread writes to the directory once this has returned or thrown. */
  static void run(
      Map<String, StreamStateHandle> files,
      Path directory,
      CloseableRegistry cancellation,
      RocksDbSnapshot.Listener listener)
      throws IOException {
    ExecutorService threads =
        Executors.newFixedThreadPool(THREADS, new ExecutorThreadFactory("spillway-download"));
    CloseableRegistry streams = new CloseableRegistry();
    try (streams) {
      cancellation.registerCloseable(streams);
      Download download = new Download(streams);
      CompletionService<Path> fetched = new ExecutorCompletionService<>(threads);
      for (Map.Entry<String, StreamStateHandle> file : files.entrySet()) {
        var unused =
            fetched.submit(() -> download.fetch(file.getValue(), directory.resolve(file.getKey())));
      }
      for (int left = files.size(); left > 0; ) {
        Future<Path> done = fetched.poll(REPORT_MS, TimeUnit.MILLISECONDS);
        if (done != null) {
          Workers.await(done);
          left--;
        }
        listener.downloaded(download.bytes.get());
      }
    } catch (InterruptedException e) {
      throw Workers.interrupted();
    } finally {
      cancellation.unregisterCloseable(streams);
      Workers.stop(threads);
    }
  }

  /** Null unless it is a whole file of a file system that this machine has mounted. */
  static @Nullable Path localPathOf(StreamStateHandle file) {
    if (!(file instanceof FileStateHandle)) {
      return null;
    }
    URI uri = ((FileStateHandle) file).getFilePath().toUri();
    return "file".equals(uri.getScheme()) ? Path.of(uri.getPath()) : null;
  }

  private Path fetch(StreamStateHandle file, Path target) throws IOException {
    Path local = localPathOf(file);
    if (local == null) {
      copy(file, target);
      return target;
    }
    long length;
    try {
      length = Files.size(local);
    } catch (IOException e) {
      throw FormatException.unreadable(Handles.nameOf(file), e);
    }
    if (length < file.getStateSize()) {
      throw FormatException.cutShort(Handles.nameOf(file), file.getStateSize());
    } else if (length > file.getStateSize()) {
      // ForSt may go on writing to a file of which its checkpoint has only the start.
      copy(file, target);
      return target;
    }
    return Files.createSymbolicLink(target, local);
  }

  private void copy(StreamStateHandle file, Path target) throws IOException {
    try (OutputStream out = Files.newOutputStream(target)) {
      PlainFiles.copy(file, out, streams, bytes::addAndGet);
    } catch (FormatException e) {
      throw e;
    } catch (IOException e) {
      throw new IOException(
          "A copy of the snapshot's files could not be written to " + target.getParent() + ": " + e,
          e);
    }
  }
}
