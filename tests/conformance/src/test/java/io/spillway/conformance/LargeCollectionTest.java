package io.spillway.conformance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.lang.ref.Reference;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.StreamSupport;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.MapState;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.common.typeutils.base.LongSerializer;
import org.apache.flink.api.common.typeutils.base.StringSerializer;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.queryablestate.client.state.serialization.KvStateSerializer;
import org.apache.flink.runtime.state.VoidNamespace;
import org.apache.flink.runtime.state.VoidNamespaceSerializer;
import org.apache.flink.runtime.state.internal.InternalListState;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Lists and maps that are too large for the heap behave as small ones do. */
@Tag("integration")
class LargeCollectionTest {
  /** Enough to stay in the store, unless it is a map and checkpoints are full ones. */
  private static final int ELEMENTS = 99_999;

  private final ListStateDescriptor<long[]> lists =
      new ListStateDescriptor<>("lists", long[].class);
  private final MapStateDescriptor<String, long[]> maps =
      new MapStateDescriptor<>("maps", String.class, long[].class);

  @ParameterizedTest(name = "{0}")
  @MethodSource("io.spillway.conformance.Setup#all")
  void matchHashmapThroughEveryKindOfSnapshot(Setup setup) throws Exception {
    try (Twins twins =
        new Twins(setup, Shape.USUAL.withManagedBytes(4 << 20), Script.bulky(setup.sharesValues()))
            .withKeys(30)) {
      twins.run(2_500);
      twins.scan();
      var atBarrier = twins.expectedContents();
      PendingSnapshot checkpoint = twins.tested().checkpoint();
      PendingSnapshot savepoint = twins.tested().savepoint(SavepointFormatType.CANONICAL);
      twins.run(1_000);
      twins.assertRestoresTo(checkpoint.write(), atBarrier);
      twins.assertRestoresTo(savepoint.write(), atBarrier);
      twins.restartFromCheckpoint(2);
      twins.run(1_000);
      twins.assertSameContents();
    }
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("io.spillway.conformance.Setup#all")
  void goToHashmapAndComeBackInBothItsFormats(Setup setup) throws Exception {
    try (Operator operator = filled(setup);
        Operator hashmap =
            new Operator(
                Backends.hashmap(),
                Shape.USUAL,
                1,
                operator.savepoint(SavepointFormatType.CANONICAL).write())) {
      assertHolds(hashmap, 0);
      for (PendingSnapshot snapshot :
          List.of(hashmap.checkpoint(), hashmap.savepoint(SavepointFormatType.CANONICAL))) {
        try (Operator restored = new Operator(setup.config(), Shape.USUAL, 2, snapshot.write())) {
          assertHolds(restored, 0);
          restored.idleUntil(() -> entries(restored) > ELEMENTS);
          assertThat(entries(restored))
              .as("a map's elements, and a list's chunks")
              .isGreaterThan(ELEMENTS + 100);
        }
      }
    }
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("io.spillway.conformance.Setup#shared")
  void changesInPlaceAreKeptAndSpareAnEarlierSnapshot(Setup setup) throws Exception {
    var totals = new ValueStateDescriptor<>("total", long[].class);
    try (Operator operator = filled(setup)) {
      operator.state("key", totals).update(new long[1]);
      PendingSnapshot before = operator.checkpoint();
      // The walk must not make the backend lose sight of this.
      long[] total = operator.state("key", totals).value();
      var backend = operator.subtasks.get(0).backend;
      for (long[] element :
          backend
              .getPartitionedState(VoidNamespace.INSTANCE, VoidNamespaceSerializer.INSTANCE, lists)
              .get()) {
        element[0] += 7;
        total[0]++;
      }
      operator.state("key", maps).values().forEach(element -> element[0] += 7);

      assertHolds(operator, 7);
      assertThat(operator.state("key", totals).value()).containsExactly(ELEMENTS);
      try (Operator restored = new Operator(setup.config(), Shape.USUAL, 1, before.write())) {
        assertHolds(restored, 0);
      }
    }
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("io.spillway.conformance.Setup#shared")
  void anElementThatWasJustAddedCanBeChangedWhenItsCollectionLeavesTheHeap(Setup setup)
      throws Exception {
    try (Operator operator = new Operator(setup.config(), Shape.USUAL)) {
      ListState<long[]> list = operator.state("key", lists);
      MapState<String, long[]> map = operator.state("key", maps);
      for (int i = 0; i < ELEMENTS; i += 3) {
        long[][] added = new long[6][1];
        for (int j = 0; j < 3; j++) {
          list.add(added[j]);
          map.put(Integer.toString(i + j), added[3 + j]);
        }
        for (int j = 0; j < added.length; j++) {
          added[j][0] = i + j % 3;
        }
      }
      assertHolds(operator, 0);
    }
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("io.spillway.conformance.Setup#shared")
  void iteratorsRemoveAndLeaveNothingBehind(Setup setup) throws Exception {
    try (Operator operator = filled(setup)) {
      for (int divisor : new int[] {3, 1}) {
        for (Iterable<long[]> elements :
            List.of(operator.state("key", lists).get(), operator.state("key", maps).values())) {
          for (Iterator<long[]> each = elements.iterator(); each.hasNext(); ) {
            if (each.next()[0] % divisor == 0) {
              each.remove();
            }
          }
        }
        int left = ELEMENTS - ELEMENTS / divisor;
        assertThat(operator.state("key", maps).values())
            .hasSize(left)
            .noneMatch(element -> element[0] % 3 == 0);
        assertThat(
                Objects.requireNonNullElse(operator.state("key", lists).get(), List.<long[]>of()))
            .hasSize(left)
            .noneMatch(element -> element[0] % 3 == 0);
      }
      assertThat(operator.state("key", lists).get()).isNull();
      assertNothingIsLeft(operator);
    }
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("io.spillway.conformance.Setup#all")
  void aClearedListCanBeReadUntilTheRecordEnds(Setup setup) throws Exception {
    try (Operator operator = filled(setup)) {
      operator.state("key", maps).clear();
      ListState<long[]> list = operator.state("key", lists);
      List<long[]> elements = (List<long[]>) list.get();
      list.update(elements);
      list.clear();
      assertThat(elements.size()).isEqualTo(ELEMENTS);
      assertThat(IntStream.of(5, 70_000, 6).mapToLong(index -> elements.get(index)[0]))
          .containsExactly(5L, 70_000L, 6L);

      assertNothingIsLeft(operator);
      assertThatThrownBy(() -> elements.iterator().next())
          .hasMessageContainingAll("'lists'", "Copy its elements");
    }
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("io.spillway.conformance.Setup#all")
  void mergeAcrossNamespacesAndAnswerQueries(Setup setup) throws Exception {
    var numbers = new ListStateDescriptor<>("numbers", Types.LONG);
    try (Operator operator = new Operator(setup.config(), Shape.USUAL)) {
      var backend = operator.select("key").backend;
      @SuppressWarnings("unchecked")
      var list =
          (InternalListState<Object, String, Long>)
              backend.getPartitionedState("", StringSerializer.INSTANCE, numbers);
      long[] ends = {0, 200_000, 200_003, 400_000};
      for (int part = 0; part < 3; part++) {
        list.setCurrentNamespace("part " + part);
        list.addAll(
            LongStream.range(ends[part], ends[part + 1]).boxed().collect(Collectors.toList()));
      }
      list.mergeNamespaces("all", List.of("part 0", "part 1", "part 2"));

      assertThat(backend.getKeysAndNamespaces("numbers")).containsExactly(Tuple2.of("key", "all"));
      byte[] query =
          KvStateSerializer.serializeKeyAndNamespace(
              "key", backend.getKeySerializer(), "all", StringSerializer.INSTANCE);
      byte[] answer =
          list.getSerializedValue(
              query,
              backend.getKeySerializer(),
              StringSerializer.INSTANCE,
              list.getValueSerializer());
      assertThat(KvStateSerializer.deserializeList(answer, LongSerializer.INSTANCE))
          .isEqualTo(LongStream.range(0, ends[3]).boxed().collect(Collectors.toList()));
    }
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("io.spillway.conformance.Setup#all")
  void aListCanBeEvictedFromAndSortedAsWindowFunctionsDo(Setup setup) throws Exception {
    try (Operator operator = new Operator(setup.config(), Shape.USUAL)) {
      for (int size : new int[] {2_000, 2 * ELEMENTS}) {
        for (int i = 0; i < size; i++) {
          operator.state("key " + size, lists).add(new long[] {-i});
          // Others push the list out of the cache.
          for (int other = 0; i % 500 == 0 && i < 2_000 && other < 200; other++) {
            operator.state("other " + other, lists).add(new long[1]);
          }
        }
        ListState<long[]> state = operator.state("key " + size, lists);
        List<long[]> list = (List<long[]>) state.get();
        Iterator<long[]> oldest = list.iterator();
        for (int i = 0; i < 300; i++) {
          oldest.next();
          oldest.remove();
        }
        list.sort(Comparator.comparingLong(element -> element[0]));
        state.update(list);
        assertThat(
                StreamSupport.stream(state.get().spliterator(), false)
                    .mapToLong(element -> element[0])
                    .toArray())
            .isEqualTo(LongStream.rangeClosed(1 - size, -300).toArray());
      }
    }
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("io.spillway.conformance.Setup#shared")
  void aListThatTheJobHoldsShowsWhatIsAdded(Setup setup) throws Exception {
    try (Operator operator = new Operator(setup.config(), Shape.USUAL)) {
      operator.state("key", lists).add(new long[1]);
      for (int size = 2; size < 200; size++) {
        ListState<long[]> state = operator.state("key", lists);
        Iterable<long[]> all = state.get();
        state.add(new long[5_000]);
        assertThat(all).hasSize(size);
      }
    }
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("io.spillway.conformance.Setup#shared")
  void aViewOfAClearedMapShowsWhatWasCleared(Setup setup) throws Exception {
    try (Operator operator = filled(setup)) {
      MapState<String, long[]> map = operator.state("key", maps);
      Iterable<long[]> values = map.values();
      map.get("5")[0] = -5;
      map.clear();
      map.put("new", new long[] {-1});
      assertThat(StreamSupport.stream(values.spliterator(), false).mapToLong(it -> it[0]).sum())
          .isEqualTo(LongStream.range(0, ELEMENTS).sum() - 10);
      assertThat(map.keys()).containsExactly("new");
    }
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("io.spillway.conformance.Setup#shared")
  void elementsThatTheJobHoldsForLongKeepTheirChanges(Setup setup) throws Exception {
    try (Operator operator = new Operator(setup.config(), Shape.USUAL)) {
      List<long[]> held = new ArrayList<>();
      for (int i = 0; i < ELEMENTS; i++) {
        held.addAll(List.of(new long[] {i, 0, 0}, new long[] {i}));
        operator.state("key", lists).add(held.get(2 * i));
        operator.state("key", maps).put(Integer.toString(i), held.get(2 * i + 1));
      }
      operator.checkpoint().write();
      held.forEach(element -> element[0] += 7);
      try (Operator restored =
          new Operator(setup.config(), Shape.USUAL, 1, operator.checkpoint().write())) {
        assertHolds(restored, 7);
      }
      held.forEach(element -> element[0] += 7);
      assertHolds(operator, 14);
      Reference.reachabilityFence(held);
    }
  }

  @Test
  void aListThatIsDrainedStaysEmpty() throws Exception {
    try (Operator operator = Operator.spillingAtOnce()) {
      for (int i = 0; i < ELEMENTS; i++) {
        operator.state("key", lists).add(new long[] {i, 0, 0});
      }
      // Reads of this state come to expect the store.
      for (int i = 0; i < 2000; i++) {
        operator.state("other " + i % 500, lists).get();
        operator.state("other " + i % 500, lists).add(new long[1]);
      }
      for (Iterator<long[]> each = operator.state("key", lists).get().iterator();
          each.hasNext(); ) {
        each.next();
        each.remove();
      }
      assertThat(operator.state("key", lists).get()).isNull();
    }
  }

  @Test
  void equalKeysWithOtherBytesAreOneKeyOfALargeMap() throws Exception {
    var sets = new MapStateDescriptor<>("sets", Types.MAP(Types.INT, Types.INT), Types.INT);
    Configuration config = Backends.incremental(Backends.spillway(Map.of()));
    try (Operator operator = new Operator(config, Shape.USUAL)) {
      for (int i = 0; i < ELEMENTS / 5; i++) {
        operator.state("key", sets).put(pairs(i, -1), i);
      }
      try (Operator restored =
          new Operator(config, Shape.USUAL, 1, operator.checkpoint().write())) {
        for (Operator each : List.of(operator, restored)) {
          MapState<Map<Integer, Integer>, Integer> map = each.state("key", sets);
          assertThat(map.get(pairs(-1, 7))).isEqualTo(7);
          map.put(pairs(-1, 7), 70);
          map.remove(pairs(-1, 8));
          assertThat(map.get(pairs(7, -1))).isEqualTo(70);
          assertThat(map.contains(pairs(8, -1))).isFalse();
          assertThat(map.values()).hasSize(ELEMENTS / 5 - 1);
          assertThat(each.gauge("spilledEntries")).isGreaterThan(ELEMENTS / 10);
        }
      }
    }
  }

  /** Its bytes depend on the order. */
  private static Map<Integer, Integer> pairs(int first, int second) {
    Map<Integer, Integer> map = new LinkedHashMap<>();
    map.put(first, 0);
    map.put(second, 0);
    return map;
  }

  @Test
  void elementsThatAPageLeavesOutAreFetchedSingly() throws Exception {
    try (Operator operator =
        new Operator(
            Backends.incremental(Backends.spillway(Map.of("values", "copied"))), Shape.USUAL)) {
      for (int i = 100; i < 200; i++) {
        operator.state("key", maps).put("k" + i, new long[i << 6]);
      }
      MapState<String, long[]> map = operator.state("key", maps);
      List<Integer> lengths = new ArrayList<>();
      for (long[] element : map.values()) {
        lengths.add(element.length >> 6);
        map.remove("k199");
      }
      // RocksDB's iterator shows what it had when it began.
      assertThat(lengths).isEqualTo(IntStream.range(100, 200).boxed().collect(Collectors.toList()));
    }
  }

  @Test
  void keysWithoutEqualsAreFoundByTheirBytesInALargeMap() throws Exception {
    MapStateDescriptor<Tuple2<byte[], Integer>, Integer> tuples =
        new MapStateDescriptor<>(
            "tuples", Types.TUPLE(Types.PRIMITIVE_ARRAY(Types.BYTE), Types.INT), Types.INT);
    try (Operator operator =
        new Operator(Backends.incremental(Backends.spillway(Map.of())), Shape.USUAL)) {
      for (int i = 0; i < ELEMENTS; i++) {
        operator.state("key", tuples).put(Tuple2.of(new byte[1], i), i);
      }
      MapState<Tuple2<byte[], Integer>, Integer> map = operator.state("key", tuples);
      assertThat(map.values()).hasSize(ELEMENTS);
      assertThat(map.get(Tuple2.of(new byte[1], 5))).isEqualTo(5);
      assertThat(map.contains(null)).isFalse();
      map.clear();
      assertNothingIsLeft(operator);
    }
  }

  @Test
  void arraysAndNullAreKeysOfALargeMap() throws Exception {
    var arrays = new MapStateDescriptor<>("arrays", byte[].class, Integer.class);
    try (Operator operator =
        new Operator(Backends.spillway(Map.of("mode", "always")), Shape.USUAL)) {
      for (int i = 0; i < ELEMENTS; i++) {
        operator.state("key", arrays).put(Integer.toString(i).getBytes(), i);
        operator.state("key", maps).put(i == 7 ? null : "k" + i, i == 8 ? null : new long[] {i});
      }
      assertThat(operator.state("key", arrays).get("77".getBytes())).isEqualTo(77);
      MapState<String, long[]> map = operator.state("key", maps);
      assertThat(map.get(null)).containsExactly(7);
      assertThat(map.contains("k8")).isTrue();
      assertThat(map.get("k8")).isNull();
      assertThat(map.keys()).hasSize(ELEMENTS).containsOnlyOnce((String) null);
    }
  }

  @Test
  void aListTooLargeForACanonicalSavepointIsRefusedByName() throws Exception {
    long[] megabyte = new long[1 << 17];
    try (Operator operator =
        new Operator(
            Backends.spillway(Map.of("mode", "always", "values", "copied")), Shape.USUAL)) {
      for (long i = 0; i <= Runtime.getRuntime().maxMemory() >> 23; i++) {
        operator.state("key", lists).add(megabyte);
      }
      assertThatThrownBy(operator.savepoint(SavepointFormatType.CANONICAL)::write)
          .hasMessageContainingAll("'lists'", "--type native");
    }
  }

  private Operator filled(Setup setup) throws Exception {
    Operator operator = new Operator(setup.config(), Shape.USUAL);
    for (int i = 0; i < ELEMENTS; i++) {
      operator.state("key", lists).add(new long[] {i, 0, 0});
      operator.state("key", maps).put(Integer.toString(i), new long[] {i});
    }
    return operator;
  }

  private void assertHolds(Operator operator, long added) throws Exception {
    long[] expected = LongStream.range(added, added + ELEMENTS).toArray();
    assertThat(
            StreamSupport.stream(operator.state("key", lists).get().spliterator(), false)
                .mapToLong(element -> element[0])
                .toArray())
        .isEqualTo(expected);
    long[] found = new long[ELEMENTS];
    int count = 0;
    for (Map.Entry<String, long[]> entry : operator.state("key", maps).entries()) {
      found[Integer.parseInt(entry.getKey())] = entry.getValue()[0];
      count++;
    }
    assertThat(found).isEqualTo(expected);
    assertThat(count).isEqualTo(ELEMENTS);
  }

  private static void assertNothingIsLeft(Operator operator) throws InterruptedException {
    operator.idleUntil(() -> entries(operator) + operator.gauge("spilledBytes") == 0);
    assertThat(entries(operator) + operator.gauge("spilledBytes")).isZero();
  }

  private static long entries(Operator operator) {
    return operator.gauge("heapEntries") + operator.gauge("spilledEntries");
  }
}
