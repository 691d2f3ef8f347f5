package io.spillway.conformance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.spillway.conformance.TypeChange.Version;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.MapState;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.state.StateDescriptor;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeutils.base.IntSerializer;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.util.StateMigrationException;
import org.apache.flink.util.TemporaryClassLoaderContext;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Flink's own serializers change between two runs of a job. Each case runs on {@code hashmap} too,
 * which shows that what it expects is Flink's behaviour.
 */
class TypeChangeTest {
  private static final String HASHMAP = "hashmap";
  private static final int KEYS = 60;
  private static final int LARGE_KEYS = 2;
  private static final int LARGE_SIZE = 3_000;

  static Stream<Arguments> allowed() throws IOException {
    return onEachBackend(TypeChange.allowed());
  }

  static Stream<Arguments> refused() throws IOException {
    return onEachBackend(TypeChange.refused());
  }

  private static Stream<Arguments> onEachBackend(List<TypeChange> changes) {
    return changes.stream()
        .flatMap(
            change ->
                Stream.of(HASHMAP, "always", "never")
                    .map(backend -> Arguments.of(change, backend)));
  }

  @ParameterizedTest(name = "{0}, on {1}")
  @MethodSource("allowed")
  void valuesListsAndMapsAreUpgraded(TypeChange change, String backend) throws Exception {
    assertUpgraded(change, backend, List.of(Kind.VALUE, Kind.LIST, Kind.MAP));
  }

  @ParameterizedTest(name = "{0}, on {1}")
  @MethodSource("allowed")
  void mapKeysAreUpgraded(TypeChange change, String backend) throws Exception {
    assertUpgraded(change, backend, List.of(Kind.MAP_KEYS));
  }

  @ParameterizedTest(name = "{0}, on {1}")
  @MethodSource("refused")
  void incompatibleChangeFails(TypeChange change, String backend) throws Exception {
    List<KeyedStateHandle> checkpoint = fill(change.before, backend, List.of(Kind.values()));
    // Hashmap makes objects as it restores, and so may fail before it compares the serializers.
    Class<?> failure = backend.equals(HASHMAP) ? Exception.class : StateMigrationException.class;
    for (Kind kind : Kind.values()) {
      assertThatThrownBy(
              () -> {
                try (Operator next = new Operator(config(backend), Shape.USUAL, 1, checkpoint)) {
                  next.state(key(0), kind.describe(change.after));
                }
              },
              "%s",
              kind)
          .isInstanceOf(failure);
    }
  }

  /** The second run leaves the odd keys alone, so the third meets records that nobody has read. */
  private static void assertUpgraded(TypeChange change, String backend, List<Kind> kinds)
      throws Exception {
    List<KeyedStateHandle> checkpoint = fill(change.before, backend, kinds);
    try (Operator second = new Operator(config(backend), Shape.USUAL, 1, checkpoint)) {
      for (Kind kind : kinds) {
        for (int key = 0; key < KEYS; key += 2) {
          kind.expect(second, change.after, key, sizeOf(key));
          kind.add(second, change.after, key, sizeOf(key), sizeOf(key) + 1);
        }
      }
      checkpoint = second.checkpoint().write();
    }
    try (Operator third = new Operator(config(backend), Shape.USUAL, 1, checkpoint)) {
      for (Kind kind : kinds) {
        for (int key = 0; key < KEYS; key++) {
          kind.expect(third, change.after, key, sizeOf(key) + (key % 2 == 0 ? 1 : 0));
        }
      }
    }
  }

  private static List<KeyedStateHandle> fill(Version version, String backend, List<Kind> kinds)
      throws Exception {
    // Avro finds classes through the thread, as it does in a task.
    try (var classes = TemporaryClassLoaderContext.of(version.classes);
        Operator first = new Operator(config(backend), Shape.USUAL)) {
      for (Kind kind : kinds) {
        for (int key = 0; key < KEYS; key++) {
          kind.add(first, version, key, 0, sizeOf(key));
        }
      }
      if (backend.equals("always")) {
        first.awaitGaugeAbove("spilledEntries", 0);
      }
      return first.checkpoint().write();
    }
  }

