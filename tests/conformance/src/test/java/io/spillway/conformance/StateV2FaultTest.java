package io.spillway.conformance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.File;
import java.io.RandomAccessFile;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Spill files fail while State V2's records are paused. */
class StateV2FaultTest {
  private static final int KEYS = 1500;
  private static final int RECORDS = 9000;
  private static final Map<String, String> ON_HASHMAP = new HashMap<>();

  @TempDir Path dir;

  @BeforeAll
  static void runOnHashmap() throws Exception {
    try (StateV2Task task = new StateV2Task(Backends.hashmap(), List.of())) {
      StateV2Program program = new StateV2Program(task, ON_HASHMAP, true);
      for (int record = 0; record < RECORDS; record++) {
        process(task, program, record);
      }
    }
  }

  @ParameterizedTest
  @CsvSource({"mmap, 3000", "mmap, 4500", "mmap, 6000", "pread, 3500", "pread, 5000"})
  void truncationFailsTheTaskAndNoAnswerIsWrong(String access, int after) throws Exception {
    Map<String, String> settings =
        Map.of("mode", "random", "file-access", access, "dirs", dir.toString());
    Map<String, String> answers = new HashMap<>();
    try (StateV2Task task = new StateV2Task(Backends.spillway(settings), List.of())) {
      StateV2Program program = new StateV2Program(task, answers, true);
      int record = 0;
      while (record < after || task.inFlight() == 0) {
        process(task, program, record++);
        assertThat(record).isLessThan(after + 1000);
      }
      assertThat(dir).isNotEmptyDirectory();
      for (File spillFile : dir.toFile().listFiles()) {
        try (RandomAccessFile file = new RandomAccessFile(spillFile, "rw")) {
          file.setLength(0);
        }
      }
      int next = record;
      assertThatThrownBy(
              () -> {
                for (int later = next; later < RECORDS; later++) {
                  process(task, program, later);
                }
              })
          .hasStackTraceContaining("is damaged");
      assertThatThrownBy(task::snapshot);
    }
    assertThat(answers).hasSizeGreaterThan(after);
    answers.forEach((path, answer) -> assertThat(answer).as(path).isEqualTo(ON_HASHMAP.get(path)));
    assertThat(dir).isEmptyDirectory();
  }

  private static void process(StateV2Task task, StateV2Program program, int record)
      throws Exception {
    SplittableRandom random = new SplittableRandom(record);
    long seed = random.nextLong();
    task.process(random.nextInt(KEYS), () -> program.run(String.valueOf(record), seed));
    task.runMail();
  }
}
