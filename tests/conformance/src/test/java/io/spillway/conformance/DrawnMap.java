package io.spillway.conformance;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.apache.flink.api.common.state.MapState;
import org.apache.flink.api.common.state.MapStateDescriptor;

/** What a drawn job does with a MapState. Only two habits depend on the order of its entries. */
final class DrawnMap extends DrawnState<MapState<Object, Account>> {
  private static final int ROCKSDB_CACHED_ENTRIES = 128;

  private final DrawnKeys keys;

  DrawnMap(Draw draw) {
    super(
        draw,
        new MapStateDescriptor<>(
            "drawn", draw.mapKeys.newSerializer(), Account.SERIALIZER.duplicate()));
    keys = new DrawnKeys(draw.mapKeys, draw.habit);
    reads("get", 4, () -> objects.readOne(state().get(anyKey())));
    reads("contains", 1, () -> state().contains(anyKey()));
    reads("entries", 2, () -> sorted(state().entries(), this::read));
    reads("values", 2, () -> sorted(state().values(), objects::read));
    reads("keys", 1, () -> sorted(state().keys(), key -> "" + keys.kind.number(key)));
    writes("put", 4, () -> state().put(anyKey(), objects.next()));
    writes("putAll", 1, () -> state().putAll(Map.of(anyKey(), objects.create())));
    writes("change and put", 2, this::changeAndPut);
    writes("remove", 2, () -> state().remove(anyKey()));
    writes("Iterator.remove and Entry.setValue", 1, this::editThroughIterator);
    writes("fill", 1, () -> fill(anyWindow()));
    writes("clear", 1, () -> state().clear());
    slides((state, element) -> state.put(anyKey(), element));
    if (draw.ttl != Draw.Ttl.EXPIRING) {
      // Flink counts expired entries here until cleanup has removed them.
      reads("isEmpty", 1, () -> state().isEmpty());
    }
    if (draw.habit == Habit.STOPS_EARLY) {
      reads("iterate and stop early", 12, this::readFirst);
    }
    if (draw.habit == Habit.WRITES_WHILE_ITERATING) {
      reads("remove and replace while iterating", 6, this::removeWhileIterating);
      reads("put new keys while iterating", 6, this::addWhileIterating);
    }
  }

  @Override
  void fill(int window) throws Exception {
    MapState<Object, Account> state = window(window);
    for (int i = 0; i < draw.size.elements; i++) {
      state.put(keys.get(i * 37 % keyCount(), random), objects.next());
    }
  }

  @Override
  Object describe(MapState<Object, Account> state) throws Exception {
    return sorted(
        state.entries(),
        entry -> keys.kind.number(entry.getKey()) + "=" + DrawnObjects.describe(entry.getValue()));
  }

  private int keyCount() {
    return draw.size.elements * 3 / 2;
  }

  private Object anyKey() {
    return keys.get(random.nextInt(keyCount()), random);
  }

  private String read(Map.Entry<Object, Account> entry) {
    return keys.kind.number(entry.getKey()) + "=" + objects.read(entry.getValue());
  }

  private void changeAndPut() throws Exception {
    MapState<Object, Account> state = state();
    Object key = anyKey();
    Account account = state.get(key);
    if (account != null) {
      state.put(key, account.deposit(random.nextInt(100)));
    }
  }

  private void editThroughIterator() throws Exception {
    int removed = random.nextInt(8);
    for (Iterator<Map.Entry<Object, Account>> entries = state().iterator(); entries.hasNext(); ) {
      Map.Entry<Object, Account> entry = entries.next();
      int number = keys.kind.number(entry.getKey());
      if (number % 8 == removed) {
        entries.remove();
      } else if (number % 3 == 0) {
        entry.setValue(new Account("set", number));
      }
    }
  }

  private List<String> readFirst() throws Exception {
    int wanted = 1 + random.nextInt(draw.size.elements);
    List<String> seen = new ArrayList<>();
    for (Map.Entry<Object, Account> entry : state().entries()) {
      seen.add(read(entry));
      if (seen.size() == wanted) {
        break;
      }
    }
    return seen;
  }

  /** Changes only keys that it has seen: RocksDB may or may not have cached those ahead. */
  private List<Integer> removeWhileIterating() throws Exception {
    MapState<Object, Account> state = state();
    List<Integer> seen = new ArrayList<>();
    for (Object key : state.keys()) {
      seen.add(keys.kind.number(key));
      int choice = random.nextInt(8);
      // RocksDB skips an entry if the last one of its cache is gone when it reads on.
      boolean endsCache = seen.size() % ROCKSDB_CACHED_ENTRIES == 0;
      if (choice < 2 && !endsCache) {
        state.remove(key);
      } else if (choice == 2) {
        state.put(key, objects.next());
      } else if (choice == 3 && seen.size() > 1) {
        state.remove(keys.get(seen.get(random.nextInt(seen.size() - 1)), random));
      }
    }
    return seen;
  }

  /** Passes over the new keys, which RocksDB shows only if they lie beyond its cache. */
  private List<Integer> addWhileIterating() throws Exception {
    MapState<Object, Account> state = state();
    List<Integer> seen = new ArrayList<>();
    Set<Integer> added = new HashSet<>();
    for (Object key : state.keys()) {
      if (!added.contains(keys.kind.number(key))) {
        seen.add(keys.kind.number(key));
        int number = random.nextInt(keyCount());
        if (!state.contains(keys.get(number, random))) {
          state.put(keys.get(number, random), objects.next());
          added.add(number);
        }
      }
    }
    return seen;
  }

  private static <T> List<String> sorted(Iterable<T> items, Function<T, String> description) {
    List<String> all = new ArrayList<>();
    for (T item : items) {
      all.add(description.apply(item));
    }
    Collections.sort(all);
    return all;
  }
}
