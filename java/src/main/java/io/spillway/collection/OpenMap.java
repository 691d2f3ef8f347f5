package io.spillway.collection;

import static java.util.Objects.requireNonNull;

import io.spillway.bridge.NativeCollections;
import io.spillway.codec.ElementCodec;
import io.spillway.codec.HeapMap;
import io.spillway.table.Access;
import io.spillway.table.Entry;
import io.spillway.table.EntryKey;
import io.spillway.table.Partition;
import io.spillway.table.Sharing;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * One key's map as a view and its iterators see it, while it changes, moves between the tiers or is
 * cleared.
 *
 * <p>It comes in slices of the length that RocksDB's iterator has, so that a job which changes the
 * map meanwhile sees the same keys: those of the current slice stay as they were, and the next
 * slice shows the changes. SQL operators need neither, and get a map on the heap in one unsorted
 * slice.
 */
@Internal
public final class OpenMap {
  private static final int SLICE_KEYS = 128;

  /**
   * A SQL operator that iterates so small a map mostly goes on to change it, often twice. As an
   * object it is then written once.
   */
  private static final int MAX_CACHED_KEYS = 8;

  public final int group;
  public final Object key;
  public final Object namespace;

  private final Maps maps;
  private final StoredMaps stored;
  private final Partition partition;
  private final int hash;
  private final Sharing sharing;
  private final boolean withElements;

  /**
   * The map if it was an object when it was last looked up, or else its first page if it was
   * stored.
   */
  private @Nullable HeapMap object;

  private @Nullable MapPage firstPage;
  private long accessesAtLookUp;
  private int movesAtLookUp;

  /** From then on it shows what was cleared, as on hashmap. */
  private boolean cleared;

  private @Nullable StoredSlice latestStored;

  /** It keeps the key and the namespace. Any state may move. */
  public OpenMap(Maps maps, int group, Object key, Object namespace, boolean withElements) {
    this.maps = maps;
    this.group = group;
    this.key = key;
    this.namespace = namespace;
    this.withElements = withElements;
    hash = EntryKey.hash(key, namespace);
    stored = maps.stored;
    sharing = maps.table.codec.sharing;
    partition = maps.table.access(group, key, namespace);
    maps.table.prefetcher.noteScan();
    lookUp();
  }

  public boolean isCleared() {
    return cleared;
  }

  public boolean isOn(int otherGroup, Object otherKey, Object otherNamespace) {
    return group == otherGroup && key.equals(otherKey) && namespace.equals(otherNamespace);
  }

  /**
   * Comes before the job replaces or removes an element, which RocksDB's iterator would still show.
   */
  public void beforeWrite(Object mapKey) {
    if (latestStored != null && latestStored.lacksElements) {
      latestStored.fetch(mapKey);
    }
  }

  /** Comes before the job clears the map. */
  public void beforeClear() {
    if (cleared || sharing == Sharing.COPIED) {
      return;
    }
    synchronized (maps.tiers) {
      Entry entry = entry();
      if (entry != null) {
        stored.held.write(entry, true);
      }
      if (firstPage == null || firstPage.version != stored.version(hash)) {
        lookUp();
      }
      cleared = true;
    }
  }

  /**
   * Follows {@link #beforeClear} of all open maps of the entry, and deletes what must stay
   * readable.
   */
  public void clearForReading() {
    if (cleared && firstPage != null && firstPage.number != NativeCollections.NO_NUMBER) {
      synchronized (maps.tiers) {
        Entry entry = entry();
        if (entry != null) {
          stored.clear(entry, true);
        }
      }
    }
  }

  /**
   * Runs a change that the job makes through an iterator, which leaves the rest of its slice as it
   * is.
   */
  public void changePassed(Slice slice, Runnable change) {
    MapPage page = slice instanceof StoredSlice ? ((StoredSlice) slice).page : null;
    boolean wasCurrent = page != null && page.version == stored.version(hash);
    int moves = maps.tiers.moves();
    change.run();
    if (page != null && wasCurrent && moves == maps.tiers.moves() && !stored.sharesElements) {
      page.version = stored.version(hash);
    }
  }

