package io.spillway.table;

import java.util.ArrayList;
import java.util.List;

/**
 * The last few entries of one table whose objects the job was handed. Jobs often keep the latest in
 * a field, so these get a closer look than a random sample would give them.
 */
final class RecentEntries {
  private static final int COUNT = 8;

  private final int[] hashes = new int[COUNT];
  private final int[] groups = new int[COUNT];
  private int latest;

  void add(int group, int hash) {
    if (hashes[latest] != hash) {
      latest = (latest + 1) % COUNT;
      hashes[latest] = hash;
      groups[latest] = group;
    }
  }

  boolean contains(int hash) {
    for (int each : hashes) {
      if (each == hash) {
        return true;
      }
    }
    return false;
  }

  List<Integer> hashesIn(int group) {
    List<Integer> found = new ArrayList<>(0);
    for (int i = 0; i < COUNT; i++) {
      if (groups[i] == group) {
        found.add(hashes[i]);
      }
    }
    return found;
  }
}
