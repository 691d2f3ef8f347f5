package io.spillway.conformance;

import static java.nio.file.StandardOpenOption.CREATE_NEW;

import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.flink.runtime.state.KeyGroupsSavepointStateHandle;
import org.apache.flink.streaming.api.operators.TimerHeapInternalTimer;

/**
 * Writes the checkpoint that {@link FixtureTest} restores: {@code ./gradlew writeFixture}.
 *
 * <p>A fixture stands for the checkpoints that users already have, so this never replaces one. A
 * new format gets a new {@link Fixture#NAME}, and the old files keep their test.
 */
final class FixtureWriter {
  private FixtureWriter() {}

  /** Takes the directory to write to. */
  public static void main(String[] args) throws Exception {
    Path directory = Files.createDirectories(Path.of(args[0]));
    try (Operator operator =
        new Operator(Backends.spillway(Map.of("mode", "always")), Fixture.SHAPE)) {
      fill(operator);
      var handle = (KeyGroupsSavepointStateHandle) operator.checkpoint().write().get(0);
      try (InputStream bytes = handle.openInputStream()) {
        Files.copy(bytes, directory.resolve(Fixture.NAME + ".bin"));
      }
      List<String> offsets = new ArrayList<>();
      for (int group : handle.getKeyGroupRange()) {
        offsets.add(Long.toString(handle.getOffsetForKeyGroup(group)));
      }
      Files.write(directory.resolve(Fixture.NAME + ".offsets"), offsets, CREATE_NEW);
    }
  }

  private static void fill(Operator operator) throws Exception {
    operator.state("ash", Fixture.VALUE).update(1L);
    operator.state("", Fixture.VALUE).update(Long.MIN_VALUE);
    operator.state("\u00e9rable", Fixture.VALUE).update(-3L);

    // The format puts a comma between list elements, and does not escape it.
    operator.state("ash", Fixture.LIST).addAll(List.of("a,b", "", ","));
    operator.state("birch", Fixture.LIST).add("only");

    operator.state("ash", Fixture.MAP).put("one", 1);
    operator.state("ash", Fixture.MAP).put("nothing", null);
    operator.state("cedar", Fixture.MAP).put("", -1);

    operator.state("birch", Fixture.SUM).add(40L);
    operator.state("birch", Fixture.SUM).add(2L);
    operator.state("elm", Fixture.DIGITS).add(4);
    operator.state("elm", Fixture.DIGITS).add(7);

    Fixture.windowed(operator, "a", "bc").update("first");
    Fixture.windowed(operator, "ab", "c").update("second");
    Fixture.windowed(operator, "a", "").update("third");
    Fixture.windowed(operator, "a", "n".repeat(300)).update("fourth");

    addTimer(operator, 1_000, "ash", "early");
    addTimer(operator, -5, "fir", "");
    addTimer(operator, Long.MAX_VALUE, "ash", "late");
    addTimer(operator, 2_000, "birch", "early");
  }

  private static void addTimer(Operator operator, long time, String key, String namespace) {
    operator
        .select(key)
        .timers(Fixture.TIMERS, Namespaces.TEXT)
        .add(new TimerHeapInternalTimer<>(time, key, namespace));
  }
}
