package io.spillway.jmh;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.flink.api.common.state.MapState;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;

/** The operations of a {@link MapState}. */
final class Maps extends KeyedSubject {
  private static final long FIRST_MAP_KEY = 1000;

  private final MapState<Long, Long> state;
  private final Map<Long, Long> inEvenPasses = numbers(-2000);
  private final Map<Long, Long> inOddPasses = numbers(-3000);

  private Maps(Subtask task, MapStateDescriptor<Long, Long> descriptor) throws Exception {
    super(task);
    state = task.state(descriptor);
  }

  static Maps plain(Subtask task) throws Exception {
    return new Maps(task, descriptor());
  }

  static Maps withTtl(Subtask task) throws Exception {
    return new Maps(task, expiring(descriptor()));
  }

  long get() throws Exception {
    return state.get(presentKey());
  }

  /** Finds every other key that it asks for. */
  long contains() throws Exception {
    return state.contains(oneOfFirst(2 * COLLECTION_SIZE)) ? 1 : 0;
  }

  void put() throws Exception {
    state.put(presentKey(), -task.freshNumber());
  }

  void putAll() throws Exception {
    state.putAll(task.pass() % 2 == 0 ? inEvenPasses : inOddPasses);
  }

  void remove() throws Exception {
    state.remove(presentKey());
  }

  void add() throws Exception {
    state.put(presentKey() + COLLECTION_SIZE, task.freshNumber());
  }

  void removeAdded() throws Exception {
    state.remove(presentKey() + COLLECTION_SIZE);
  }

  long isEmpty() throws Exception {
    return state.isEmpty() ? 0 : 1;
  }

  long keys() throws Exception {
    return sum(state.keys());
  }

  long values() throws Exception {
    return sum(state.values());
  }

  long entries() throws Exception {
    long sum = 0;
    for (Map.Entry<Long, Long> entry : state.entries()) {
      sum += entry.getKey() * entry.getValue();
    }
    return sum;
  }

  void clear() {
    state.clear();
  }

  @Override
  public void fill() throws Exception {
    state.putAll(numbers(task.freshNumber()));
  }

  @Override
  public int entriesPerKey() {
    return COLLECTION_SIZE;
  }

  @Override
  void readInto(List<Long> contents) throws Exception {
    Map<Long, Long> sorted = new TreeMap<>();
    state.entries().forEach(entry -> sorted.put(entry.getKey(), entry.getValue()));
    sorted.forEach((key, value) -> contents.add((key << 32) + value));
  }

  private long presentKey() {
    return oneOfFirst(COLLECTION_SIZE);
  }

  private long oneOfFirst(int mapKeys) {
    return FIRST_MAP_KEY + (task.key() / 2 + task.pass()) % mapKeys;
  }

  private static MapStateDescriptor<Long, Long> descriptor() {
    return new MapStateDescriptor<>("map", Types.LONG, Types.LONG);
  }

  private static Map<Long, Long> numbers(long firstValue) {
    Map<Long, Long> numbers = new HashMap<>();
    for (int i = 0; i < COLLECTION_SIZE; i++) {
      numbers.put(FIRST_MAP_KEY + i, firstValue + i);
    }
    return numbers;
  }

  private static long sum(Iterable<Long> numbers) {
    long sum = 0;
    for (long number : numbers) {
      sum += number;
    }
    return sum;
  }
}
