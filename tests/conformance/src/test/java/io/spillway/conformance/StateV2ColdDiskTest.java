package io.spillway.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.util.ExceptionUtils;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * State V2 under {@link DiskFaults}. A restored task processes records, takes a snapshot and is
 * cancelled with records in flight, while a call on its spill files fails. With a high enough
 * {@code -Pfaults}, each does in turn.
 */
@Tag("linux")
class StateV2ColdDiskTest {
  private static final int KEYS = 600;
  private static final int RESTORED_AT = 1600;

  /** By here the backend has found that its reads miss the page cache. */
  private static final int FAULTS_FROM = RESTORED_AT + 600;

  private static final int SNAPSHOT_AT = FAULTS_FROM + 4;
  private static final int CANCELLED_AT = SNAPSHOT_AT + 3;
  private static final int LAST = SNAPSHOT_AT + 600;
  private static final Map<String, String> ON_HASHMAP = new HashMap<>();
  private static List<KeyedStateHandle> start;

  @TempDir Path dir;
  private int mostInFlight;
  private long failedTasks;

  @BeforeAll
  static void prepare() throws Exception {
    try (StateV2Task task = new StateV2Task(Backends.hashmap(), List.of())) {
      process(task, new StateV2Program(task, ON_HASHMAP, true), 0, LAST);
    }
    try (StateV2Task task = new StateV2Task(Backends.spillway(Map.of()), List.of())) {
      process(task, new StateV2Program(task, new HashMap<>(), true), 0, RESTORED_AT);
      task.drain();
      start = task.snapshot();
    }
  }

  @AfterEach
  void endFaults() {
    DiskFaults.failAfter(0, 0);
  }

  @ParameterizedTest(name = "mode={0}, {1} failures")
  @CsvSource({"auto, 1", "always, 1000000", "random, 1"})
  void theTaskFailsOrGoesOnAndNothingIsWrong(String mode, long failures) throws Exception {
    Configuration config = Backends.spillway(Map.of("mode", mode, "dirs", dir.toString()));
    long calls = run(config, Long.MAX_VALUE, failures);
    assertThat(calls).isGreaterThan(50);
    assertThat(failedTasks).isZero();
    assertThat(mostInFlight).isGreaterThan(1);

    long faults = Math.min(calls, Integer.getInteger("faults"));
    for (long fault = 0; fault < faults; fault++) {
      run(config, fault * calls / faults, failures);
      assertThat(dir).isEmptyDirectory();
    }
    assertThat(failedTasks).isGreaterThan(faults / 2);
  }

  /** Returns how many calls there were. */
  private long run(Configuration config, long call, long failures) throws Exception {
    Map<String, String> answers = new HashMap<>();
    List<KeyedStateHandle> snapshot = null;
    try (StateV2Task task = new StateV2Task(config, start)) {
      StateV2Program program = new StateV2Program(task, answers, true);
      process(task, program, RESTORED_AT, FAULTS_FROM);
      DiskFaults.failAfter(call, failures);
      try {
        int inFlight = process(task, program, FAULTS_FROM, SNAPSHOT_AT);
        mostInFlight = Math.max(mostInFlight, inFlight);
        task.drain();
        snapshot = task.snapshot();
        process(task, program, SNAPSHOT_AT, CANCELLED_AT);
      } catch (Exception | AssertionError e) {
        assertThat(ExceptionUtils.stringifyException(e))
            .contains(dir.toString(), "Input/output error");
        failedTasks++;
      }
    }
    long calls = DiskFaults.failAfter(0, 0);
    check(answers, call);
    if (snapshot != null) {
      check(answersFrom(snapshot), call);
    }
    return calls;
  }

  private static Map<String, String> answersFrom(List<KeyedStateHandle> snapshot) throws Exception {
    Map<String, String> answers = new HashMap<>();
    try (StateV2Task task = new StateV2Task(Backends.spillway(Map.of("mode", "never")), snapshot)) {
      process(task, new StateV2Program(task, answers, true), SNAPSHOT_AT, LAST);
      task.drain();
    }
    return answers;
  }

  private static void check(Map<String, String> answers, long call) {
    assertThat(answers).hasSizeGreaterThan(1000);
    answers.entrySet().removeIf(it -> it.getValue().equals(ON_HASHMAP.get(it.getKey())));
    assertThat(answers).as("wrong answers after a fault at call " + call).isEmpty();
  }

  /** Returns the most records that were in flight. */
  private static int process(StateV2Task task, StateV2Program program, int from, int to)
      throws Exception {
    int inFlight = 0;
    for (int record = from; record < to; record++) {
      String name = String.valueOf(record);
      SplittableRandom random = new SplittableRandom(record);
      long seed = random.nextLong();
      task.process(random.nextInt(KEYS), () -> program.run(name, seed));
      inFlight = Math.max(inFlight, task.inFlight());
      if (record % 8 == 0) {
        task.runMail();
      }
    }
    return inFlight;
  }
}
