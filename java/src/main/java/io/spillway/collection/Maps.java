package io.spillway.collection;

import io.spillway.codec.HeapMap;
import io.spillway.codec.MapCodec;
import io.spillway.codec.ValueKind;
import io.spillway.jit.OutOfLine;
import io.spillway.table.Access;
import io.spillway.table.Entry;
import io.spillway.table.EntryKey;
import io.spillway.table.Partition;
import io.spillway.table.StateTable;
import io.spillway.table.TableContext;
import io.spillway.table.Tiers;
import java.util.function.Function;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * One state's maps. Each is one object on the heap, or is used where it is in the store. Keys are
 * in their normal form, and a null value is {@link ElementCodec#NULL}.
 */
@Internal
public final class Maps {
  public final StateTable<HeapMap> table;
  public final MapCodec codec;

  final Tiers tiers;
  final StoredMaps stored;

  public Maps(TableContext<HeapMap> context) {
    tiers = context.tiers;
    stored = new StoredMaps(context);
    table = new StateTable<>(context, stored);
    codec = stored.maps;
  }

  /** The element under a key, or null. */
  public @Nullable Object get(
      int group, Object key, Object namespace, Object mapKey, Access access) {
    Partition partition = table.access(group, key, namespace);
    HeapMap map = asObject(partition, key, namespace, access);
    return map != null
        ? map.find(mapKey)
        : inStore(partition, key, namespace, entry -> stored.get(entry, mapKey));
  }

  public boolean contains(int group, Object key, Object namespace, Object mapKey) {
    Partition partition = table.access(group, key, namespace);
    HeapMap map = asObject(partition, key, namespace, Access.READ);
    return map != null
        ? map.find(mapKey) != null
        : Boolean.TRUE.equals(
            inStore(partition, key, namespace, entry -> stored.contains(entry, mapKey)));
  }

  public boolean isEmpty(int group, Object key, Object namespace) {
    Partition partition = table.access(group, key, namespace);
    HeapMap map = asObject(partition, key, namespace, Access.READ);
    return map != null
        ? map.isEmpty()
        : !Boolean.FALSE.equals(inStore(partition, key, namespace, stored::isEmpty));
  }

  /** It keeps the map's key. */
  public void put(int group, Object key, Object namespace, Object mapKey, Object element) {
    Partition partition = table.access(group, key, namespace);
    HeapMap map =
        table.lookUp(
            partition, key, namespace, Access.WRITE, false, tiers.maxBytesOf(ValueKind.MAP));
    if (map != null) {
      map.set(mapKey, element);
    } else if (inStore(
            partition,
            key,
            namespace,
            entry -> {
              stored.put(entry, mapKey, element);
              return entry;
            })
        == null) {
      HeapMap created = new HeapMap();
      created.set(mapKey, element);
      table.put(partition, key, namespace, created);
    }
  }

  public void remove(int group, Object key, Object namespace, Object mapKey) {
    Partition partition = table.access(group, key, namespace);
    HeapMap map = asObject(partition, key, namespace, Access.WRITE);
    if (map == null) {
      inStore(
          partition,
          key,
          namespace,
          entry -> {
            stored.remove(entry, mapKey);
            return entry;
          });
      return;
    }
    map.delete(mapKey);
    if (map.isEmpty()) {
      table.remove(partition, key, namespace);
    }
  }

  /** Null if the map is in the store, or nowhere. */
  @Nullable HeapMap asObject(Partition partition, Object key, Object namespace, Access access) {
    return table.lookUp(partition, key, namespace, access, false, StateTable.ANY_SIZE);
  }

  /**
   * Uses a map that is no object where it is, and then moves it to the heap if it deserves that.
   * Null if it is known not to be in the store.
   */
  <T> @Nullable T inStore(
      Partition partition, Object key, Object namespace, Function<Entry, @Nullable T> use) {
    int hash = EntryKey.hash(key, namespace);
    return table.mayBeStored(partition, hash, key, namespace)
        ? OutOfLine.<@Nullable T>get(() -> useStored(partition, hash, key, namespace, use))
        : null;
  }

  private <T> @Nullable T useStored(
      Partition partition,
      int hash,
      Object key,
      Object namespace,
      Function<Entry, @Nullable T> use) {
    synchronized (tiers) {
      Entry entry = stored.open(partition, hash, key, namespace);
      T result = use.apply(entry);
      boolean mayLoad = entry.maybeStored && !entry.oversize && !entry.costly;
      if (mayLoad && (entry.provedHot || tiers.hasRoom())) {
        entry.provedHot = false;
        entry.oversize = !table.load(entry);
      } else if (!entry.maybeStored && stored.held.of(entry) == null) {

        // A put mostly follows, and then the map is born as an object.
        table.cacheAbsence(entry);
      }
      return result;
    }
  }
}
