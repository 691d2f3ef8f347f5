package io.spillway.conformance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.IntConsumer;
import org.apache.flink.api.common.state.v2.StateFuture;
import org.apache.flink.api.common.state.v2.ValueState;
import org.apache.flink.api.common.state.v2.ValueStateDescriptor;
import org.apache.flink.api.common.typeutils.base.IntSerializer;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.asyncprocessing.CompletedAsyncFuture;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Records that pause for the disk, which the random mode makes them do at random. */
class StateV2PauseTest {
  private static final int KEYS = 1500;
  private static final int RECORDS_PER_RUN = 6000;
  private static final Configuration RANDOM = Backends.spillway(Map.of("mode", "random"));

  private int mostInFlight;

  @ParameterizedTest(name = "{0}")
  @MethodSource("io.spillway.conformance.Setup#all")
  void everyAnswerIsHashmapsAcrossSnapshotsAndCancellations(Setup setup) throws Exception {
    Map<String, String> expected = answers(Backends.hashmap(), setup);
    assertThat(expected)
        .hasSizeGreaterThan(10 * RECORDS_PER_RUN)
        .doesNotContainValue("called twice");
    assertThat(mostInFlight).isZero();

    Map<String, String> actual = answers(setup.config(), setup);

    assertThat(actual).hasSameSizeAs(expected);
    expected.forEach((path, answer) -> assertThat(actual.get(path)).as(path).isEqualTo(answer));
    if (setup.mode.equals("random")) {
      assertThat(mostInFlight).isGreaterThan(30);
    }
  }

  @Test
  void loneRecordNeedsOnlyAFewMails() throws Exception {
    List<Integer> read = new ArrayList<>();
    try (Counters counters = new Counters()) {
      int key = counters.pauseOne(read::add);
      read.clear();

      for (int mails = 0; mails < 4; mails++) {
        counters.task.runMail();
      }

      assertThat(read).containsExactly(key);
      assertThat(counters.task.inFlight()).isZero();
    }
  }

  @Test
  void recordResumesWhileOthersKeepTheTaskBusy() throws Exception {
    try (Counters counters = new Counters()) {
      counters.pauseOne(value -> {});

      // The random mode's clock goes by how often it is read.
      for (int record = 0; record < 10_000 && counters.task.inFlight() > 0; record++) {
        counters.task.process(-1, () -> {});
        counters.task.runMail();
      }

      assertThat(counters.task.inFlight()).isZero();
    }
  }

  @Test
  void callbackThatThrowsAfterAPauseFailsTheTask() throws Exception {
    try (Counters counters = new Counters()) {
      boolean[] fails = {false};
      counters.pauseOne(value -> assertThat(fails[0]).as("the job's own fault").isFalse());
      fails[0] = true;

      assertThatThrownBy(counters.task::drain).hasStackTraceContaining("the job's own fault");
    }
  }

  @Test
  void snapshotThatWouldLackAPausedRecordIsRefused() throws Exception {
    try (Counters counters = new Counters()) {
      counters.pauseOne(value -> {});

      assertThatThrownBy(counters.task::snapshot).hasMessageContaining("prepareSnapshotPreBarrier");
    }
  }

  @Test
  void callerThatHasNotWaitedForItsKeyComesAfterThePausedRecord() throws Exception {
    try (Counters counters = new Counters()) {
      int key = counters.pauseOne(value -> counters.state.asyncUpdate(-value));
      List<Integer> read = new ArrayList<>();

      counters.task.processUnordered(key, () -> counters.state.asyncValue().thenAccept(read::add));

      assertThat(read).containsExactly(-key);
    }
  }

  @Test
  void callbacksOnAFutureWhoseCallIsYetToRunComeInOrder() throws Exception {
    try (Counters counters = new Counters()) {
      List<String> seen = new ArrayList<>();
      int key = 0;
      while (counters.task.inFlight() == 0) {
        counters.task.process(
            ++key,
            () -> {
              StateFuture<Integer> first = counters.state.asyncValue();
              if (first instanceof CompletedAsyncFuture) {
                return;
              }
              List<StateFuture<Integer>> later = new ArrayList<>();
              first.thenAccept(
                  value -> {
                    later.get(0).thenAccept(it -> seen.add("first " + it));
                    later.get(0).thenAccept(it -> seen.add("second " + it));
                  });
              counters.state.asyncUpdate(-1);
              later.add(counters.state.asyncValue());
            });
        assertThat(key).isLessThan(20_000);
      }
      counters.task.drain();
      assertThat(seen).containsExactly("first -1", "second -1");
    }
  }

  /** Each run goes on after its snapshot, and ends with records in flight. */
  private Map<String, String> answers(Configuration config, Setup setup) throws Exception {
    SplittableRandom random = setup.newRandom();
    Map<String, String> kept = new HashMap<>();
    List<KeyedStateHandle> handles = List.of();
    for (int run = 0; run < 3; run++) {
      try (StateV2Task task = new StateV2Task(config, handles)) {
        Map<String, String> answers = new HashMap<>();
        StateV2Program program = new StateV2Program(task, answers, setup.sharesValues());
        for (int record = 0; record < RECORDS_PER_RUN + 200; record++) {
          if (record == RECORDS_PER_RUN) {
            task.drain();
            handles = task.snapshot();
            kept.putAll(answers);
          }
          String name = run + "/" + record;
          long seed = random.nextLong();
          task.process(
              random.nextInt(random.nextInt(8) == 0 ? 5 : KEYS), () -> program.run(name, seed));
          mostInFlight = Math.max(mostInFlight, task.inFlight());
          // Timers fire without any mail in between.
          if (record % 1000 < 500) {
            task.runMail();
          }
        }
      }
    }
    return kept;
  }

  /** Keys whose values are the keys themselves. */
  private static final class Counters implements AutoCloseable {
    final StateV2Task task = new StateV2Task(RANDOM, List.of());
    final ValueState<Integer> state =
        task.state(new ValueStateDescriptor<>("counter", IntSerializer.INSTANCE));

    Counters() throws Exception {
      for (int key = 0; key < 20_000; key++) {
        int value = key;
        task.process(key, () -> state.asyncUpdate(value));
      }
    }

    /** Reads one key after another, and returns the first whose record pauses. */
    int pauseOne(IntConsumer callback) throws Exception {
      for (int key = 1; key < 20_000; key++) {
        task.process(key, () -> state.asyncValue().thenAccept(callback::accept));
        if (task.inFlight() > 0) {
          return key;
        }
      }
      throw new AssertionError("No record has paused");
    }

    @Override
    public void close() throws Exception {
      task.close();
    }
  }
}
