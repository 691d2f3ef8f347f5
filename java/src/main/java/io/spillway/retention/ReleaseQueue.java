package io.spillway.retention;

import io.spillway.hot.HeapLedger;
import java.lang.ref.ReferenceQueue;
import java.util.ArrayDeque;
import org.apache.flink.annotation.Internal;

/**
 * Keeps a backend's latest {@link Release}s alive for a while. A job may change an object and then
 * drop it, which a weak reference alone would never show.
 */
@Internal
public final class ReleaseQueue {
  private static final long MAX_BYTES = 2 << 20;

  final ReferenceQueue<Object> collected = new ReferenceQueue<>();

  private final ArrayDeque<Release> latest = new ArrayDeque<>();
  private final HeapLedger ledger;
  private long bytes;

  public ReleaseQueue(HeapLedger ledger) {
    this.ledger = ledger;
  }

  /**
   * A release outlives a collection, and keeps its objects until a marking if it is promoted. That
   * must not be taken for a burst of live data.
   */
  void noteTracking(long trackingBytes) {
    ledger.drop(trackingBytes);
  }

  void add(Release release) {
    latest.addLast(release);
    bytes += release.bytes;
  }

  /** Looks at the oldest ones for the last time while they are sure to be alive. */
  public void trim() {
    while (bytes > MAX_BYTES) {
      Release oldest = latest.removeFirst();
      bytes -= oldest.bytes;
      oldest.owner.saveChanges(oldest);
      oldest.value = null;
    }
  }

  public void forgetCollected() {
    for (Object gone = collected.poll(); gone != null; gone = collected.poll()) {
      Release release = ((Release.Tracked) gone).release;
      release.owner.noteCollected(release);
    }
  }

  public void clear() {
    latest.clear();
    bytes = 0;
  }
}
