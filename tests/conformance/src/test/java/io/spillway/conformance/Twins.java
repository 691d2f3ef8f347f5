package io.spillway.conformance;

import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SortedMap;
import java.util.SplittableRandom;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.util.IOUtils;

/**
 * Runs the same operations on a backend under test and on hashmap, and fails at the first
 * difference. Only the backend under test is ever rescaled.
 */
final class Twins implements AutoCloseable {

  private static final int HOT_KEYS = 8;

  private final Setup setup;
  private final Shape shape;
  private final SplittableRandom random;
  private final List<Script> scripts;
  private Operator reference;
  private Operator tested;
  private int keys = 3000;
  private int records;

  Twins(Setup setup, Shape shape) throws Exception {
    this(setup, shape, Script.all(setup.sharesValues()));
  }

  Twins(Setup setup, Shape shape, List<Script> scripts) throws Exception {
    this(setup, setup.config(), shape, scripts);
  }

  Twins(Setup setup, Configuration config, Shape shape, List<Script> scripts) throws Exception {
    this.setup = setup;
    this.shape = shape;
    this.scripts = scripts;
    random = setup.newRandom();
    tested = new Operator(config, shape);
    reference = new Operator(Backends.hashmap(), referenceShape());
  }

  Twins withKeys(int count) {
    keys = count;
    return this;
  }

  Operator tested() {
    return tested;
  }

  /** Processes records, of which a quarter go to a few hot keys. */
  void run(int count) throws Exception {
    for (int i = 0; i < count; i++) {
      records++;
      int key = random.nextInt(random.nextInt(4) == 0 ? HOT_KEYS : keys);
      do {
        Script script = scripts.get(random.nextInt(scripts.size()));
        long seed = random.nextLong();
        String expected =
            script.step(reference, shape.keyType.key(key), new SplittableRandom(seed));
        String actual = script.step(tested, shape.keyType.key(key), new SplittableRandom(seed));
        assertSame(script, "key number " + key, actual, expected);
      } while (random.nextBoolean());
    }
  }

  /** Scans every state, clearing and changing some entries, and fires some timers. */
  void scan() throws Exception {
    for (Script script : scripts) {
      long seed = random.nextLong();
      assertSame(
          script,
          script.scan(tested, new SplittableRandom(seed)),
          script.scan(reference, new SplittableRandom(seed)));
    }
  }

  /** Returns what a snapshot taken now must hold. */
  Map<Script, SortedMap<String, String>> expectedContents() throws Exception {
    Map<Script, SortedMap<String, String>> contents = new HashMap<>();
    for (Script script : scripts) {
      contents.put(script, script.contents(reference));
    }
    return contents;
  }

  void assertSameContents() throws Exception {
    assertHolds(tested, expectedContents());
  }

  /** Restores a snapshot beside the running operators, to look at it. */
  void assertRestoresTo(
      List<KeyedStateHandle> snapshot, Map<Script, SortedMap<String, String>> expected)
      throws Exception {
    try (Operator restored = new Operator(setup.config(), shape, 1, snapshot)) {
      assertHolds(restored, expected);
    }
  }

  /** The same on hashmap, after the tool has exported it to {@code work}. */
  void assertExportsTo(
      List<KeyedStateHandle> snapshot, Map<Script, SortedMap<String, String>> expected, Path work)
      throws Exception {
    try (Operator restored =
        new Operator(Backends.hashmap(), shape, 1, ToolRun.export(work, shape, snapshot))) {
      assertHolds(restored, expected);
    }
  }

  /** Replaces the backend under test with one that is restored from its snapshot. */
  void restart(PendingSnapshot snapshot, Configuration config, int parallelism) throws Exception {
    List<KeyedStateHandle> handles = snapshot.write();
    tested.close();
    tested = new Operator(config, shape, parallelism, handles);
  }

  /** What {@link #rollBack} needs to bring hashmap back to this moment. */
  List<KeyedStateHandle> snapshotReference() throws Exception {
    return reference.checkpoint().write();
  }

  /** Replaces both backends with earlier versions. */
  void rollBack(
      List<KeyedStateHandle> checkpoint,
      List<KeyedStateHandle> ofReference,
      Configuration config,
      int parallelism)
      throws Exception {
    close();
    tested = new Operator(config, shape, parallelism, checkpoint);
    reference = new Operator(Backends.hashmap(), referenceShape(), 1, ofReference);
  }

  void restartFromCheckpoint(int parallelism) throws Exception {
    restart(tested.checkpoint(), setup.config(), parallelism);
  }

  private Shape referenceShape() {
    return Shape.USUAL.withKeys(shape.keyType).withClock(shape.clock);
  }

  private void assertHolds(Operator operator, Map<Script, SortedMap<String, String>> expected)
      throws Exception {
    for (Script script : scripts) {
      assertSame(script, script.contents(operator), expected.get(script));
    }
  }

  // Entry by entry, so that a failure names one entry and does not print thousands.
  private void assertSame(Script script, Map<String, String> actual, Map<String, String> expected) {
    expected.forEach((entry, value) -> assertSame(script, entry, actual.get(entry), value));
    actual.forEach((entry, value) -> assertSame(script, entry, value, expected.get(entry)));
  }

  private void assertSame(Script script, String entry, String actual, String expected) {
    if (!Objects.equals(actual, expected)) {
      throw new AssertionError(
          String.format(
              "%s, record %d, state '%s', %s%n  hashmap: %s%n  tested:  %s",
              setup, records, script, entry, expected, actual));
    }
  }

  @Override
  public void close() throws Exception {
    IOUtils.closeAll(tested, reference);
  }
}
