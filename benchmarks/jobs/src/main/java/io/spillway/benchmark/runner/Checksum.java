package io.spillway.benchmark.runner;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;

/**
 * An order-sensitive hash of a series of values that must be the same on every backend. It is
 * marked after 1, 2, 4, 8 and so on values, so runs that got unequally far can be compared over
 * more than half of the shorter. One thread at a time may add to it.
 */
public final class Checksum {
  // Flink serializes functions on the way to their task, so the trial can only meet them here.
  private static final Map<String, List<String>> MARKS = new ConcurrentHashMap<>();

  private final List<String> marks = new CopyOnWriteArrayList<>();
  private long count;
  private long hash;

  /** Starts a series. Its name, of letters, digits and hyphens, must be the only one in the job. */
  public Checksum(String name) {
    MARKS.put(name, marks);
  }

  /** Adds the next value. */
  public void add(long value) {
    hash = (Long.rotateLeft(hash, 29) + value) * 0x9E3779B97F4A7C15L;
    count++;
    if ((count & (count - 1)) == 0) {
      marks.add(Long.toString(hash >>> 32, Character.MAX_RADIX));
    }
  }

  /** Returns the marks of every series in this JVM. */
  public static Map<String, List<String>> marks() {
    Map<String, List<String>> copy = new TreeMap<>();
    MARKS.forEach((name, series) -> copy.put(name, List.copyOf(series)));
    return copy;
  }
}
