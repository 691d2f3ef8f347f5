package io.spillway.state;

import io.spillway.collection.OpenMap;
import io.spillway.table.Tiers;
import java.util.ArrayList;
import java.util.List;

/**
 * The latest views of one state's maps, which must hear of writes. Nothing says when a job drops
 * one, so only a few are kept, and only until the record ends.
 */
final class OpenMaps {
  private static final int MAX_OPEN = 16;

  private final Tiers tiers;
  private final List<OpenMap> latest = new ArrayList<>();
  private int record;

  OpenMaps(Tiers tiers) {
    this.tiers = tiers;
  }

  void add(OpenMap map) {
    if (current().size() == MAX_OPEN) {
      latest.remove(0);
    }
    latest.add(map);
  }

  void beforeWrite(int group, Object key, Object namespace, Object mapKey) {
    for (int i = 0; i < current().size(); i++) {
      if (latest.get(i).isOn(group, key, namespace)) {
        latest.get(i).beforeWrite(mapKey);
      }
    }
  }

  void beforeClear(int group, Object key, Object namespace) {
    OpenMap last = null;
    for (int i = 0; i < current().size(); i++) {
      OpenMap map = latest.get(i);
      if (!map.isCleared() && map.isOn(group, key, namespace)) {
        map.beforeClear();
        last = map;
      }
    }
    if (last != null) {
      last.clearForReading();
    }
  }

  private List<OpenMap> current() {
    if (record != tiers.record()) {
      record = tiers.record();
      latest.clear();
    }
    return latest;
  }
}
