package io.spillway.conformance;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.runtime.state.IncrementalKeyedStateHandle;
import org.apache.flink.runtime.state.SharedStateRegistry;
import org.apache.flink.runtime.state.SharedStateRegistryImpl;
import org.apache.flink.runtime.state.StreamStateHandle;
import org.apache.flink.streaming.api.operators.TimerHeapInternalTimer;

/**
 * Writes the checkpoint that {@link FixtureTest} restores: {@code ./gradlew writeFixture}.
 *
 * <p>A fixture stands for the checkpoints that users already have, so this never replaces one. A
 * new format gets a new name in {@link Fixture#OWN}, and the old files keep their test.
 */
final class FixtureWriter {
  private FixtureWriter() {}

  /** Takes the directory to write to. */
  public static void main(String[] args) throws Exception {
    Path directory = Files.createDirectory(Path.of(args[0], Fixture.NEWEST));
    try (Operator operator =
        new Operator(
            Backends.incremental(Backends.spillway(Map.of("mode", "always"))), Fixture.SHAPE)) {
      addLargeCollections(operator);
      for (int number = 0; number < Fixture.TEXTS; number++) {
        Fixture.windowed(operator, "text", "n" + number).update(Fixture.largeElement(number));
      }
      addWhatWillGo(operator);
      var full = (IncrementalKeyedStateHandle) operator.checkpoint().write().get(0);
      operator.confirm(full.getCheckpointId());
      fill(operator);
      removeWhatMustGo(operator);
      var changes = (IncrementalKeyedStateHandle) operator.checkpoint().write().get(0);
      save(changes.getMetaDataStateHandle(), directory.resolve("manifest"));
      SharedStateRegistry registry = new SharedStateRegistryImpl();
      registry.registerAll(List.of(full), full.getCheckpointId());
      registry.registerAll(List.of(changes), changes.getCheckpointId());
      for (var file : changes.getSharedStateHandles()) {
        save(file.getHandle(), directory.resolve(file.getLocalPath()));
      }
    }
  }

  private static void save(StreamStateHandle handle, Path file) throws IOException {
    try (InputStream bytes = handle.openInputStream()) {
      Files.copy(bytes, file);
    }
  }

  /** Each is used again once it has spilled, which spreads it. */
  private static void addLargeCollections(Operator operator) throws Exception {
    for (int number = 0; number < Fixture.LARGE_ELEMENTS; number++) {
      operator.state("large", Fixture.LIST).add(Fixture.largeElement(number));
      operator.state("large", Fixture.MAP).put(Fixture.largeElement(number), number);
      operator.state("gone", Fixture.MAP).put(Fixture.largeElement(number), number);
      operator.savepoint(SavepointFormatType.NATIVE).cancel();
    }
  }

  private static void addWhatWillGo(Operator operator) throws Exception {
    operator.state("gone", Fixture.VALUE).update(9L);
    operator.state("ash", Fixture.VALUE).update(9L);
    operator.state("large", Fixture.MAP).put("gone", 9);
    addTimer(operator, 9, "gone", "");
  }

  private static void removeWhatMustGo(Operator operator) throws Exception {
    operator.state("gone", Fixture.VALUE).clear();
    operator.state("large", Fixture.MAP).remove("gone");
    operator
        .select("gone")
        .timers(Fixture.TIMERS, Namespaces.TEXT)
        .remove(new TimerHeapInternalTimer<>(9, "gone", ""));
    // Last, so that its parts are still there at the barrier.
    operator.state("gone", Fixture.MAP).clear();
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
