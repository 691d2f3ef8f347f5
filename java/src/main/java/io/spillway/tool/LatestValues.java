package io.spillway.tool;

import java.io.Closeable;
import java.io.DataInputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.PriorityQueue;
import java.util.TreeMap;
import org.apache.flink.util.IOUtils;
import org.jspecify.annotations.Nullable;

/**
 * Takes any number of writes and deletions in a bounded heap, and gives back what is left of them
 * in the order of the keys. What does not fit goes to scratch files in sorted runs.
 */
final class LatestValues implements Closeable {
  /** A node of the tree, and the headers of two arrays. */
  private static final int ENTRY_BYTES = 80;

  private static final int MAX_RUNS = 128;

  /** In a run, the length of a deleted value, and that of the key after the last. */
  private static final int NONE = -1;

  private final long budgetBytes;
  private final NavigableMap<byte[], byte @Nullable []> recent =
      new TreeMap<>(Arrays::compareUnsigned);

  /** The oldest comes first. */
  private final List<ScratchFile> runs = new ArrayList<>();

  private long recentBytes;

  LatestValues(long budgetBytes) {
    this.budgetBytes = budgetBytes;
  }

  /** A null value deletes the key. */
  void put(byte[] key, byte @Nullable [] value) throws IOException {
    recent.put(key, value);
    recentBytes += (long) ENTRY_BYTES + key.length + (value == null ? 0 : value.length);
    if (recentBytes > budgetBytes) {
      spill();
      if (runs.size() == MAX_RUNS) {
        compact();
      }
    }
  }

  /** Passes on each key that has a value, and starts afresh. */
  void drainTo(Receiver receiver) throws IOException {
    if (runs.isEmpty()) {
      for (Map.Entry<byte[], byte @Nullable []> entry : recent.entrySet()) {
        byte[] value = entry.getValue();
        if (value != null) {
          receiver.accept(entry.getKey(), value);
        }
      }
    } else {
      spill();
      merge(runs, receiver);
    }
    close();
  }

  @Override
  public void close() {
    recent.clear();
    recentBytes = 0;
    discard(runs);
  }

  private void spill() throws IOException {
    ScratchFile run = new ScratchFile();
    runs.add(run);
    for (Map.Entry<byte[], byte @Nullable []> entry : recent.entrySet()) {
      write(run, entry.getKey(), entry.getValue());
    }
    run.out.writeInt(NONE);
    recent.clear();
    recentBytes = 0;
  }

  /** The merged run is the oldest, so it needs no deletions. */
  private void compact() throws IOException {
    ScratchFile merged = new ScratchFile();
    runs.add(0, merged);
    List<ScratchFile> others = runs.subList(1, runs.size());
    merge(others, (key, value) -> write(merged, key, value));
    merged.out.writeInt(NONE);
    discard(others);
  }

  private static void write(ScratchFile run, byte[] key, byte @Nullable [] value)
      throws IOException {
    run.out.writeInt(key.length);
    run.out.write(key);
    run.out.writeInt(value == null ? NONE : value.length);
    if (value != null) {
      run.out.write(value);
    }
  }

  private static void merge(List<ScratchFile> runs, Receiver receiver) throws IOException {
    PriorityQueue<RunReader> readers =
        new PriorityQueue<>(
            Comparator.<RunReader, byte[]>comparing(reader -> reader.key, Arrays::compareUnsigned)
                .thenComparingInt(reader -> reader.age));
    for (int i = 0; i < runs.size(); i++) {
      RunReader reader = new RunReader(runs.get(i).readBack(), runs.size() - i);
      if (reader.nextKey()) {
        readers.add(reader);
      }
    }
    byte[] lastKey = null;
    for (RunReader reader = readers.poll(); reader != null; reader = readers.poll()) {
      byte[] value = reader.readField();
      if (value != null && !Arrays.equals(reader.key, lastKey)) {
        receiver.accept(reader.key, value);
      }
      lastKey = reader.key;
      if (reader.nextKey()) {
        readers.add(reader);
      }
    }
  }

  private static void discard(List<ScratchFile> runs) {
    IOUtils.closeAllQuietly(runs);
    runs.clear();
  }

  interface Receiver {
    void accept(byte[] key, byte[] value) throws IOException;
  }

  /** It waits between a key and its value, so that only one value is on the heap at a time. */
  private static final class RunReader {
    final int age;
    byte[] key = {};
    private final DataInputStream in;

    RunReader(DataInputStream in, int age) {
      this.in = in;
      this.age = age;
    }

    boolean nextKey() throws IOException {
      byte[] next = readField();
      key = next == null ? key : next;
      return next != null;
    }

    byte @Nullable [] readField() throws IOException {
      int length = in.readInt();
      if (length == NONE) {
        return null;
      }
      byte[] field = new byte[length];
      in.readFully(field);
      return field;
    }
  }
}