  /** The slice that follows another, or the first for null. */
  public Slice sliceAfter(@Nullable Slice before) {
    byte[] after = before == null ? null : before.lastKeyBytes();
    if (!cleared && after != null) {
      maps.table.access(group, key, namespace);
      object = maps.asObject(partition, key, namespace, Access.EXPOSE);
      movesAtLookUp = maps.tiers.moves();
      accessesAtLookUp = -1;
      firstPage = null;
    } else if (!cleared
        && (accessesAtLookUp != maps.tiers.accesses() || movesAtLookUp != maps.tiers.moves())) {
      lookUp();
    }
    if (cleared
        && after != null
        && firstPage != null
        && firstPage.number == NativeCollections.NO_NUMBER) {
      object = asObject(firstPage);
      firstPage = null;
    }
    if (object != null) {
      return new HeapSlice(object, after);
    }
    MapPage page = after == null ? firstPage : pageAfter(after, SLICE_KEYS);
    if (page == null) {
      return new HeapSlice(new HeapMap(), null);
    }
    latestStored = new StoredSlice(page);
    return latestStored;
  }

  private void lookUp() {
    object = maps.asObject(partition, key, namespace, Access.EXPOSE);
    firstPage = null;
    if (object == null) {
      int moves = maps.tiers.moves();
      firstPage =
          maps.inStore(
              partition,
              key,
              namespace,
              entry ->
                  stored.page(entry, NativeCollections.NO_NUMBER, null, SLICE_KEYS, withElements));
      object =
          moves == maps.tiers.moves()
              ? null
              : maps.asObject(partition, key, namespace, Access.EXPOSE);
      firstPage = object == null ? firstPage : null;
      if (firstPage != null
          && sharing == Sharing.WRITTEN_BACK
          && withElements
          && firstPage.number == NativeCollections.NO_NUMBER
          && firstPage.size() <= MAX_CACHED_KEYS) {
        object = asObject(firstPage);
        firstPage = null;
        synchronized (maps.tiers) {
          maps.table.cache(requireNonNull(entry()), object);
        }
      }
    }
    accessesAtLookUp = maps.tiers.accesses();
    movesAtLookUp = maps.tiers.moves();
  }

  private @Nullable MapPage pageAfter(byte @Nullable [] after, int limit) {
    synchronized (maps.tiers) {
      if (!cleared) {
        Entry entry = entry();
        return entry == null
            ? null
            : stored.page(entry, NativeCollections.NO_NUMBER, after, limit, withElements);
      }
      return firstPage == null
          ? null
          : stored.page(
              stored.open(partition, hash, key, namespace),
              firstPage.number,
              after,
              limit,
              withElements);
    }
  }

  private HeapMap asObject(MapPage inline) {
    HeapMap map = new HeapMap();
    for (int i = 0; i < inline.size(); i++) {
      map.set(inline.key(i), withElements ? inline.element(i) : ElementCodec.NULL);
    }
    return map;
  }

  /** Null if the map is known not to be in the store. */
  private @Nullable Entry entry() {

    return maps.table.mayBeStored(partition, hash, key, namespace)
        ? stored.open(partition, hash, key, namespace)
        : null;
  }

  /** Some of the map's entries. */
  public abstract static class Slice {
    public abstract int size();

    public abstract boolean isLast();

    /** Whether an iterator that reaches this entry stops at it. */
    public abstract boolean shows(int index);

    public abstract Object key(int index);

    /**
     * As on hashmap it is the live element, unless that is gone. RocksDB's is that of the slice.
     */
    public abstract Object element(int index);

    /**
     * Whether {@link #element} gives the same later on, and costs enough to wait until it is
     * wanted.
     */
    public abstract boolean isLazy(int index);

    abstract byte[] lastKeyBytes();
  }

  private final class HeapSlice extends Slice {
    private final HeapMap source;
    private final List<HeapMap.Node> nodes;
    private final boolean isLast;

    HeapSlice(HeapMap source, byte @Nullable [] after) {
      this.source = source;
      if (sharing == Sharing.WRITTEN_BACK && after == null) {
        nodes = source.unordered();
        isLast = true;
        return;
      }
      try {
        nodes = source.ordered(maps.codec.keys, after, SLICE_KEYS);
      } catch (Throwable e) {
        throw maps.table.codec.failures.failure("sort the keys of a map", e);
      }
      isLast = source.isAtEnd();
      if (sharing == Sharing.COPIED) {
        nodes.replaceAll(node -> new HeapMap.Node(node.getKey(), node.getValue()));
      }
    }

    @Override
    public int size() {
      return nodes.size();
    }

    @Override
    public boolean isLast() {
      return isLast;
    }

