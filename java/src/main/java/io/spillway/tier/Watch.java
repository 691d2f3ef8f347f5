package io.spillway.tier;

/**
 * Remembers which entries' objects the job was handed last. These stay on the heap, since the job
 * may still change them.
 *
 * <p>An entry is watched until at least 32 others have been handed out. A large one counts as
 * several, up to 8, which bounds the watched bytes. Entries are known by hash alone, so a few
 * others are watched by chance.
 */
final class Watch {
  private static final int SLOTS = 4096;
  private static final int WINDOW = 64;
  private static final int MAX_WEIGHT = 8;
  private static final int BYTES_PER_WEIGHT_SHIFT = 16;

  private final int[] touchedAt = new int[SLOTS];
  private int now = WINDOW;

  /** Time stands still for recent entries, so that going back and forth ages nothing. */
  void touch(int hash, long bytes) {
    if (Integer.compareUnsigned(now - touchedAt[hash & (SLOTS - 1)], WINDOW / 2) >= 0) {
      now += (int) Math.min(1 + (bytes >>> BYTES_PER_WEIGHT_SHIFT), MAX_WEIGHT);
      touchedAt[hash & (SLOTS - 1)] = now;
    }
  }

  boolean covers(int hash) {
    return Integer.compareUnsigned(now - touchedAt[hash & (SLOTS - 1)], WINDOW) < 0;
  }

  /** For moments that are known to lie between two records. */
  void clear() {
    now += WINDOW;
  }
}
