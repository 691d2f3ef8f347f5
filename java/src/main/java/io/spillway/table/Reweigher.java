package io.spillway.table;

import io.spillway.jit.OutOfLine;
import io.spillway.size.ObjectSizer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongSupplier;

/**
 * Catches the rare value that is far larger than samples suggest, or that the job has made so in
 * place. Whatever it has must have been allocated, and Flink deserializes records on the task
 * thread. So when that thread has allocated much, the entries that it has just had are weighed in
 * full, with an effort in proportion to those bytes.
 *
 * <p>Some operators make much garbage for each record, as a Top-N does. So what counts as much
 * rises while such weighing finds nothing, and falls back as soon as it does.
 */
final class Reweigher {
  /** A reading costs about as much as an access. */
  private static final int TOUCHES_PER_CHECK = 12;

  /**
   * The job may change an object some time after it got it, so a check reaches further back than
   * the last.
   */
  private static final int ENTRIES = 16;

  private static final long MIN_NOTABLE_BYTES = 64 << 10;

  /** After this much, each touch is checked, since a few more such values could fill the heap. */
  private static final long ALARMING_BYTES = 1 << 20;

  private static final int BYTES_PER_WALKED_OBJECT = 256;

  /** What counts as much loses this part of itself with each check. */
  private static final int DECAY_DIVISOR = 128;

  private final LongSupplier allocatedBytes;
  private final ObjectSizer sizer;
  private final List<Table> tables = new ArrayList<>();

  /** The table's position, the key group and the hash of each. */
  private final long[] touched = new long[ENTRIES];

  private int latest;
  private int unweighed;
  private int touchesUntilCheck = 1;
  private int gap = 1;
  private long allocatedAtCheck;
  private long notableBytes = MIN_NOTABLE_BYTES;

  /** A record's large field is allocated before the touch that stores it. */
  private int watchfulTouches;

  /** {@code allocatedBytes} counts for the current thread. */
  Reweigher(LongSupplier allocatedBytes, ObjectSizer sizer) {
    this.allocatedBytes = allocatedBytes;
    this.sizer = sizer;
  }

  /** Returns the number by which touches name the table. */
  int add(Table table) {
    tables.add(table);
    return tables.size() - 1;
  }

  void noteTouch(int table, int group, int hash) {
    long entry = (long) (table << 16 | group) << 32 | Integer.toUnsignedLong(hash);
    if (touched[latest] != entry || unweighed == 0) {
      latest = (latest + 1) % ENTRIES;
      touched[latest] = entry;
      unweighed = Math.min(unweighed + 1, ENTRIES);
    }
    touchesUntilCheck--;
  }

  /** Segments may be copied during this call, but no entry moves. */
  void checkIfDue() {
    if (touchesUntilCheck <= 0) {
      OutOfLine.run(this::check);
    }
  }

  private void check() {
    long allocated = allocatedBytes.getAsLong();
    long bytes = Math.abs(allocated - allocatedAtCheck);
    allocatedAtCheck = allocated;
    notableBytes = Math.max(MIN_NOTABLE_BYTES, notableBytes - notableBytes / DECAY_DIVISOR);
    if (bytes > notableBytes) {
      notableBytes = Math.min(notableBytes + notableBytes / 2, ALARMING_BYTES);
      sizer.grant(bytes / BYTES_PER_WALKED_OBJECT);
      watchfulTouches = TOUCHES_PER_CHECK + gap;
    }
    if (watchfulTouches > 0) {
      watchfulTouches -= gap;
      for (int i = 0; i < unweighed; i++) {
        long entry = touched[(latest + ENTRIES - i) % ENTRIES];
        Table table = tables.get((int) (entry >>> 48));
        if (table.reweigh((char) (entry >>> 32), (int) entry) > MIN_NOTABLE_BYTES / 2) {
          notableBytes = MIN_NOTABLE_BYTES;
        }
      }
      // The job may still be changing the last one.
      unweighed = Math.min(unweighed, 1);
    }
    gap = bytes > ALARMING_BYTES ? 1 : Math.min(2 * gap, TOUCHES_PER_CHECK);
    touchesUntilCheck = gap;
  }

  /** What has entries. */
  interface Table {
    /**
     * Weighs those with this hash again, if they are on the heap. Returns what they have gained.
     */
    long reweigh(int group, int hash);
  }
}
