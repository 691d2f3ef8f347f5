package io.spillway.foreign;

import java.io.Closeable;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A private directory that goes with all its files. One that a killed process has left goes when
 * the next is made beside it: its owner holds a lock in it for as long as it lives.
 */
final class ScratchDirectory implements Closeable {
  private static final Logger LOG = LoggerFactory.getLogger(ScratchDirectory.class);
  private static final String PREFIX = "spillway-takeover-";
  private static final String LOCK = "owner.lock";

  /**
   * The same in all class loaders of a JVM. A process must not try its own locks, since closing any
   * descriptor of a file releases them.
   */
  private static final String OWN_PREFIX =
      PREFIX
          + ProcessHandle.current().pid()
          + "-"
          + ManagementFactory.getRuntimeMXBean().getStartTime()
          + "-";

  final Path path;

  private final FileChannel lock;

  ScratchDirectory(Path parent) throws IOException {
    if (!Files.isDirectory(parent)) {
      Files.createDirectories(parent);
    }
    removeOrphans(parent);
    path = Files.createTempDirectory(parent, OWN_PREFIX);
    // It gets its name only once it is locked.
    Path unnamed = path.resolve(LOCK + ".new");
    lock = FileChannel.open(unnamed, StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE);
    try {
      lock.lock();
      Files.move(unnamed, path.resolve(LOCK));
    } catch (IOException e) {
      LOG.debug("{} will stay if this process is killed, since it cannot be locked.", path, e);
    }
  }

  @Override
  public void close() throws IOException {
    try (lock) {
      delete(path);
    }
  }

  private static void removeOrphans(Path parent) throws IOException {
    try (DirectoryStream<Path> others = Files.newDirectoryStream(parent, PREFIX + "*")) {
      for (Path other : others) {
        if (!other.getFileName().toString().startsWith(OWN_PREFIX)) {
          removeIfOrphaned(other);
        }
      }
    }
  }

  private static void removeIfOrphaned(Path directory) {
    try (FileChannel owner = FileChannel.open(directory.resolve(LOCK), StandardOpenOption.WRITE)) {
      if (owner.tryLock() != null) {
        delete(directory);
      }
    } catch (IOException | OverlappingFileLockException e) {
      LOG.debug("{} is left alone.", directory, e);
    }
  }

  /** It removes links, and never what they lead to. */
  private static void delete(Path directory) throws IOException {
    try (DirectoryStream<Path> files = Files.newDirectoryStream(directory)) {
      for (Path file : files) {
        Files.deleteIfExists(file);
      }
    }
    Files.deleteIfExists(directory);
  }
}
