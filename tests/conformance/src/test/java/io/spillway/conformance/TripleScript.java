package io.spillway.conformance;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SortedMap;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.MapState;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.runtime.state.KeyedStateBackend;
import org.apache.flink.runtime.state.VoidNamespace;
import org.apache.flink.runtime.state.VoidNamespaceSerializer;

/**
 * A value, a list and a map of numbers, with a TTL or with a serializer that can be swapped between
 * restores. A few keys' collections grow large. What has expired does not count, wherever it still
 * is.
 */
final class TripleScript implements Script {
  private final String name;
  private final StateTtlConfig ttl;
  private ValueStateDescriptor<Long> value;
  private ListStateDescriptor<Long> list;
  private MapStateDescriptor<Long, Long> map;
  private boolean wide;

  TripleScript(String name, StateTtlConfig ttl) {
    this.name = name;
    this.ttl = ttl;
    swapSerializer();
  }

  /** Only backends that are started after this may be used. */
  void swapSerializer() {
    wide = !wide;
    NumberSerializer numbers = new NumberSerializer(wide);
    value = new ValueStateDescriptor<>(name + " value", numbers);
    list = new ListStateDescriptor<>(name + " list", numbers);
    map = new MapStateDescriptor<>(name + " map", numbers, numbers);
    if (ttl.isEnabled()) {
      List.of(value, list, map).forEach(descriptor -> descriptor.enableTimeToLive(ttl));
    }
  }

  @Override
  public String step(Operator operator, Object key, SplittableRandom random) throws Exception {
    register(operator);
    int count = Math.floorMod(key.hashCode(), 16) == 0 ? 300 : 2;
    switch (random.nextInt(12)) {
      case 0:
        operator.state(key, List.of(value, list, map).get(random.nextInt(3))).clear();
        break;
      case 1:
      case 2:
        return read(operator, key);
      case 3:
      case 4:
        operator.state(key, value).update((long) random.nextInt());
        break;
      case 5:
      case 6:
        operator
            .state(key, list)
            .addAll(random.longs(count, 0, 1000).boxed().collect(Collectors.toList()));
        break;
      default:
        MapState<Long, Long> numbers = operator.state(key, map);
        for (long mapKey : random.longs(count, 0, 4 * count).toArray()) {
          if (random.nextInt(4) == 0) {
            numbers.remove(mapKey);
          } else {
            numbers.put(mapKey, (long) random.nextInt());
          }
        }
    }
    return "";
  }

  @Override
  public SortedMap<String, String> scan(Operator operator, SplittableRandom random)
      throws Exception {
    return contents(operator);
  }

  @Override
  public SortedMap<String, String> contents(Operator operator) throws Exception {
    register(operator);
    SortedMap<String, String> contents = new TreeMap<>();
    for (Subtask subtask : operator.subtasks) {
      for (var descriptor : List.of(value, list, map)) {
        for (Object key :
            subtask.backend.getKeys(descriptor.getName(), VoidNamespace.INSTANCE).toArray()) {
          contents.put(key.toString(), read(operator, key));
        }
      }
    }
    contents.values().removeIf("null [] {}"::equals);
    return contents;
  }

  /** In all subtasks at once, as a function's {@code open} does. */
  private void register(Operator operator) throws Exception {
    for (Subtask subtask : operator.subtasks) {
      KeyedStateBackend<Object> backend = subtask.backend;
      backend.getOrCreateKeyedState(VoidNamespaceSerializer.INSTANCE, value);
      backend.getOrCreateKeyedState(VoidNamespaceSerializer.INSTANCE, list);
      backend.getOrCreateKeyedState(VoidNamespaceSerializer.INSTANCE, map);
    }
  }

  private String read(Operator operator, Object key) throws Exception {
    List<Long> elements = new ArrayList<>();
    Objects.requireNonNullElse(operator.state(key, list).get(), elements).forEach(elements::add);
    Map<Long, Long> entries = new TreeMap<>();
    operator
        .state(key, map)
        .entries()
        .forEach(entry -> entries.put(entry.getKey(), entry.getValue()));
    return operator.state(key, value).value() + " " + elements + " " + entries;
  }

  @Override
  public String toString() {
    return name;
  }
}
