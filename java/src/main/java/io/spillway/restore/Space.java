package io.spillway.restore;

import static io.spillway.config.Disks.plus;

import io.spillway.bridge.StoreException;
import io.spillway.config.Disks;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import org.apache.flink.annotation.Internal;
import org.apache.flink.util.FlinkRuntimeException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Compares what a restore will put into the store with the room that there is, before the data is
 * read. It refuses only what cannot fit however things turn out, and warns of what may not.
 */
@Internal
public final class Space {
  private static final Logger LOG = LoggerFactory.getLogger(Space.class);

  /** A store may pass its memory by the few extents that it always keeps there. */
  private static final long OVERDRAFT_BYTES = 8 << 20;

  /** Allows for the store's headers, and for garbage that has not been cleaned yet. */
  private static final int HEADROOM = 2;

  private static final String CURE =
      "Add disk space or directories (state.backend.spillable.dirs), raise"
          + " state.backend.spillable.disk-quota, or restore onto more TaskManagers.";

  final String task;

  /** If so, plain records may shrink by any amount as they are stored. */
  final boolean compresses;

  private final long memoryBytes;
  private final Disks disks;
  private final long quotaBytes;
  private long usableBytes = -1;
  private long mostDiskBytes;
  private long expectedBytes;
  private long leastBytes;
  private long heapBytes;
  private long downloadBytes;
  private boolean warned;

  /** {@code task} says in the warning whose restore it is. */
  public Space(String task, long memoryBytes, Disks disks, long quotaBytes, boolean compresses) {
    this.compresses = compresses;
    this.task = task;
    this.memoryBytes = memoryBytes;
    this.disks = disks;
    this.quotaBytes = quotaBytes;
  }

  /** Adds a snapshot's likely size. */
  void expect(long bytes) {
    expectedBytes = plus(expectedBytes, bytes);
  }

  /**
   * Notes that the next snapshot certainly brings this much.
   *
   * @param hasTimers whether some of it may be timers, which alone can stay on the heap meanwhile
   */
  void require(long bytes, boolean hasTimers) {
    leastBytes = plus(leastBytes, bytes);
    heapBytes = hasTimers ? Runtime.getRuntime().maxMemory() : heapBytes;
  }

  /** Notes that a snapshot's files must lie in the {@link #downloadDirectory} while it is read. */
  void requireDownload(long bytes) {
    downloadBytes = Math.max(downloadBytes, bytes);
  }

  /** The directory with the most room. */
  Path downloadDirectory() {
    return Collections.max(
        disks.dirs, Comparator.comparingLong(dir -> new Disks(List.of(dir)).usableBytes()));
  }

  /** Whether what is expected would fit with ease. */
  private boolean hasRoom() {
    long neededBytes = HEADROOM * expectedBytes;
    long diskBytes = Math.max(0, neededBytes - memoryBytes) + downloadBytes;
    if (diskBytes > 0) {
      measureDisks();
    }
    return diskBytes == 0 || diskBytes <= Math.min(usableBytes, quotaBytes);
  }

  /** Fails if the restore cannot fit, and warns once if it may not. */
  void judge() {
    if (downloadBytes > 0
        && downloadBytes
            > Math.min(new Disks(List.of(downloadDirectory())).mostBytes(), quotaBytes)) {
      throw new FlinkRuntimeException(
          "The snapshot's files cannot fit in one directory. " + standing());
    }
    if (leastBytes > memoryBytes) {
      measureDisks();
      if (leastBytes
          > memoryBytes + OVERDRAFT_BYTES + heapBytes + Math.min(mostDiskBytes, quotaBytes)) {
        throw new FlinkRuntimeException(
            "The state cannot fit: it takes at least " + mebibytes(leastBytes) + ". " + standing());
      }
    }
    if (!warned && !hasRoom()) {
      warned = true;
      LOG.warn("The state that is being restored for {} may not fit. {}", task, standing());
    }
  }

  /** Adds the restore's needs to a failure of the store. */
  IOException explain(StoreException failure) {
    return new IOException(failure.getMessage() + " " + standing(), failure);
  }

  private String standing() {
    measureDisks();
    long bytes = Math.max(expectedBytes, leastBytes);
    return String.format(
        "This subtask's snapshot has about %s of records, so plan for %s%s. It shares %s"
            + " of managed memory, %s that were free in %s, and %s with other tasks. %s",
        mebibytes(bytes),
        mebibytes(HEADROOM * bytes),
        downloadBytes == 0
            ? ""
            : ", or more if RocksDB has compressed them, and for "
                + mebibytes(downloadBytes)
                + " of its files while they are read",
        mebibytes(memoryBytes),
        usableBytes >= Disks.PLENTY_BYTES ? "an unknown amount" : mebibytes(usableBytes),
        disks.dirs,
        quotaBytes == Long.MAX_VALUE ? "no quota" : "a quota of " + mebibytes(quotaBytes),
        CURE);
  }

  /** Looks only once, since the restore itself then fills the disks. */
  private void measureDisks() {
    if (usableBytes < 0) {
      usableBytes = disks.usableBytes();
      mostDiskBytes = disks.mostBytes();
    }
  }

  private static String mebibytes(long bytes) {
    return Math.round(bytes / (double) (1 << 20)) + " MiB";
  }
}
