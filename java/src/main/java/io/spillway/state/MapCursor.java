package io.spillway.state;

import io.spillway.codec.HeapMap;
import io.spillway.codec.MapElements;
import io.spillway.large.LargeMap;
import io.spillway.large.Maps;
import io.spillway.tier.EntryKey;
import io.spillway.tier.Sharing;
import java.util.List;
import java.util.NoSuchElementException;

/**
 * Walks one map in the order of its keys' bytes, while the job changes it and while it spills,
 * loads or becomes large.
 *
 * <p>It goes in pages of the length that RocksDB's iterator has, so that a job which changes the
 * map meanwhile sees the same keys: those of the current page stay as they were, and the next page
 * shows the changes. SQL operators need neither, and get a whole map in one unsorted page.
 */
final class MapCursor {
  private static final int PAGE_KEYS = 128;

  private final Maps maps;
  private final OpenCursors open;
  private final int group;
  private final Object key;
  private final Object namespace;
  private final int hash;
  private final boolean withValues;
  private final Sharing sharing;
  private final int writesAtStart;

  /** The map as it last was while the entry existed, and whether it still does. */
  private MapElements map;

  private boolean exists = true;
  private boolean detached;
  private int movesAtLookUp;

  /** A large map's page has its elements read one by one. */
  private MapElements pageSource;

  private List<HeapMap.Node> page = List.of();
  private int position;
  private boolean hasMorePages = true;
  private int changesAtRead;

  MapCursor(
      Maps maps,
      OpenCursors open,
      int group,
      Object key,
      Object namespace,
      MapElements map,
      boolean withValues) {
    this.maps = maps;
    this.open = open;
    this.group = group;
    this.key = key;
    this.namespace = namespace;
    this.hash = EntryKey.hash(key, namespace);
    this.map = map;
    this.pageSource = map;
    this.withValues = withValues;
    this.sharing = maps.table.sharing;
    this.writesAtStart = open.writes();
    this.movesAtLookUp = maps.table.moves();
  }

  boolean hasNext() {
    while (true) {
      for (; position < page.size(); position++) {
        if (isShown(page.get(position))) {
          return true;
        }
      }
      if (!hasMorePages) {
        return false;
      }
      turnPage();
    }
  }

  HeapMap.Node next() {
    if (!hasNext()) {
      throw new NoSuchElementException();
    }
    return page.get(position++);
  }

  /** As on hashmap it is the live element, unless that is gone. RocksDB's is that of the page. */
  Object elementOf(HeapMap.Node node) {
    if (sharing == Sharing.COPIED || detached) {
      return node.getValue();
    }
    follow();
    maps.table.pins.touch(hash, 0);
    boolean isCurrent =
        pageSource instanceof HeapMap
            ? map == pageSource && !node.isDeleted()
            : changesAtRead == maps.changes();
    Object live = isCurrent || !exists ? null : map.find(node.getKey());
    return live != null ? live : node.getValue();
  }

  /** Makes it go on through a map that has been cleared, as hashmap's iterator does. */
  void detach() {
    detached = sharing != Sharing.COPIED;
  }

  boolean isDetached() {
    return detached;
  }

  boolean isOn(int otherGroup, Object otherKey, Object otherNamespace) {
    return group == otherGroup && key.equals(otherKey) && namespace.equals(otherNamespace);
  }

  /** Reads what the page has under a key, before the job replaces or removes it. */
  void beforeWrite(Object mapKey) {
    if (withValues && !(pageSource instanceof HeapMap)) {
      for (HeapMap.Node node : page.subList(position, page.size())) {
        if (node.getValue() == LargeMap.UNREAD && node.getKey().equals(mapKey)) {
          read(node);
        }
      }
    }
  }

  void beforeClear() {
    if (!detached && sharing != Sharing.COPIED) {
      lookUp();
      detach();
    }
  }

  private boolean isShown(HeapMap.Node node) {
    if (node.getValue() == LargeMap.UNREAD && withValues) {
      maps.letStateMove();
      changesAtRead = maps.changes();
      // Only the TTL removes an element without a word.
      return read(node);
    }
    return sharing != Sharing.WRITTEN_BACK || !node.isDeleted();
  }

  private boolean read(HeapMap.Node node) {
    Object element = pageSource.find(node.getKey());
    if (element != null) {
      node.setValue(element);
    }
    return element != null;
  }

  private void turnPage() {
    byte[] after = page.isEmpty() ? null : maps.bytesOf(page.get(page.size() - 1).getKey());
    if (!detached
        && (after != null
            || movesAtLookUp != maps.table.moves()
            || writesAtStart != open.writes())) {
      lookUp();
    }
    pageSource = map;
    position = 0;
    if (!exists && !detached) {
      page = List.of();
      hasMorePages = false;
    } else if (sharing == Sharing.WRITTEN_BACK && map instanceof HeapMap && after == null) {
      page = ((HeapMap) map).unordered();
      hasMorePages = false;
    } else {
      page = maps.page(map, after, PAGE_KEYS + 1);
      hasMorePages = page.size() > PAGE_KEYS;
      if (hasMorePages) {
        page.remove(PAGE_KEYS);
      }
      if (sharing == Sharing.COPIED && map instanceof HeapMap) {
        page.replaceAll(node -> new HeapMap.Node(node.getKey(), node.getValue()));
      }
    }
    if (after == null && !page.isEmpty()) {
      open.add(this);
    }
  }

  private void follow() {
    if (movesAtLookUp != maps.table.moves() || !exists) {
      lookUp();
    }
  }

  private void lookUp() {
    MapElements live = maps.forIteration(group, key, namespace);
    exists = live != null;
    map = live != null ? live : map;
    movesAtLookUp = maps.table.moves();
  }
}
