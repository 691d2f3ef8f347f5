package io.spillway.collection;

import io.spillway.bridge.NativeCollections;
import io.spillway.codec.ValueCodec;
import io.spillway.hot.HotTable;
import io.spillway.hot.Segment;
import io.spillway.jit.OutOfLine;
import io.spillway.table.Access;
import io.spillway.table.Entry;
import io.spillway.table.EntryKey;
import io.spillway.table.Partition;
import io.spillway.table.StateTable;
import io.spillway.table.TableContext;
import io.spillway.table.Tiers;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/** One state's lists. Each is one object on the heap, or is used where it is in the store. */
@Internal
public final class Lists<T> {
  public final StateTable<List<T>> table;

  private final Tiers tiers;
  private final StoredLists<T> stored;

  public Lists(TableContext<List<T>> context) {
    tiers = context.tiers;
    stored = new StoredLists<>(context);
    table = new StateTable<>(context, stored);
  }

  /** Whether {@link #get} has given this list, and it is read from the store. */
  public static boolean isStreamed(List<?> list) {
    return list instanceof StreamedList || list instanceof CopiedList;
  }

  /**
   * The entry's elements, or null if it has none.
   *
   * <p>The job gets an {@code ArrayList} exactly if that is under one limit, wherever it was. So
   * what the job can do with it does not depend on what has spilled. That limit is below the one at
   * which {@code add} moves a list to the store, so that it does not move while the job holds it.
   *
   * @param copy null to hand out the list itself, or else what copies an element
   * @param handedOut hears of the list itself or, of a streamed one, of each chunk that the job
   *     reaches
   */
  public @Nullable List<T> get(
      int group,
      Object key,
      Object namespace,
      @Nullable UnaryOperator<T> copy,
      Consumer<List<T>> handedOut) {
    Partition partition = table.access(group, key, namespace);
    table.prefetcher.noteScan();
    List<T> list =
        read(partition, key, namespace, copy == null ? Access.EXPOSE : Access.READ, handedOut);
    if (list == null) {
      return null;
    } else if (list instanceof StreamedList) {
      return copy == null ? list : new CopiedList<>(list, copy);
    } else if (list.isEmpty()) {
      table.remove(partition, key, namespace);
      return null;
    } else if (copy == null) {
      handedOut.accept(list);
      return list;
    }
    List<T> copies = new ArrayList<>(list);
    copies.replaceAll(copy);
    return copies;
  }

  public void add(int group, Object key, Object namespace, T element) {
    add(table.access(group, key, namespace), key, namespace, element);
  }

  /**
   * Adds an element that other lists have too, and that nobody changes. True if the list is hot,
   * and now counts as {@code addedBytes} larger.
   *
   * @param meanBytes what each element would take if the list had it alone
   */
  public boolean addShared(
      int group, Object key, Object namespace, T element, long addedBytes, long meanBytes) {
    Partition partition = table.access(group, key, namespace);
    HotTable hot = partition.hot();
    int hash = EntryKey.hash(key, namespace);
    Segment segment = hot.segment(hash);
    int slot = segment.find(hash, key, namespace);
    @SuppressWarnings("unchecked")
    List<T> list = slot < 0 ? null : (List<T>) segment.value(slot);
    if (list == null || list.size() * meanBytes > tiers.maxCollectionBytes()) {
      add(partition, key, namespace, element);
      return hot.segment(hash).find(hash, key, namespace) >= 0;
    }
    segment = hot.writable(segment, hash);
    if (hot.unshare(segment, slot)) {
      list = new ArrayList<>(list);
      hot.setValue(segment, slot, list);
    }
    list.add(element);
    segment.reference(slot);
    hot.touch(segment, slot);
    hot.addBytes(segment, slot, addedBytes, list.size());
    return true;
  }

  private void add(Partition partition, Object key, Object namespace, T element) {
    List<T> list = forAdding(partition, key, namespace);
    if (list != null) {
      list.add(element);
    } else if (!append(partition, key, namespace, element)) {
      List<T> created = new ArrayList<>();
      created.add(element);
      table.put(partition, key, namespace, created);
    }
  }

  /** May keep {@code elements}, which must be an {@code ArrayList} that has some. */
  public void addAll(int group, Object key, Object namespace, List<T> elements) {
    Partition partition = table.access(group, key, namespace);
    List<T> list = forAdding(partition, key, namespace);
    if (list != null) {
      list.addAll(elements);
      table.put(partition, key, namespace, list);
    } else if (append(partition, key, namespace, elements.get(0))) {
      elements
          .subList(1, elements.size())
          .forEach(element -> append(partition, key, namespace, element));
    } else {
      table.put(partition, key, namespace, elements);
    }
  }

