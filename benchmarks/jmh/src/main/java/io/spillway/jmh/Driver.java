package io.spillway.jmh;

import static org.apache.flink.util.Preconditions.checkArgument;

import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;

/**
 * Fills a state, and then applies one operation to its keys, a batch at a time.
 *
 * <p>The fill takes the even keys in order. Each later pass visits every key once, in a new random
 * order, so that no backend finds its entries laid out as they are visited.
 */
final class Driver<S extends Subject> {
  /** No power of two, or work that comes every 4,096 accesses could always miss the timed part. */
  static final int BATCH = 1000;

  private static final int ENTRIES_STEP = BATCH * KeyedSubject.COLLECTION_SIZE;
  private static final long SEED = 1;

  private final Operation<S> operation;
  private final Subtask task;
  private final S subject;
  private final SplittableRandom random = new SplittableRandom(SEED);
  private final int[] keys;
  private int batchStart;
  private long pass = 1;

  Driver(Operation<S> operation, Subtask task, int entries) throws Exception {
    checkEntries(entries);
    this.operation = operation;
    this.task = task;
    subject = operation.opener.open(task);
    keys = new int[entries / subject.entriesPerKey()];
    Arrays.setAll(keys, i -> 2 * i + (operation.onNewKeys ? 1 : 0));
    for (int i = 0; i < keys.length; i++) {
      task.runMail();
      task.visit(2L * i, 0);
      subject.fill();
    }
    drawBatch();
  }

  /** A pass must be whole batches, so that no batch has a key twice. */
  static void checkEntries(int entries) {
    checkArgument(
        entries > 0 && entries % ENTRIES_STEP == 0,
        "The entries must be a positive multiple of %s, not %s.",
        ENTRIES_STEP,
        entries);
  }

  /** The timed part. Mail runs here, so the operation pays for all of a backend's upkeep. */
  long runBatch() throws Exception {
    task.runMail();
    long checksum = 0;
    for (int i = batchStart; i < batchStart + BATCH; i++) {
      task.visit(keys[i], pass);
      checksum = 31 * checksum + operation.call.applyTo(subject);
    }
    return checksum;
  }

  /**
   * Must follow each batch. Undoing afterwards leaves the next batch's entries out of the cache.
   */
  void finishBatch() throws Exception {
    Operation.Change<S> undo = operation.undo;
    if (undo != null) {
      for (int i = batchStart; i < batchStart + BATCH; i++) {
        task.visit(keys[i], pass);
        undo.applyTo(subject);
      }
    }
    batchStart += BATCH;
    if (batchStart == keys.length) {
      batchStart = 0;
      pass++;
    }
    drawBatch();
  }

  List<Long> contents() throws Exception {
    return subject.contents(2L * keys.length);
  }

  /** One batch's share of a Fisher-Yates shuffle. */
  private void drawBatch() {
    for (int i = batchStart; i < batchStart + BATCH; i++) {
      int drawn = random.nextInt(i, keys.length);
      int key = keys[drawn];
      keys[drawn] = keys[i];
      keys[i] = key;
    }
  }
}
