package io.spillway.conformance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.MapState;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.base.GenericArraySerializer;
import org.apache.flink.api.common.typeutils.base.IntSerializer;
import org.apache.flink.api.common.typeutils.base.array.BytePrimitiveArraySerializer;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.VoidNamespace;
import org.apache.flink.streaming.api.operators.TimerHeapInternalTimer;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What is over a limit is refused by name in either tier, and what is just under it works. */
class LimitsTest {
  private static final int MAX_KEY_BYTES = 16 << 20;
  private static final int MAX_TABLES = 32_767;

  /** A string's length takes four bytes at this size. */
  private static final String LONGEST = padded(MAX_KEY_BYTES - 4);

  private static final String TOO_LONG = padded(MAX_KEY_BYTES - 3);

  /** Serializes to 1.1 GB, and takes 1 MB of heap. */
  private static final byte[][] HUGE =
      Collections.nCopies(1100, new byte[1_000_000]).toArray(new byte[0][]);

  private static final TypeSerializer<byte[][]> ARRAYS =
      new GenericArraySerializer<>(byte[].class, BytePrimitiveArraySerializer.INSTANCE);
  private static final ValueStateDescriptor<String> VALUE =
      new ValueStateDescriptor<>("value", Types.STRING);
  private static final MapStateDescriptor<String, String> MAP =
      new MapStateDescriptor<>("map", Types.STRING, Types.STRING);

  @ParameterizedTest
  @ValueSource(strings = {"never", "always"})
  void longKeysAreRefusedAtOnceAndNothingIsLost(String mode) throws Exception {
    try (Operator operator = new Operator(config(mode), Shape.USUAL.withMaxParallelism(1))) {
      operator.state("key", VALUE).update("kept");
      MapState<String, String> map = operator.state("key", MAP);
      map.put("kept", "kept");
      var timers = operator.select("key").timers("timers", Namespaces.TEXT);

      assertRefused("'map'", "a map key", () -> map.put(TOO_LONG, "x"));
      assertRefused("'map'", "a map key", () -> map.putAll(Map.of("new", "x", TOO_LONG, "x")));
      assertRefused("'map'", "a map key", () -> map.contains(TOO_LONG));
      assertRefused("'value'", "a key", () -> operator.state(TOO_LONG, VALUE).value());
      assertRefused("'value'", "a key", () -> operator.state(TOO_LONG, VALUE).update("x"));
      assertRefused("'windowed'", "a namespace", () -> Fixture.windowed(operator, "key", TOO_LONG));
      assertRefused(
          "'timers'", "a timer", () -> timers.add(new TimerHeapInternalTimer<>(1, LONGEST, "")));

      try (Operator restored = restore(operator, mode)) {
        assertThat(restored.state("key", VALUE).value()).isEqualTo("kept");
        assertThat(restored.state("key", MAP).keys()).containsExactly("kept");
      }
    }
  }