  /**
   * The last element that passes a test, or null. Of a stored list, only objects that the job may
   * have are tried.
   */
  public @Nullable T findLast(int group, Object key, Object namespace, Predicate<Object> test) {
    List<T> elements = holderOf(table.access(group, key, namespace), key, namespace, test);
    int index = lastIndexIn(elements, test);
    return index < 0 ? null : elements.get(index);
  }

  /** Replaces the element that {@link #findLast} finds. */
  public void replaceLast(
      int group, Object key, Object namespace, Predicate<Object> test, T element) {
    Partition partition = table.partitions.get(group);
    List<T> elements = holderOf(partition, key, namespace, test);
    int index = lastIndexIn(elements, test);
    List<T> own = table.lookUp(partition, key, namespace, Access.WRITE, false, StateTable.ANY_SIZE);
    (own != null ? own : elements).set(index, element);
  }

  /** Moves the sources' elements to the end of the target. */
  public void merge(int group, Object key, Object target, Collection<?> sources) {
    Map<Object, List<T>> taken = new LinkedHashMap<>();
    for (Object source : new LinkedHashSet<>(sources)) {
      Partition partition = table.access(group, key, source);
      List<T> list = read(partition, key, source, Access.WRITE, elements -> {});
      if (list != null) {
        taken.put(source, list);
        // A streamed list that stays for now keeps the objects that the job has of it.
        if (!(list instanceof StreamedList) || source.equals(target)) {
          table.remove(partition, key, source);
        }
      }
    }
    taken.forEach(
        (source, list) -> {
          if (list instanceof StreamedList) {
            list.forEach(element -> add(group, key, target, element));
            if (!source.equals(target)) {
              table.remove(group, key, source);
            }
          } else if (!list.isEmpty()) {
            addAll(group, key, target, list);
          }
        });
  }

  /**
   * Drops some of the expired elements with which a stored list begins. Returns their bytes, or
   * zero if there are no more. Needs the lock of {@link Tiers}.
   */
  public long dropExpired(
      Partition partition, byte[] keyBytes, ValueCodec.ElementChange dropExpired) {
    Entry listed = table.keys.decode(partition, keyBytes);
    if (!table.mayBeStored(partition, listed.hash, listed.key, listed.namespace)) {
      return 0;
    }
    return table.moves.isReleased(listed)
        ? Math.max(0, table.moves.changeReleased(listed, dropExpired))
        : stored.dropExpired(
            stored.open(partition, listed.hash, listed.key, listed.namespace), dropExpired);
  }

  private @Nullable List<T> read(
      Partition partition,
      Object key,
      Object namespace,
      Access access,
      Consumer<List<T>> handedOut) {
    long maxBytes = stored.maxReadBytes();
    List<T> list = table.lookUp(partition, key, namespace, access, true, maxBytes);
    int hash = list != null ? 0 : EntryKey.hash(key, namespace);
    if (list != null || !table.mayBeStored(partition, hash, key, namespace)) {
      return list;
    }
    synchronized (tiers) {
      Entry entry = stored.open(partition, hash, key, namespace);
      ListPage bounds = stored.beginStreaming(entry, NativeCollections.NO_NUMBER);
      if (bounds != null) {
        return new StreamedList<>(stored, entry, bounds, access != Access.READ, handedOut);
      }
    }
    // It was large until the changes that have just been written.
    return table.lookUp(partition, key, namespace, access, true, StateTable.ANY_SIZE);
  }

  /** A stored list is read only to move it to the heap. */
  private @Nullable List<T> forAdding(Partition partition, Object key, Object namespace) {
    return table.lookUp(
        partition, key, namespace, Access.WRITE, tiers.hasRoom(), tiers.maxCollectionBytes());
  }

  /** False if the list is known not to be in the store. */
  private boolean append(Partition partition, Object key, Object namespace, T element) {
    int hash = EntryKey.hash(key, namespace);
    if (!table.mayBeStored(partition, hash, key, namespace)) {
      return false;
    }
    OutOfLine.run(
        () -> {
          synchronized (tiers) {
            stored.append(stored.open(partition, hash, key, namespace), element);
          }
        });
    return true;
  }

  /** The list, or that part of it which has the last element that passes a test. */
  private List<T> holderOf(
      Partition partition, Object key, Object namespace, Predicate<Object> test) {
    List<T> list = table.lookUp(partition, key, namespace, Access.READ, false, StateTable.ANY_SIZE);
    int hash = EntryKey.hash(key, namespace);
    if (list != null || !table.mayBeStored(partition, hash, key, namespace)) {
      return list != null ? list : List.of();
    }
    synchronized (tiers) {
      HeldParts<List<T>>.Part part =
          stored.findPart(stored.open(partition, hash, key, namespace), test);
      return part != null ? part.get() : List.of();
    }
  }

  private static int lastIndexIn(List<?> list, Predicate<Object> test) {
    int index = list.size() - 1;
    while (index >= 0 && !test.test(list.get(index))) {
      index--;
    }
    return index;
  }
}
