package io.spillway.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.configuration.Configuration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The write-back ring's size follows its options, and the job cannot tell. */
class RingSizeTest {
  private static final int KEYS = 3_000;
  private static final int PASSES = 20;

  /** As many of the last objects as a job may still change. */
  private static final int WATCHED = 32;

  private final ValueStateDescriptor<Account> accounts =
      new ValueStateDescriptor<>("accounts", Account.SERIALIZER);

  @Test
  void theSizeIsFixedUnlessAskedOtherwise() throws Exception {
    assertThat(firstSize(Map.of())).isEqualTo(32);
    assertThat(firstSize(Map.of("write-back.entries", "100"))).isEqualTo(100);
    assertThat(firstSize(Map.of("write-back.sizing", "automatic"))).isEqualTo(256);
  }

  @ParameterizedTest
  @ValueSource(strings = {"always", "random"})
  void watchedObjectsStayTheStatesOwnWhileTheSizeMoves(String mode) throws Exception {
    Configuration config =
        Backends.spillway(
            Map.of(
                "mode", mode,
                "write-back.sizing", "sweep",
                "write-back.sweep.laps", "2",
                "write-back.sweep.step", "248",
                "write-back.sweep.round-trip", "true"));
    Set<Long> sizes = new HashSet<>();
    try (Operator operator = new Operator(config, Shape.USUAL)) {
      for (int key = 0; key < KEYS; key++) {
        operator.state("key " + key, accounts).update(new Account("owner", 0));
      }
      Deque<Account> held = new ArrayDeque<>();
      // All of this is one record, since the watch ends with it.
      ValueState<Account> state = operator.state("key 0", accounts);
      for (int step = 0; step < PASSES * KEYS; step++) {
        operator.subtasks.get(0).backend.setCurrentKey("key " + step % KEYS);
        held.addLast(state.value());
        if (held.size() == WATCHED) {
          held.removeFirst().balance++;
        }
        sizes.add(operator.gauge("ringEntries"));
      }
      held.forEach(account -> account.balance++);

      for (int key = 0; key < KEYS; key++) {
        assertThat(operator.state("key " + key, accounts).value().balance).isEqualTo(PASSES);
      }
    }
    assertThat(sizes).containsOnly(8L, 256L).hasSize(2);
  }

  private static long firstSize(Map<String, String> options) throws Exception {
    try (Operator operator = new Operator(Backends.spillway(options), Shape.USUAL)) {
      return operator.gauge("ringEntries");
    }
  }
}
