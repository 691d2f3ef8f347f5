package io.spillway.conformance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.SortedMap;
import java.util.SplittableRandom;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.testutils.logging.LoggerAuditingExtension;
import org.apache.flink.util.ExceptionUtils;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * A serializer fails once in a run, and the job catches that and goes on. Whatever the job sees
 * afterwards is right or is a refusal, and every snapshot that completes is exact.
 *
 * <p>The calls that fail are spread evenly over the paths through Spillway on which serializers are
 * called. {@code -Pfaults=<number>} says how many, and 10,000 is all of them.
 */
class SerializerFaultTest {
  private static final int FAULTS = Integer.getInteger("faults", 25);

  @RegisterExtension private final LoggerAuditingExtension log = Traces.newLog();
  @TempDir private Path spillDirectory;

  private final List<String> expected = new ArrayList<>();
  private final Map<Long, List<SortedMap<String, String>>> expectedBySnapshot = new HashMap<>();
  private final Set<TrappedRun.Kind> failedKinds = new HashSet<>();
  private Setup setup;

  static Stream<Setup> setups() {
    return Setup.all().filter(setup -> setup.mode.equals("random"));
  }

  @AfterEach
  void disarm() {
    Trap.SERIALIZERS.set(0);
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("setups")
  void nothingIsLostOrWrong(Setup given) throws Exception {
    setup = given;
    runOnHashmap();
    for (long call : callsToFail()) {
      Trap.SERIALIZERS.set(call);
      try {
        run();
      } catch (Exception | AssertionError e) {
        throw new AssertionError(setup + ", with a fault in call " + call + ": " + e, e);
      }
    }
    assertThat(failedKinds).contains(TrappedRun.Kind.RECORD);
    Traces.assertNoFileOrThread(spillDirectory);
    Traces.assertNoSecret(log);
  }

  private void runOnHashmap() throws Exception {
    TrappedRun run = new TrappedRun(setup, Backends.hashmap());
    for (TrappedRun.Step step : run.steps) {
      expected.add(step.action.call());
      if (step.kind == TrappedRun.Kind.BARRIER) {
        expectedBySnapshot.put(run.pending.get(0).id, run.contents(run.operator));
      }
    }
    run.operator.close();
  }

  private List<Long> callsToFail() throws Exception {
    Map<String, List<Long>> callsByPath = new LinkedHashMap<>();
    TrappedRun run = new TrappedRun(setup, config());
    Trap.SERIALIZERS.set(
        0, call -> callsByPath.computeIfAbsent(path(), none -> new ArrayList<>()).add(call));
    for (TrappedRun.Step step : run.steps) {
      step.action.call();
    }
    run.operator.close();
    String reached = callsByPath.keySet().toString();
    assertThat(
            Stream.of(
                "StoredLists.write",
                "StoredMaps.",
                "MapPage.",
                "TimerTable.",
                "Restore.",
                "KeyScan."))
        .as("what the run must reach")
        .allMatch(reached::contains);

    Random random = new Random(setup.seed);
    List<List<Long>> paths = new ArrayList<>(callsByPath.values());
    Collections.shuffle(paths, random);
    List<Long> calls = new ArrayList<>();
    while (!paths.isEmpty()) {
      paths.forEach(left -> calls.add(left.remove(random.nextInt(left.size()))));
      paths.removeIf(List::isEmpty);
    }
    System.out.printf("%s: %d calls on %d paths%n", setup, calls.size(), callsByPath.size());
    return calls.subList(0, Math.min(calls.size(), FAULTS));
  }

  /** The methods of Spillway that are on the stack. */
  private static String path() {
    return StackWalker.getInstance()
        .walk(
            frames ->
                frames
                    .map(frame -> frame.getClassName() + "." + frame.getMethodName())
                    .filter(
                        name -> name.startsWith("io.spillway.") && !name.contains("conformance"))
                    .collect(Collectors.joining(" ")));
  }

  private void run() throws Exception {
    TrappedRun run = new TrappedRun(setup, config());
    int intactSnapshots = 0;
    try {
      boolean goesOn = true;
      for (int i = 0; goesOn && i < run.steps.size(); i++) {
        intactSnapshots = Trap.SERIALIZERS.hasSprung() ? intactSnapshots : run.written.size();
        goesOn = take(run, i);
      }
      Trap.SERIALIZERS.set(0);
      while (!run.pending.isEmpty()) {
        // One that was begun before the fault may still be uploaded before the task ends.
        catchThrowable(run::upload);
      }
    } finally {
      Traces.closeAndAssertNoView(run.operator);
    }
    assertThat(spillDirectory).isEmptyDirectory();
    for (TrappedRun.Snapshot snapshot :
        run.written.subList(Math.max(0, intactSnapshots - 1), run.written.size())) {
      run.nowMs = snapshot.atMs;
      try (Operator restored = new Operator(config(), run.shape, 1, snapshot.handles)) {
        assertThat(run.contents(restored).equals(expectedBySnapshot.get(snapshot.id)))
            .as("snapshot %d is exact", snapshot.id)
            .isTrue();
      }
    }
  }

  /** Takes one step, and tells whether the run can go on as it did on hashmap. */
  private boolean take(TrappedRun run, int position) throws Exception {
    TrappedRun.Step step = run.steps.get(position);
    if (step.kind == TrappedRun.Kind.RESTORE && !run.hasWrittenLastSnapshot()) {
      return false;
    }
    String seen;
    try {
      seen = step.action.call();
    } catch (Exception | StackOverflowError failure) {
      if (!Trap.caused(failure)) {
        throw failure;
      }
      Traces.assertNoSecret(failure);
      if (ExceptionUtils.findThrowable(failure, StackOverflowError.class).isEmpty()) {
        assertThat(ExceptionUtils.stringifyException(failure))
            .containsPattern("of state '|could not restore");
      }
      failedKinds.add(step.kind);
      return recover(run, step);
    }
    assertThat(seen.equals(expected.get(position))).as("step %d is right", position).isTrue();
    return true;
  }

  private static boolean recover(TrappedRun run, TrappedRun.Step failed) throws Exception {
    if (failed.kind == TrappedRun.Kind.UPLOAD) {
      return true;
    } else if (failed.kind == TrappedRun.Kind.RESTORE) {
      failed.action.call();
      return true;
    }
    List<ThrowingCallable> attempts = new ArrayList<>();
    for (Script script : run.scripts) {
      attempts.add(
          () -> script.step(run.operator, KeyType.TRAPPED.key(0), new SplittableRandom(0)));
      attempts.add(() -> script.contents(run.operator));
    }
    attempts.add(run.operator::checkpoint);
    attempts.add(() -> run.operator.savepoint(SavepointFormatType.CANONICAL));
    for (ThrowingCallable attempt : attempts) {
      assertThatThrownBy(attempt)
          .hasStackTraceContaining("refuses work after an earlier failure")
          .matches(Trap::caused);
    }
    return false;
  }

  private Configuration config() {
    Configuration config = setup.incrementalConfig();
    config.setString(Backends.PREFIX + "dirs", spillDirectory.toString());
    return config;
  }
}
