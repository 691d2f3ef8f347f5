package io.spillway.table;

import java.util.HashSet;
import java.util.Set;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * The entries that must stay on the heap, because the job has their objects and may still change
 * them. Entries are known by hash alone, so a few others are pinned by chance.
 *
 * <p>An entry is <i>recent</i> until at least 32 others have been handed out. A large one counts as
 * several, up to 8, which bounds the recent bytes. It may also be pinned for the rest of the
 * record. A record that pins more than its limit loses all those pins, and its collections then
 * stream.
 */
@Internal
public final class Pins {
  private static final int SLOTS = 4096;
  public static final int WINDOW = 64;
  private static final int MAX_WEIGHT = 8;
  private static final int BYTES_PER_WEIGHT_SHIFT = 16;

  /** Most records use no more entries than this, and never need the set. */
  private static final int LISTED = 16;

  private static final int SET_ENTRY_BYTES = 64;

  private final int[] touchedAt = new int[SLOTS];
  private int now = WINDOW;

  private final int[] listedHashes = new int[LISTED];
  private final long[] listedBytes = new long[LISTED];
  private int listed;
  private @Nullable Set<Integer> ofLongRecord;
  private long recordBytes;
  private long limitBytes;
  private int record;

  /** How many entries one of this size counts as. */
  public static int weightOf(long bytes) {
    return (int) Math.min(1 + (bytes >>> BYTES_PER_WEIGHT_SHIFT), MAX_WEIGHT);
  }

  /** Counts bytes that the caller keeps on the heap for the record, and returns that record. */
  public int addToRecord(long bytes) {
    recordBytes += recordBytes > limitBytes ? 0 : bytes;
    return record;
  }

  /** Whether a record that {@link #addToRecord} has named still has its pins. */
  public boolean holdsRecord(int named) {
    return named == record && recordBytes <= limitBytes;
  }

  /** Time stands still for recent entries, so that going back and forth ages nothing. */
  void touch(int hash, long bytes) {
    if (Integer.compareUnsigned(now - touchedAt[hash & (SLOTS - 1)], WINDOW / 2) >= 0) {
      now += weightOf(bytes);
      touchedAt[hash & (SLOTS - 1)] = now;
    }
  }

  void pinForRecord(int hash, long bytes) {
    if (listed > 0 && listedHashes[listed - 1] == hash) {
      return;
    } else if (listed == LISTED) {
      moveListToSet();
    }
    listedHashes[listed] = hash;
    listedBytes[listed++] = bytes;
  }

  boolean isRecent(int hash) {
    return Integer.compareUnsigned(now - touchedAt[hash & (SLOTS - 1)], WINDOW) < 0;
  }

  boolean isPinnedForRecord(int hash) {
    if (recordBytes > limitBytes) {
      return false;
    }
    for (int i = 0; i < listed; i++) {
      if (listedHashes[i] == hash) {
        return true;
      }
    }
    return ofLongRecord != null && ofLongRecord.contains(hash);
  }

  void limitRecordTo(long bytes) {
    // A record that has lost its pins does not get them back.
    recordBytes = recordBytes > limitBytes ? Long.MAX_VALUE : recordBytes;
    limitBytes = bytes;
  }

  /** Recent entries stay pinned, since an operator may visit another key in mid-record. */
  void beginRecord() {
    record++;
    listed = 0;
    if (recordBytes != 0) {
      recordBytes = 0;
      ofLongRecord = null;
    }
  }

  /** For moments that are known to lie between two records. */
  void clear() {
    beginRecord();
    now += WINDOW;
  }

  private void moveListToSet() {
    Set<Integer> set = ofLongRecord != null ? ofLongRecord : new HashSet<>();
    for (int i = 0; i < listed && recordBytes <= limitBytes; i++) {
      recordBytes += set.add(listedHashes[i]) ? SET_ENTRY_BYTES + listedBytes[i] : 0;
    }
    listed = 0;
    ofLongRecord = recordBytes > limitBytes ? null : set;
  }
}
