package io.spillway.conformance;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.api.common.state.ValueStateDescriptor;

/**
 * Adds to a value, a list and a map that have a TTL. They have one key, so that they soon are
 * large.
 */
final class ExpiringScript implements Script {
  private final ValueStateDescriptor<String> value;
  private final ListStateDescriptor<String> list;
  private final MapStateDescriptor<String, String> map;
  private final ValueType<String> type;
  private final Object key;

  ExpiringScript(Duration ttl, ValueType<String> type, Object key) {
    this.type = type;
    this.key = key;
    value = new ValueStateDescriptor<>("expiring values", type.serializer);
    list = new ListStateDescriptor<>("expiring lists", type.serializer);
    map = new MapStateDescriptor<>("expiring maps", type.serializer, type.serializer);
    StateTtlConfig config = StateTtlConfig.newBuilder(ttl).cleanupFullSnapshot().build();
    Stream.of(value, list, map).forEach(descriptor -> descriptor.enableTimeToLive(config));
  }

  @Override
  public String step(Operator operator, Object ignored, SplittableRandom random) throws Exception {
    operator.state(key, value).update(type.make(random));
    for (int i = 0; i < 3; i++) {
      operator.state(key, list).add(type.make(random));
      operator.state(key, map).put(Traces.SECRET + random.nextInt(12), type.make(random));
    }
    return random.nextInt(3) == 0 ? read(operator) : "";
  }

  @Override
  public SortedMap<String, String> scan(Operator operator, SplittableRandom random) {
    return new TreeMap<>();
  }

  @Override
  public SortedMap<String, String> contents(Operator operator) throws Exception {
    return new TreeMap<>(Map.of("all", read(operator)));
  }

  private String read(Operator operator) throws Exception {
    List<String> elements = new ArrayList<>();
    operator.state(key, list).get().forEach(elements::add);
    Map<String, String> entries = new TreeMap<>();
    for (Map.Entry<String, String> entry : operator.state(key, map).entries()) {
      entries.put(entry.getKey(), entry.getValue());
    }
    return operator.state(key, value).value() + elements + entries;
  }

  @Override
  public String toString() {
    return "expiring states";
  }
}
