package io.spillway.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.TreeMap;
import org.apache.flink.api.common.state.MapState;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.base.StringSerializer;

/** Operations on map state, whose values may be null. */
final class MapScript<T> extends StateScript<MapState<String, T>> {
  private final String keyPrefix;
  private final ValueType<T> type;
  private final boolean mutateInPlace;

  MapScript(String name, Namespaces namespaces, ValueType<T> type, boolean mutateInPlace) {
    this(name, namespaces, StringSerializer.INSTANCE, type, mutateInPlace);
  }

  MapScript(
      String name,
      Namespaces namespaces,
      TypeSerializer<String> mapKeys,
      ValueType<T> type,
      boolean mutateInPlace) {
    super(new MapStateDescriptor<>(name, mapKeys, type.serializer), namespaces);
    this.keyPrefix = mapKeys instanceof TrappedSerializer ? Traces.SECRET : "";
    this.type = type;
    this.mutateInPlace = mutateInPlace;
  }

  @Override
  Object operate(MapState<String, T> state, SplittableRandom random) throws Exception {
    String mapKey = makeMapKey(random);
    switch (random.nextInt(9)) {
      case 0:
        state.remove(mapKey);
        return state.isEmpty();
      case 1:
        return state.contains(mapKey) + " " + state.get(mapKey);
      case 2:
        Map<String, T> addition = new HashMap<>();
        do {
          addition.put(makeMapKey(random), makeValue(random));
        } while (random.nextInt(4) != 0);
        state.putAll(addition);
        // The map stays the caller's.
        addition.clear();
        return null;
      case 3:
        return changeOne(state, mapKey, random);
      case 4:
        return changeWhileIterating(state, random.nextLong());
      case 5:
        return sorted(state.keys()) + " " + sorted(state.values());
      default:
        state.put(mapKey, makeValue(random));
        return null;
    }
  }

  private T changeOne(MapState<String, T> state, String mapKey, SplittableRandom random)
      throws Exception {
    T value = state.get(mapKey);
    if (value == null) {
      return null;
    }
    T changed = type.change(value, random.nextInt(100));
    if (!mutateInPlace || random.nextBoolean()) {
      state.put(mapKey, changed);
    }
    return changed;
  }

  private List<String> changeWhileIterating(MapState<String, T> state, long salt) throws Exception {
    List<String> seen = new ArrayList<>();
    for (Iterator<Map.Entry<String, T>> entries = state.iterator(); entries.hasNext(); ) {
      Map.Entry<String, T> entry = entries.next();
      seen.add(entry.getKey() + "=" + entry.getValue());
      SplittableRandom forEntry = new SplittableRandom(salt + entry.getKey().hashCode());
      int choice = forEntry.nextInt(5);
      if (choice == 0) {
        entries.remove();
        seen.add("removed " + entry.getKey());
      } else if (choice == 1) {
        seen.add("replaced " + entry.setValue(makeValue(forEntry)));
      } else if (choice == 2) {
        state.put(entry.getKey(), makeValue(forEntry));
      } else if (choice == 3 && mutateInPlace && entry.getValue() != null) {
        type.change(entry.getValue(), forEntry.nextInt(100));
      }
    }
    if (state.isEmpty()) {
      // Flink's backends disagree on whether scans list a map that its iterator has emptied.
      state.clear();
      seen.add("empty");
    }
    return sorted(seen);
  }

  private String makeMapKey(SplittableRandom random) {
    return keyPrefix + "k".repeat(random.nextInt(10));
  }

  private T makeValue(SplittableRandom random) {
    return random.nextInt(5) == 0 ? null : type.make(random);
  }

  @Override
  String read(MapState<String, T> state) throws Exception {
    Map<String, T> entries = new TreeMap<>();
    for (Map.Entry<String, T> entry : state.entries()) {
      assertThat(entries).doesNotContainKey(entry.getKey());
      entries.put(entry.getKey(), entry.getValue());
    }
    return entries.toString();
  }

  private static List<String> sorted(Iterable<?> elements) {
    List<String> texts = new ArrayList<>();
    elements.forEach(element -> texts.add(String.valueOf(element)));
    Collections.sort(texts);
    return texts;
  }
}
