package io.spillway.conformance;

import java.nio.file.Path;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Jobs that are drawn at random get the answers of the peer that they are right on.
 *
 * <p>{@code -Pseed=<number>} draws other jobs, {@code -Pdraws=<number>} more of them, and {@code
 * -Pdraw=<number>} only that one. {@code -PstandIn=true} puts the peer itself in Spillway's place,
 * which shows that the jobs are right there.
 */
class HabitsTest {
  private static final int DRAWS = 100;

  static Stream<Draw> draws() {
    Integer only = Integer.getInteger("draw");
    IntStream numbers =
        only == null ? IntStream.range(0, Integer.getInteger("draws", DRAWS)) : IntStream.of(only);
    return numbers.mapToObj(number -> new Draw(Long.getLong("seed", 1), number));
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("draws")
  void answersAsItsPeer(Draw draw, @TempDir Path directory) throws Exception {
    try (DrawnRun run = new DrawnRun(draw, Boolean.getBoolean("standIn"), directory)) {
      run.run();
    }
  }
}
