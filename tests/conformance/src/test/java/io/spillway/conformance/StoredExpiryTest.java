package io.spillway.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.ref.Reference;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.configuration.Configuration;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The TTL removes spilled state while the job has its objects, or is reading it. */
class StoredExpiryTest {
  private static final StateTtlConfig TTL =
      StateTtlConfig.newBuilder(Duration.ofSeconds(1)).build();

  private final MapStateDescriptor<Integer, long[]> maps =
      new MapStateDescriptor<>("maps", Integer.class, long[].class);
  private final ListStateDescriptor<long[]> lists =
      new ListStateDescriptor<>("lists", long[].class);
  private long nowMs;

  @BeforeEach
  void giveTtls() {
    maps.enableTimeToLive(TTL);
    lists.enableTimeToLive(TTL);
  }

  @Test
  void anExpiredObjectThatTheJobHoldsDoesNotReplaceANewOne() throws Exception {
    try (Operator operator = open("always")) {
      List<long[]> held = new ArrayList<>();
      for (int key = 0; key < 600; key++) {
        nowMs = key == 0 ? 0 : 900;
        held.add(new long[] {key});
        operator.state("key " + key, maps).put(0, held.get(key));
      }
      operator.checkpoint().write();
      for (int key = 1; key < 600; key++) {
        assertThat(operator.state("key " + key, maps).get(0)).isSameAs(held.get(key));
      }
      nowMs = 1500;
      operator.awaitGaugeAbove("expiredBytes", 0);
      operator.state("key 0", maps).put(0, new long[] {-1});
      operator.checkpoint().write();
      assertThat(operator.state("key 0", maps).get(0)).containsExactly(-1);
      Reference.reachabilityFence(held);
    }
  }

  /** It may be an object while it grows, but is too large to be read back as one. */
  @Test
  void aListAtTheLimitLosesOnlyWhatHasExpired() throws Exception {
    long limit = Math.max(1 << 20, Runtime.getRuntime().maxMemory() / 256);
    try (Operator operator = open("random")) {
      List<long[]> held = new ArrayList<>();
      for (int i = 0; i < limit * 0.85 / 8050; i++) {
        nowMs = i == 0 ? 0 : 900;
        held.add(new long[1000]);
        operator.state("key", lists).add(held.get(i));
      }
      for (long time : new long[] {900, 1500}) {
        nowMs = time;
        for (int i = 0; i < 200; i++) {
          operator.subtasks.get(0).pause();
        }
      }
      assertThat(operator.state("key", lists).get()).hasSize(held.size() - 1);
      Reference.reachabilityFence(held);
    }
  }

  @Test
  void aMapMayExpireWhileItIsIterated() throws Exception {
    try (Operator first = open("always")) {
      first.state("key", maps).putAll(Map.of(1, new long[1], 2, new long[1]));
      try (Operator operator =
          new Operator(config("always"), shape(), 1, first.checkpoint().write())) {
        Iterator<long[]> values = operator.state("key", maps).values().iterator();
        nowMs = 5000;
        operator.idleUntil(() -> operator.gauge("expiredBytes") > 0);
        assertThat(values.hasNext()).isFalse();
      }
    }
  }

  private Operator open(String mode) throws Exception {
    return new Operator(config(mode), shape());
  }

  private Shape shape() {
    return Shape.USUAL.withMaxParallelism(1).withClock(() -> nowMs);
  }

  private static Configuration config(String mode) {
    return Backends.spillway(Map.of("mode", mode));
  }
}
