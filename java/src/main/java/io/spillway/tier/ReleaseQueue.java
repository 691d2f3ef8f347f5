package io.spillway.tier;

import java.lang.ref.ReferenceQueue;
import java.util.ArrayDeque;

/**
 * Keeps a backend's latest {@link Release}s alive for a while. A job may change an object and then
 * drop it, which a weak reference alone would never show.
 */
final class ReleaseQueue {
  private static final long MAX_BYTES = 1 << 20;

  final ReferenceQueue<Object> collected = new ReferenceQueue<>();

  private final ArrayDeque<Release> latest = new ArrayDeque<>();
  private long bytes;

  void add(Release release) {
    latest.addLast(release);
    bytes += release.bytes;
  }

  /** Looks at the oldest ones for the last time while they are sure to be alive. */
  void trim() {
    while (bytes > MAX_BYTES) {
      Release oldest = latest.removeFirst();
      bytes -= oldest.bytes;
      oldest.owner.saveChanges(oldest);
      oldest.value = null;
    }
  }

  void forgetCollected() {
    for (Object gone = collected.poll(); gone != null; gone = collected.poll()) {
      Release release = ((Release.Tracked) gone).release;
      release.owner.noteCollected(release);
    }
  }

  void clear() {
    latest.clear();
    bytes = 0;
  }
}