    @Override
    public boolean shows(int index) {
      return sharing != Sharing.WRITTEN_BACK || !nodes.get(index).isDeleted();
    }

    @Override
    public Object key(int index) {
      return nodes.get(index).getKey();
    }

    @Override
    @SuppressWarnings("ReferenceEquality")
    public Object element(int index) {
      HeapMap.Node node = nodes.get(index);
      if (sharing != Sharing.SHARED || cleared) {
        return node.getValue();
      }
      if (movesAtLookUp != maps.tiers.moves()) {
        object = maps.asObject(partition, key, namespace, Access.EXPOSE);
        movesAtLookUp = maps.tiers.moves();
        accessesAtLookUp = -1;
      }
      if (object == source && !node.isDeleted()) {
        if (stored.sharesElements) {
          maps.table.weigher.pin(hash, 0);
        }
        return node.getValue();
      }
      Object live = maps.get(group, key, namespace, node.getKey(), Access.EXPOSE);
      return live != null ? live : node.getValue();
    }

    @Override
    public boolean isLazy(int index) {
      return false;
    }

    @Override
    byte[] lastKeyBytes() {
      return stored.bytesOf(key(size() - 1));
    }
  }

  private final class StoredSlice extends Slice {
    final MapPage page;
    final boolean lacksElements;
    private final int size;

    /**
     * The elements that the page has left out, from when they are fetched until they are passed.
     */
    private final Map<Integer, Object> fetched;

    private int position;

    StoredSlice(MapPage page) {
      this.page = page;
      size = sharing == Sharing.WRITTEN_BACK ? page.size() : Math.min(page.size(), SLICE_KEYS);
      lacksElements = withElements && size > 0 && !page.hasElement(size - 1);
      fetched = lacksElements ? new HashMap<>() : Map.of();
    }

    @Override
    public int size() {
      return size;
    }

    @Override
    public boolean isLast() {
      return size == page.size() && !page.hasMore;
    }

    @Override
    public boolean shows(int index) {
      position = index;
      if (!lacksElements || page.hasElement(index)) {
        return true;
      }
      fetched.remove(index - 1);
      return fetch(index);
    }

    @Override
    public Object key(int index) {
      return page.key(index);
    }

    @Override
    public Object element(int index) {
      boolean isLive = sharing == Sharing.SHARED && !cleared;
      if (isLive && stored.sharesElements) {
        // A long walk holds ever more elements.
        maps.tiers.beforeAccess();
      }
      if (isLive && (page.version != stored.version(hash) || !page.hasElement(index))) {
        Object live = maps.get(group, key, namespace, page.key(index), Access.EXPOSE);
        if (live != null) {
          return live;
        }
      } else if (isLive && stored.sharesElements) {
        synchronized (maps.tiers) {
          // The TTL may have removed the map since.
          Entry entry = entry();
          if (entry != null) {
            return stored.get(entry, page, index);
          }
        }
      }
      return page.hasElement(index) ? page.element(index) : requireNonNull(fetched.get(index));
    }

    @Override
    public boolean isLazy(int index) {
      if (!page.hasElement(index)) {
        return false;
      } else if (sharing != Sharing.SHARED || cleared) {
        return true;
      }
      synchronized (maps.tiers) {
        Entry entry = stored.sharesElements ? entry() : null;
        return page.version == stored.version(hash)
            && !(entry != null && stored.isHeld(entry, page, index));
      }
    }

    @Override
    byte[] lastKeyBytes() {
      return page.keyBytes(size - 1);
    }

    void fetch(Object mapKey) {
      for (int index = position; index < size; index++) {
        if (!page.hasElement(index) && page.key(index).equals(mapKey)) {
          fetch(index);
        }
      }
    }

    /** False if the element is gone. */
    private boolean fetch(int index) {
      Object element = fetched.get(index);
      if (element == null && !cleared) {
        element =
            maps.get(
                group,
                key,
                namespace,
                page.key(index),
                sharing == Sharing.COPIED ? Access.READ : Access.EXPOSE);
      } else if (element == null) {
        MapPage one = pageAfter(page.keyBytes(index - 1), 1);
        element =
            one != null && one.size() > 0 && one.key(0).equals(page.key(index))
                ? one.element(0)
                : null;
      }
      if (element != null) {
        fetched.put(index, element);
      }
      return element != null;
    }
  }
}
