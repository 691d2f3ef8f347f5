package io.spillway.state;

import io.spillway.tier.Tiers;
import java.util.ArrayList;
import java.util.List;

/**
 * The latest cursors on one state's maps, which must hear of writes. Nothing says when a job drops
 * an iterator, so only a few are kept, and only until the record ends.
 */
final class OpenCursors {
  private static final int MAX_CURSORS = 4;

  private final Tiers tiers;
  private final List<MapCursor> latest = new ArrayList<>();
  private int record;
  private int writes;

  OpenCursors(Tiers tiers) {
    this.tiers = tiers;
  }

  void add(MapCursor cursor) {
    if (current().size() == MAX_CURSORS) {
      latest.remove(0);
    }
    latest.add(cursor);
  }

  /** Changes with each write to any of the state's maps. */
  int writes() {
    return writes;
  }

  void beforeWrite(int group, Object key, Object namespace, Object mapKey) {
    writes++;
    for (int i = 0; i < current().size(); i++) {
      if (latest.get(i).isOn(group, key, namespace)) {
        latest.get(i).beforeWrite(mapKey);
      }
    }
  }

  void beforeClear(int group, Object key, Object namespace) {
    writes++;
    for (int i = 0; i < current().size(); i++) {
      if (latest.get(i).isOn(group, key, namespace)) {
        latest.get(i).beforeClear();
      }
    }
  }

  private List<MapCursor> current() {
    if (record != tiers.record()) {
      record = tiers.record();
      latest.clear();
    }
    return latest;
  }
}
