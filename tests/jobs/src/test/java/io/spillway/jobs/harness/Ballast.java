package io.spillway.jobs.harness;

import java.util.ArrayDeque;
import java.util.Deque;

/** Live heap that is not state, as a user's cache would be. */
public final class Ballast {
  // Small enough to pack G1's regions tightly.
  private static final int CHUNK_BYTES = 8 << 10;

  private final Deque<byte[]> chunks = new ArrayDeque<>();

  /** Takes or releases memory so that the live heap comes to a share of the maximum. */
  public void bringHeapTo(double share) {
    Runtime runtime = Runtime.getRuntime();
    System.gc();
    long live = runtime.totalMemory() - runtime.freeMemory();
    long wanted = chunks.size() + ((long) (share * runtime.maxMemory()) - live) / CHUNK_BYTES;
    while (chunks.size() < wanted) {
      chunks.push(new byte[CHUNK_BYTES]);
    }
    while (chunks.size() > Math.max(0, wanted)) {
      chunks.pop();
    }
  }

  public void release() {
    chunks.clear();
  }
}