  private static Configuration config(String backend) {
    return backend.equals(HASHMAP)
        ? Backends.hashmap()
        : Backends.spillway(Map.of("mode", backend));
  }

  private static String key(int key) {
    return "key " + key;
  }

  private static int sizeOf(int key) {
    return key < LARGE_KEYS ? LARGE_SIZE : 1 + key % 3;
  }

  /** Where a state has the type. Each key has the elements from its own number on. */
  private enum Kind {
    /** Keeps only the last element. */
    VALUE,
    LIST,
    MAP,
    MAP_KEYS;

    StateDescriptor<?, ?> describe(Version version) {
      switch (this) {
        case VALUE:
          return value(version);
        case LIST:
          return list(version);
        default:
          return map(version);
      }
    }

    void add(Operator operator, Version version, int key, int from, int to) throws Exception {
      switch (this) {
        case VALUE:
          operator.state(key(key), value(version)).update(version.element(key + to - 1));
          break;
        case LIST:
          operator.state(key(key), list(version)).addAll(elements(version, key + from, key + to));
          break;
        default:
          operator.state(key(key), map(version)).putAll(entries(version, key + from, key + to));
      }
    }

    void expect(Operator operator, Version version, int key, int size) throws Exception {
      String what = this + " of " + key(key);
      switch (this) {
        case VALUE:
          assertThat(operator.state(key(key), value(version)).value())
              .as(what)
              .isEqualTo(version.element(key + size - 1));
          break;
        case LIST:
          List<Object> found = new ArrayList<>();
          operator.state(key(key), list(version)).get().forEach(found::add);
          assertThat(found).as(what).isEqualTo(elements(version, key, key + size));
          break;
        default:
          expectEntries(
              what, operator.state(key(key), map(version)), entries(version, key, key + size));
      }
    }

    private static void expectEntries(
        String what, MapState<Object, Object> map, Map<Object, Object> expected) throws Exception {
      Map<Object, Object> lookedUp = new HashMap<>();
      for (Object mapKey : expected.keySet()) {
        lookedUp.put(mapKey, map.get(mapKey));
      }
      assertThat(lookedUp).as("%s, by key", what).isEqualTo(expected);

      Map<Object, Object> iterated = new HashMap<>();
      for (Map.Entry<Object, Object> entry : map.entries()) {
        assertThat(iterated.put(entry.getKey(), entry.getValue())).as("%s, again", what).isNull();
      }
      assertThat(iterated).as("%s, iterated", what).isEqualTo(expected);
    }

    private ValueStateDescriptor<Object> value(Version version) {
      return new ValueStateDescriptor<>(name(), version.newSerializer());
    }

    private ListStateDescriptor<Object> list(Version version) {
      return new ListStateDescriptor<>(name(), version.newSerializer());
    }

    @SuppressWarnings("unchecked")
    private MapStateDescriptor<Object, Object> map(Version version) {
      MapStateDescriptor<?, ?> map =
          this == MAP
              ? new MapStateDescriptor<>(name(), IntSerializer.INSTANCE, version.newSerializer())
              : new MapStateDescriptor<>(name(), version.newSerializer(), IntSerializer.INSTANCE);
      return (MapStateDescriptor<Object, Object>) map;
    }

    private static List<Object> elements(Version version, int from, int to) {
      return IntStream.range(from, to).mapToObj(version::element).collect(Collectors.toList());
    }

    private Map<Object, Object> entries(Version version, int from, int to) {
      IntFunction<Object> mapKeys = this == MAP ? Integer::valueOf : version::element;
      IntFunction<Object> values = this == MAP ? version::element : Integer::valueOf;
      return IntStream.range(from, to)
          .boxed()
          .collect(Collectors.toMap(mapKeys::apply, values::apply));
    }
  }
}
