package io.spillway.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.math.BigInteger;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.api.common.state.MapState;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.base.IntSerializer;
import org.apache.flink.api.java.tuple.Tuple;
import org.apache.flink.api.java.tuple.Tuple1;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;
import org.apache.flink.runtime.state.VoidNamespace;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Keys that go by equals, where a comparison with a peer cannot reach. */
public class EqualKeysTest {
  private static final String SETUPS = "io.spillway.conformance.Setup#shared";
  private static final int KEYS = 2_000;

  @SuppressWarnings("unchecked")
  private static final Shape SALTED =
      Shape.USUAL.withKeySerializer((TypeSerializer<Object>) (TypeSerializer<?>) new SaltedKeys());

  private final ValueStateDescriptor<Integer> first =
      new ValueStateDescriptor<>("first", Types.INT);
  private final ValueStateDescriptor<Integer> second =
      new ValueStateDescriptor<>("second", Types.INT);

  @ParameterizedTest(name = "{0}")
  @MethodSource(SETUPS)
  void aKeyWhoseBytesAreNeverTheSameIsFoundAndScannedOnce(Setup setup) throws Exception {
    try (Operator operator = new Operator(setup.config(), SALTED)) {
      for (int key = 0; key < KEYS; key++) {
        operator.state(Tuple1.of(key), first).update(key);
        operator.state(Tuple1.of(key), second).update(key);
      }
      try (Operator restored =
          new Operator(setup.config(), SALTED, 1, operator.checkpoint().write())) {
        for (int key = 0; key < KEYS; key++) {
          assertThat(restored.state(Tuple1.of(key), first).value()).isEqualTo(key);
          restored.state(Tuple1.of(key), second).update(-key);
        }
        try (Stream<Object> keys =
            restored
                .subtasks
                .get(0)
                .backend
                .getKeys(List.of("first", "second"), VoidNamespace.INSTANCE)) {
          assertThat(keys.collect(Collectors.toList())).hasSize(KEYS).doesNotHaveDuplicates();
        }
      }
    }
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("io.spillway.conformance.Setup#all")
  void theCurrentKeyMayChangeInMidRecord(Setup setup) throws Exception {
    try (Operator operator = new Operator(setup.config(), Shape.USUAL.withKeys(KeyType.TUPLE))) {
      for (int number = 0; number < KEYS; number++) {
        var key = (Tuple) KeyType.TUPLE.key(number);
        ValueState<Integer> state = operator.state(key, first);
        key.setField("changed", 1);
        state.update(number);
      }
      for (int number = 0; number < KEYS; number++) {
        assertThat(operator.state(KeyType.TUPLE.key(number), first).value()).isEqualTo(number);
      }
    }
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource(SETUPS)
  void equalNumbersWithOtherBytesAreOneMapKey(Setup setup) throws Exception {
    var maps = new MapStateDescriptor<>("maps", Types.BIG_INT, Types.INT);
    try (Operator operator = new Operator(setup.config(), Shape.USUAL)) {
      for (int key = 0; key < KEYS; key++) {
        operator.state("key " + key, maps).put(new BigInteger("1"), key);
      }
      for (int key = 0; key < KEYS; key++) {
        MapState<BigInteger, Integer> map = operator.state("key " + key, maps);
        assertThat(map.get(BigInteger.ONE)).isEqualTo(key);
        map.remove(BigInteger.ONE);
        assertThat(map.isEmpty()).isTrue();
      }
    }
  }

  @Test
  void expiredKeysLeaveNothingInTheStore() throws Exception {
    AtomicLong nowMs = new AtomicLong();
    var maps = new MapStateDescriptor<>("maps", IntSerializer.INSTANCE, IntSerializer.INSTANCE);
    StateTtlConfig ttl = StateTtlConfig.newBuilder(Duration.ofSeconds(1)).build();
    first.enableTimeToLive(ttl);
    maps.enableTimeToLive(ttl);
    try (Operator operator =
        new Operator(Backends.spillway(Map.of("mode", "always")), SALTED.withClock(nowMs::get))) {
      for (int key = 0; key < KEYS; key++) {
        operator.state(Tuple1.of(key), first).update(key);
        operator.state(Tuple1.of(key), maps).put(key, key);
      }
      operator.awaitGaugeAbove("spilledEntries", KEYS);
      nowMs.set(2_000);
      operator.idleUntilAsserted(() -> assertThat(operator.gauge("spilledBytes")).isZero());
    }
  }

  /** Gives other bytes each time, as one that encrypts would. */
  public static final class SaltedKeys extends MutableSerializer<Tuple1<Integer>> {
    private static final long serialVersionUID = 1L;
    private static final AtomicLong SALT = new AtomicLong();

    @Override
    public Tuple1<Integer> copy(Tuple1<Integer> from) {
      return from.copy();
    }

    @Override
    public void serialize(Tuple1<Integer> key, DataOutputView out) throws IOException {
      out.writeLong(SALT.incrementAndGet());
      out.writeInt(key.f0);
    }

    @Override
    public Tuple1<Integer> deserialize(DataInputView in) throws IOException {
      in.readLong();
      return Tuple1.of(in.readInt());
    }
  }
}
