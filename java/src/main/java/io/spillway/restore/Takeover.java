package io.spillway.restore;

import io.spillway.foreign.RocksDbSnapshot;
import io.spillway.format.FormatException;
import io.spillway.size.Sizes;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.util.concurrent.TimeUnit;
import org.apache.flink.core.fs.CloseableRegistry;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.util.StateMigrationException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Restores one subtask's checkpoint or native savepoint of RocksDB or ForSt. */
final class Takeover implements RocksDbSnapshot.Listener {
  private static final Logger LOG = LoggerFactory.getLogger(Takeover.class);
  private static final long LOG_INTERVAL_NANOS = TimeUnit.SECONDS.toNanos(10);

  /** Reading a record from RocksDB takes about three times as long as storing it. */
  private static final int READERS = Math.min(3, Runtime.getRuntime().availableProcessors());

  private final Destination<?> destination;
  private final RocksDbSnapshot snapshot;
  private final Destination.Header header;
  private final KeyGroupRange range;
  private final long downloadBytes;
  private long loggedAtNanos;

  /** Refuses all that can be refused from the header, and notes the space that the rest needs. */
  Takeover(Destination<?> destination, RocksDbSnapshot snapshot)
      throws IOException, StateMigrationException {
    this.destination = destination;
    this.snapshot = snapshot;
    KeyGroupRange written = snapshot.handle.getKeyGroupRange();
    range = written.getIntersection(destination.range);
    try {
      header = destination.readHeader(new ByteArrayInputStream(snapshot.header), written);
    } catch (IOException | RuntimeException e) {
      throw FormatException.unreadable(snapshot.name(), e);
    }
    RocksDbSnapshot.requireLibrary(destination.temporaryDirectory);
    destination.origin.noteRocksDb();
    downloadBytes = snapshot.downloadBytes();
    destination.space.expect(
        snapshot.storedBytes() / written.getNumberOfKeyGroups() * range.getNumberOfKeyGroups());
    destination.space.requireDownload(downloadBytes);
  }

  void run(CloseableRegistry streams) throws IOException {
    long startNanos = System.nanoTime();
    loggedAtNanos = startNanos;
    log(
        "begins, with "
            + Sizes.format(snapshot.storedBytes())
            + " of files, of which "
            + Sizes.format(downloadBytes)
            + " must be downloaded");
    Loader loader = new Loader(destination, header, null, snapshot.v2Names);
    snapshot.read(
        range,
        destination.totalGroups,
        loader.schemas,
        loader,
        READERS,
        destination.space.downloadDirectory(),
        streams,
        this);
    loader.flush();
    log("has ended after " + TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - startNanos) + " ms");
  }

  @Override
  public void downloaded(long bytes) {
    if (isLineDue()) {
      log("has downloaded " + Sizes.format(bytes) + " of " + Sizes.format(downloadBytes));
    }
  }

  @Override
  public void read(int keyGroups, int ofKeyGroups) {
    if (isLineDue()) {
      log("has read " + keyGroups + " of " + ofKeyGroups + " key groups");
    }
  }

  private boolean isLineDue() {
    long nowNanos = System.nanoTime();
    boolean isDue = nowNanos - loggedAtNanos >= LOG_INTERVAL_NANOS;
    loggedAtNanos = isDue ? nowNanos : loggedAtNanos;
    return isDue;
  }

  private void log(String standing) {
    LOG.info(
        "The takeover of key groups {} to {} from RocksDB or ForSt for {} {}.",
        range.getStartKeyGroup(),
        range.getEndKeyGroup(),
        destination.space.task,
        standing);
  }
}
