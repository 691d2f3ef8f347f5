package io.spillway.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.runtime.checkpoint.CheckpointType;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Incremental checkpoints among everything that can happen to them, in a seeded order: writes,
 * deletions, expiry, moves between tiers, overlapping and aborted checkpoints, confirmations that
 * are late or lost, subsumption, serializer upgrades, failures and rescales, some of them from
 * format 1. Every third is exported too.
 */
@Tag("integration")
class CheckpointModelTest {
  private static final int STEPS = Integer.getInteger("steps", 250);
  private static final long TTL_MS = 20_000;

  private final AtomicLong nowMs = new AtomicLong();
  private final TripleScript upgraded = new TripleScript("upgraded", StateTtlConfig.DISABLED);
  private final Map<Coordinator.Checkpoint, Moment> moments = new HashMap<>();
  private final List<Long> lateConfirmations = new ArrayList<>();
  @TempDir private Path exports;
  private Setup setup;
  private SplittableRandom random;
  private Coordinator coordinator;
  private Twins twins;
  private int longestChain;
  private int failures;
  private int exportCount;

  /** Each configuration has a seed, or with {@code -Pseeds=<number>} so many. */
  static Stream<Setup> setups() {
    return IntStream.range(0, Integer.getInteger("seeds", 1))
        .boxed()
        .flatMap(more -> Setup.all().map(each -> each.withSeed(each.seed + more)));
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("setups")
  void everyRetainedCheckpointRestoresAndNoFileIsLeft(Setup tested, @TempDir Path directory)
      throws Exception {
    setup = tested;
    random = setup.newRandom().split();
    coordinator = new Coordinator(directory, 2);
    List<Script> scripts = new ArrayList<>(Script.all(setup.sharesValues()));
    scripts.addAll(Script.bulky(setup.sharesValues()).subList(1, 3));
    scripts.add(upgraded);
    scripts.add(
        new TripleScript("expiring", StateTtlConfig.newBuilder(Duration.ofMillis(TTL_MS)).build()));
    Shape shape =
        Shape.USUAL.withManagedBytes(1 << 20).withMaxParallelism(12).withClock(nowMs::get);
    try (Twins open =
        new Twins(
            setup,
            setup.incrementalConfig(),
            setup.sharesValues() ? shape : shape.withCompression(),
            scripts)) {
      twins = open.withKeys(100);
      twins.run(3_000);
      for (int step = 0; step < STEPS; step++) {
        twins.run(random.nextInt(40));
        nowMs.addAndGet(random.nextInt(1_000));
        step();
      }
      twins.assertSameContents();
      assertRetainedCheckpointsRestore();
    }
    coordinator.discardAll();
    assertThat(coordinator.files()).isEmpty();
    assertThat(longestChain).as("files of the longest chain").isGreaterThan(2);
    assertThat(failures).isPositive();
    assertThat(exportCount).isPositive();
  }

  private void step() throws Exception {
    int choice = random.nextInt(100);
    if (choice < 4 && !coordinator.retained.isEmpty()) {
      fail();
    } else if (choice < 6) {
      twins.scan();
    } else if (choice < 12 && !lateConfirmations.isEmpty()) {
      twins.tested().confirm(lateConfirmations.remove(random.nextInt(lateConfirmations.size())));
    } else if (coordinator.pending.isEmpty() || (choice < 25 && coordinator.pending.size() < 3)) {
      Moment moment = new Moment();
      CheckpointType type =
          random.nextInt(25) == 0 ? CheckpointType.FULL_CHECKPOINT : CheckpointType.CHECKPOINT;
      moments.put(coordinator.trigger(twins.tested(), type), moment);
    } else {
      advance(coordinator.pending.get(random.nextInt(coordinator.pending.size())));
    }
  }

  private void advance(Coordinator.Checkpoint checkpoint) throws Exception {
    int choice = random.nextInt(20);
    if (choice < 2) {
      checkpoint.write();
    } else if (choice < 4) {
      checkpoint.acknowledge();
    } else if (choice < 7) {
      coordinator.abort(checkpoint);
      if (random.nextInt(4) != 0) {
        twins.tested().abort(checkpoint.id);
      }
    } else {
      // A checkpoint is about to go, and must have survived all that came after it.
      if (coordinator.retained.size() == 2) {
        assertRestores(coordinator.retained.getFirst());
      }
      coordinator.complete(checkpoint);
      moments
          .keySet()
          .removeIf(
              each -> !coordinator.retained.contains(each) && !coordinator.pending.contains(each));
      longestChain = Math.max(longestChain, checkpoint.files());
      if (choice < 9) {
        lateConfirmations.add(checkpoint.id);
      } else if (choice > 9) {
        twins.tested().confirm(checkpoint.id);
      }
    }
  }

  private void fail() throws Exception {
    failures++;
    coordinator.abortAll();
    if (random.nextInt(3) == 0) {
      upgraded.swapSerializer();
    }
    Moment lastMoment = moments.get(coordinator.retained.getLast());
    Coordinator.Checkpoint converted =
        random.nextBoolean() ? coordinator.convertToFormatOne() : null;
    if (converted != null) {
      moments.put(converted, lastMoment);
    }
    Coordinator.Checkpoint last = coordinator.retained.getLast();
    int parallelism = random.nextBoolean() ? last.handles.size() : random.nextInt(1, 4);
    twins.rollBack(
        last.handles, moments.get(last).reference, setup.incrementalConfig(), parallelism);
    if (random.nextBoolean()) {
      // One that comes before the job has asked for any state.
      Coordinator.Checkpoint early = coordinator.trigger(twins.tested(), CheckpointType.CHECKPOINT);
      moments.put(early, new Moment());
    }
  }

  private void assertRetainedCheckpointsRestore() throws Exception {
    for (Coordinator.Checkpoint checkpoint : coordinator.retained) {
      assertRestores(checkpoint);
    }
  }

  private void assertRestores(Coordinator.Checkpoint checkpoint) throws Exception {
    Moment moment = moments.get(checkpoint);
    long latestMs = nowMs.getAndSet(moment.timeMs);
    twins.assertRestoresTo(checkpoint.handles, moment.contents);
    if (checkpoint.id % 3 == 0) {
      twins.assertExportsTo(
          checkpoint.handles, moment.contents, exports.resolve("export-" + exportCount++));
    }
    nowMs.set(latestMs);
  }

  /** What hashmap held at a barrier. */
  private final class Moment {
    final long timeMs = nowMs.get();
    final Map<Script, SortedMap<String, String>> contents = twins.expectedContents();
    final List<KeyedStateHandle> reference = twins.snapshotReference();

    Moment() throws Exception {}
  }
}
