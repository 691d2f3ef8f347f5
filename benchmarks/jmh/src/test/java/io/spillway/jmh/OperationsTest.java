package io.spillway.jmh;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.FieldSource;

/** Runs the benchmarks briefly and without JMH. */
@Tag("integration")
class OperationsTest {
  private static final int ENTRIES = 8000;

  /** More than Spillway needs to refresh its gauges, and than a list needs to be cut back. */
  private static final int BATCHES = 5;

  private static final int MANAGED_MB = 32;

  @ParameterizedTest
  @FieldSource("io.spillway.jmh.Operations#ALL")
  void spillwayAgreesWithHashmap(Operation<?> operation) throws Exception {
    List<Long> expected = outcome(operation, Contender.HASHMAP, Map.of());

    assertThat(outcome(operation, Contender.SPILLWAY_RESIDENT, Map.of())).isEqualTo(expected);
    assertThat(outcome(operation, Contender.SPILLWAY_SPILLED, Map.of())).isEqualTo(expected);
  }

  @Test
  void rocksDbAgreesWithHashmap() throws Exception {
    Operation<?> operation = Operations.named("value.get");

    assertThat(outcome(operation, Contender.ROCKSDB, Map.of()))
        .isEqualTo(outcome(operation, Contender.HASHMAP, Map.of()));
  }

  @ParameterizedTest
  @FieldSource("io.spillway.jmh.Operations#ALL")
  void everyBatchHasAnEffectAndLeavesTheSizeSteady(Operation<?> operation) throws Exception {
    Subtask task = new Subtask(Contender.HASHMAP, MANAGED_MB, Map.of());
    try {
      Driver<?> driver = new Driver<>(operation, task, ENTRIES);
      List<Long> before = driver.contents();
      for (int batch = 0; batch < 2; batch++) {
        boolean hasRead = driver.runBatch() != 0;
        assertThat(hasRead || !driver.contents().equals(before)).as("an effect").isTrue();
        driver.finishBatch();
        List<Long> after = driver.contents();
        assertThat(after.size()).isEqualTo(before.size());
        before = after;
      }
    } finally {
      task.close();
    }
  }

  @ParameterizedTest
  @CsvSource({
    "SPILLWAY_RESIDENT, state.backend.spillable.mode, always, State is not resident",
    "SPILLWAY_SPILLED, state.backend.spillable.mode, never, State is not spilled",
    "ROCKSDB, state.backend.rocksdb.memory.managed, false, does not use the slot's managed memory"
  })
  void stateInTheWrongPlaceFailsTheRun(
      Contender contender, String setting, String value, String complaint) {
    assertThatIllegalStateException()
        .isThrownBy(() -> outcome(Operations.named("value.get"), contender, Map.of(setting, value)))
        .withMessageContaining(complaint);
  }

  /** What each batch has read, and then the state before the last batch is undone. */
  private static List<Long> outcome(
      Operation<?> operation, Contender contender, Map<String, String> settings) throws Exception {
    Subtask task = new Subtask(contender, MANAGED_MB, settings);
    try {
      Driver<?> driver = new Driver<>(operation, task, ENTRIES);
      List<Long> outcome = new ArrayList<>(List.of(driver.runBatch()));
      for (int batch = 1; batch < BATCHES; batch++) {
        driver.finishBatch();
        outcome.add(driver.runBatch());
      }
      task.verifyPlacement();
      outcome.addAll(driver.contents());
      return outcome;
    } finally {
      task.close();
    }
  }
}