  @Test
  void theLongestKeysSpillAndRestore() throws Exception {
    try (Operator operator = new Operator(config("always"), Shape.USUAL.withMaxParallelism(1))) {
      operator.state(LONGEST, VALUE).update("value");
      operator.state("key", MAP).put(LONGEST, "element");
      var timers = operator.select("key").timers("timers", Namespaces.NONE);
      String timerKey = padded(MAX_KEY_BYTES - 13);
      timers.add(new TimerHeapInternalTimer<>(1, "key", VoidNamespace.INSTANCE));
      timers.add(new TimerHeapInternalTimer<>(2, timerKey, VoidNamespace.INSTANCE));
      try (Operator restored = restore(operator, "always")) {
        assertThat(restored.state(LONGEST, VALUE).value()).isEqualTo("value");
        assertThat(restored.state("key", MAP).get(LONGEST)).isEqualTo("element");
        var queue = restored.select("key").timers("timers", Namespaces.NONE);
        queue.poll();
        assertThat(queue.poll().getKey().equals(timerKey)).isTrue();
      }
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"never", "always"})
  void hugeValuesAreRefusedAtOnce(String mode) throws Exception {
    try (Operator operator = new Operator(config(mode), Shape.USUAL)) {
      var value = operator.state("key", new ValueStateDescriptor<>("value", ARRAYS));
      var list = operator.state("key", new ListStateDescriptor<>("list", ARRAYS));
      var map =
          operator.state("key", new MapStateDescriptor<>("map", IntSerializer.INSTANCE, ARRAYS));
      assertRefused("'value'", "a value", () -> value.update(HUGE));
      assertRefused("'list'", "a value", () -> list.add(HUGE));
      assertRefused("'list'", "a value", () -> list.update(List.<byte[][]>of(HUGE)));
      assertRefused("'map'", "a value", () -> map.put(1, HUGE));
      assertThat(value.value()).isNull();
      assertThat(list.get()).isNull();
      assertThat(map.isEmpty()).isTrue();
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"never", "always"})
  void aLongKeyThatSamplingMissesReachesNoCheckpoint(String mode) throws Exception {
    try (Operator operator = new Operator(config(mode), Shape.USUAL.withKeys(KeyType.TUPLE))) {
      operator.state(Tuple2.of(1, "short"), VALUE).update("x");
      assertRefused(
          "'value'",
          "a key",
          () -> {
            operator.state(Tuple2.of(1, TOO_LONG), VALUE).update("x");
            operator.checkpoint().write();
          });
    }
  }

  @Test
  void longKeysOfAnotherBackendAreRefusedInTheRestore() throws Exception {
    try (Operator hashmap = new Operator(Backends.hashmap(), Shape.USUAL)) {
      hashmap.state(TOO_LONG, VALUE).update("x");
      for (PendingSnapshot snapshot :
          List.of(hashmap.checkpoint(), hashmap.savepoint(SavepointFormatType.CANONICAL))) {
        List<KeyedStateHandle> handles = snapshot.write();
        assertRefused(
            "'value'",
            "a key",
            () -> new Operator(config("auto"), Shape.USUAL, 1, handles).close());
      }
    }
  }

  @Test
  void oneStateTooManyIsRefusedAndTheOthersWork() throws Exception {
    try (Operator operator = new Operator(config("always"), Shape.USUAL.withMaxParallelism(1))) {
      for (int i = 1; i < MAX_TABLES / 3; i++) {
        operator.state("key", new MapStateDescriptor<>("map " + i, Types.INT, Types.INT));
      }
      operator.state("key", MAP).put("large", padded(20_000));
      operator.state("key", VALUE).update("last");
      assertThatThrownBy(() -> operator.state("key", Fixture.SUM))
          .hasMessageContainingAll("'sum'", "at most " + MAX_TABLES, "Use one MapState");
      assertThatThrownBy(() -> operator.select("key").timers("timers", Namespaces.NONE))
          .hasMessageContainingAll("'timers'", "at most " + MAX_TABLES);
      assertThat(operator.state("key", MAP).get("large")).hasSize(20_000);
      try (Operator restored = restore(operator, "always")) {
        assertThat(restored.state("key", VALUE).value()).isEqualTo("last");
        assertThat(restored.state("key", MAP).keys()).containsExactly("large");
      }
    }
  }

  private static void assertRefused(String state, String part, ThrowingCallable call) {
    assertThatThrownBy(call)
        .hasMessageContainingAll(state, "refuses " + part + " of", "over the limit of")
        .satisfies(Traces::assertNoSecret);
  }

  private static Operator restore(Operator operator, String mode) throws Exception {
    return new Operator(
        config(mode), Shape.USUAL.withMaxParallelism(1), 1, operator.checkpoint().write());
  }

  private static Configuration config(String mode) {
    return Backends.spillway(Map.of("mode", mode));
  }

  private static String padded(int length) {
    return Traces.SECRET + "x".repeat(length - Traces.SECRET.length());
  }
}
