package io.spillway.conformance;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SplittableRandom;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.runtime.checkpoint.CheckpointType;
import org.apache.flink.runtime.checkpoint.SavepointType;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.util.IOUtils;

/**
 * Runs a drawn job on its peer and on the backend under test, and fails at the first difference.
 *
 * <p>The peer is never restored. A restore must change no answer, and hashmap's own would where
 * keys change their form, as generic rows do.
 */
final class DrawnRun implements AutoCloseable {
  private static final int ROUNDS = 6;

  private final Draw draw;
  private final boolean standIn;
  private final SplittableRandom random;
  private final Coordinator coordinator;
  private final List<String> history = new ArrayList<>();
  private volatile long nowMs;
  private int records;
  private CheckpointType nextCheckpoint = CheckpointType.CHECKPOINT;
  private DrawnJob oracle;
  private DrawnJob tested;

  /** With {@code standIn}, the backend under test is a second instance of the peer. */
  DrawnRun(Draw draw, boolean standIn, Path directory) throws Exception {
    this.draw = draw;
    this.standIn = standIn;
    random = draw.newRandom();
    coordinator = new Coordinator(directory, 1);
  }

  void run() {
    try {
      start();
      for (int round = 0; round < ROUNDS; round++) {
        process(draw.size.recordsPerRound, 1);
        if (!standIn || draw.peerSurvivesSnapshots()) {
          snapshot();
        }
      }
      assertSame(tested.contents(), oracle.contents());
      if (!standIn && draw.mode.equals("always")) {
        tested.operator().awaitGaugeAbove("spilledEntries", 0);
      }
    } catch (Exception | AssertionError e) {
      String activity = tested == null ? "starting" : tested.activity;
      throw new AssertionError(
          String.format("%s%nrecord %d, %s, after %s%n%s", draw, records, activity, history, e), e);
    }
  }

  private void start() throws Exception {
    long seed = random.nextLong();
    oracle = new DrawnJob(draw, draw.past.peer.config(), () -> nowMs, List.of());
    oracle.fill(seed);
    if (draw.past == Past.ROCKSDB_SAVEPOINT) {
      tested = startTested(oracle.operator().savepoint(SavepointFormatType.CANONICAL).write());
    } else {
      tested = startTested(List.of());
      tested.fill(seed);
    }
  }

  private DrawnJob startTested(List<KeyedStateHandle> handles) throws Exception {
    Configuration config =
        standIn ? draw.past.peer.config() : Backends.spillway(Map.of("mode", draw.mode));
    if (draw.past == Past.VALUES_COPIED) {
      config.setString(Backends.PREFIX + "values", "copied");
    }
    return new DrawnJob(
        draw, draw.incremental ? Backends.incremental(config) : config, () -> nowMs, handles);
  }

  private void process(int count, int millisEach) throws Exception {
    for (int i = 0; i < count; i++) {
      records++;
      nowMs += millisEach;
      long seed = random.nextLong();
      assertSame(tested.process(seed), oracle.process(seed));
      if (random.nextInt(4) == 0) {
        tested.pause();
      }
    }
  }

  private void snapshot() throws Exception {
    switch (random.nextInt(8)) {
      case 0:
        restart(savepoint(SavepointFormatType.NATIVE));
        break;
      case 1:
        restart(savepoint(SavepointFormatType.CANONICAL));
        break;
      case 2:
        restart(checkpoint());
        break;
      case 3:
      case 4:
        inspectCheckpoint();
        break;
      default:
        checkpoint();
    }
  }

  private List<KeyedStateHandle> checkpoint() throws Exception {
    begin("checkpoint");
    return complete(trigger());
  }

  private Coordinator.Checkpoint trigger() throws Exception {
    CheckpointType type = nextCheckpoint;
    nextCheckpoint = CheckpointType.CHECKPOINT;
    return coordinator.trigger(tested.operator(), type);
  }

  private List<KeyedStateHandle> complete(Coordinator.Checkpoint checkpoint) throws Exception {
    coordinator.complete(checkpoint);
    tested.operator().confirm(checkpoint.id);
    return checkpoint.handles;
  }

  private List<KeyedStateHandle> savepoint(SavepointFormatType format) throws Exception {
    begin(format + " savepoint");
    Coordinator.Checkpoint savepoint =
        coordinator.trigger(
            tested.operator(), SavepointType.savepoint(format), streams -> Operator.STORAGE);
    savepoint.write();
    coordinator.pending.remove(savepoint);
    // The job that starts from it does not claim its files.
    nextCheckpoint = CheckpointType.FULL_CHECKPOINT;
    return savepoint.handles;
  }

  /** Writes a checkpoint while the job goes on, and restores it beside the job. */
  private void inspectCheckpoint() throws Exception {
    begin("checkpoint beside records");
    List<String> expected = oracle.contents();
    Coordinator.Checkpoint checkpoint = trigger();
    // On hashmap, a change to a held object would get into a checkpoint that is being written.
    if (draw.habit != Habit.HOLDS_OBJECTS) {
      process(draw.size.recordsPerRound / 2, 0);
    }
    tested.activity = "reading what the checkpoint holds";
    try (DrawnJob restored = startTested(complete(checkpoint))) {
      assertSame(restored.contents(), expected);
    }
  }

  private void restart(List<KeyedStateHandle> handles) throws Exception {
    int parallelism = random.nextInt(1, 4);
    begin("restore at parallelism " + parallelism);
    tested.restart(handles, parallelism);
    oracle.letGo();
  }

  private void begin(String event) {
    history.add(event);
    tested.activity = event;
  }

  private void assertSame(Object actual, Object expected) {
    if (Objects.equals(actual, expected)) {
      return;
    }
    List<?> left = expected instanceof List ? (List<?>) expected : List.of(expected);
    List<?> right = actual instanceof List ? (List<?>) actual : List.of(actual);
    int same = 0;
    while (same < Math.min(left.size(), right.size()) && left.get(same).equals(right.get(same))) {
      same++;
    }
    throw new AssertionError(
        String.format(
            "the answers differ from item %d on%n  %s: %s%n  tested:  %s",
            same, draw.past.peer, excerpt(left, same), excerpt(right, same)));
  }

  private static String excerpt(List<?> items, int from) {
    return items.subList(from, Math.min(from + 4, items.size())) + " of " + items.size();
  }

  @Override
  public void close() throws Exception {
    IOUtils.closeAll(coordinator::abortAll, tested, oracle);
  }
}
