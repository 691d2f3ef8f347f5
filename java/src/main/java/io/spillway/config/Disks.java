package io.spillway.config;

import java.io.IOException;
import java.nio.file.FileStore;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The file systems under the directories for spill files. Each counts once. */
@Internal
public final class Disks {
  /** Stands for a disk of unknown size, and can still be added to. */
  public static final long PLENTY_BYTES = 1L << 56;

  private static final Logger LOG = LoggerFactory.getLogger(Disks.class);

  /** These may hold more than they say is free. */
  private static final Set<String> COMPRESSING_FILE_SYSTEMS = Set.of("bcachefs", "btrfs", "zfs");

  public final List<Path> dirs;
  private @Nullable Set<FileStore> disks;

  public Disks(List<Path> dirs) {
    this.dirs = dirs;
  }

  /** What the process can count on writing. */
  public long usableBytes() {
    return sum(FileStore::getUsableSpace);
  }

  /** What it could write at the very most. */
  public long mostBytes() {
    return sum(
        disk ->
            COMPRESSING_FILE_SYSTEMS.contains(disk.type())
                ? PLENTY_BYTES
                : disk.getUnallocatedSpace());
  }

  /** A sum that stops at {@link #PLENTY_BYTES}. */
  public static long plus(long sum, long bytes) {
    return Math.min(sum + Math.min(bytes, PLENTY_BYTES), PLENTY_BYTES);
  }

  private long sum(Measure measure) {
    try {
      long bytes = 0;
      for (FileStore disk : disks()) {
        // A tmpfs without a limit and some network file systems report no size.
        bytes = plus(bytes, disk.getTotalSpace() > 0 ? measure.of(disk) : PLENTY_BYTES);
      }
      return bytes;
    } catch (IOException e) {
      LOG.debug("The free space in {} is not known.", dirs, e);
      return PLENTY_BYTES;
    }
  }

  private Set<FileStore> disks() throws IOException {
    if (disks == null) {
      Set<FileStore> found = new HashSet<>();
      for (Path dir : dirs) {
        found.add(Files.getFileStore(dir));
      }
      disks = found;
    }
    return disks;
  }

  private interface Measure {
    long of(FileStore disk) throws IOException;
  }
}
