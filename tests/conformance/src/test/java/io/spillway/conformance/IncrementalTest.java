package io.spillway.conformance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.common.typeutils.base.array.LongPrimitiveArraySerializer;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.core.fs.FSDataInputStream;
import org.apache.flink.core.fs.FSDataInputStreamWrapper;
import org.apache.flink.runtime.checkpoint.CheckpointType;
import org.apache.flink.runtime.state.CheckpointStateOutputStream;
import org.apache.flink.runtime.state.CheckpointedStateScope;
import org.apache.flink.runtime.state.IncrementalKeyedStateHandle.HandleAndLocalPath;
import org.apache.flink.runtime.state.IncrementalRemoteKeyedStateHandle;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.VoidNamespace;
import org.apache.flink.runtime.state.VoidNamespaceSerializer;
import org.apache.flink.runtime.state.filesystem.FileStateHandle;
import org.apache.flink.runtime.state.memory.MemCheckpointStreamFactory;
import org.apache.flink.streaming.api.operators.TimerHeapInternalTimer;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * How much incremental checkpoints write and read. {@link CheckpointModelTest} shows that they are
 * right.
 */
class IncrementalTest {
  private static final int KEYS = 60_000;
  private static final Shape SHAPE = Shape.USUAL.withMaxParallelism(8);

  private final ValueStateDescriptor<Long> value = new ValueStateDescriptor<>("value", Types.LONG);
  private final MapStateDescriptor<String, Long> map =
      new MapStateDescriptor<>("map", Types.STRING, Types.LONG);
  private final ListStateDescriptor<Long> list = new ListStateDescriptor<>("list", Types.LONG);
  private final Configuration config = Backends.incremental(Backends.spillway(Map.of()));
  private Coordinator coordinator;

  @BeforeEach
  void start(@TempDir Path directory) throws IOException {
    coordinator = new Coordinator(directory, 1);
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("io.spillway.conformance.Setup#shared")
  void onePercentOfEverythingUploadsLittleInFewFiles(Setup setup) throws Exception {
    SplittableRandom random = setup.newRandom();
    Configuration plain = setup.incrementalConfig();
    // The first values shrink more than the later ones, which would hide what the chain does.
    plain.setString(Backends.PREFIX + "compression", "false");
    try (Operator operator = filled(plain)) {
      long fullBytes = coordinator.take(operator).totalBytes();
      long uploadedBytes = 0;
      int rounds = 130;
      for (int round = 0; round < rounds; round++) {
        for (int i = 0; i < KEYS / 100; i++) {
          String key = "key " + random.nextInt(KEYS);
          operator.state(key, value).update(random.nextLong());
          operator.state("owner", map).put(key, random.nextLong());
          operator.state("key " + random.nextInt(KEYS), value).value();
          operator.state("owner", map).get("key " + random.nextInt(KEYS));
        }
        Coordinator.Checkpoint checkpoint = coordinator.take(operator);
        uploadedBytes += checkpoint.uploadedBytes();
        assertThat(checkpoint.files()).isBetween(1, 80);
        assertThat(checkpoint.uploadedBytes()).isLessThan(fullBytes / 4);
        assertThat(checkpoint.totalBytes()).isLessThan((long) (2.2 * fullBytes));
      }
      assertThat(uploadedBytes / rounds).isLessThan(fullBytes * 3 / 100);
    }
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("io.spillway.conformance.Setup#shared")
  void readsMovesRestoresAndShortLivesAddNoFile(Setup setup) throws Exception {
    try (Operator operator = filled(setup.incrementalConfig())) {
      coordinator.take(operator);
    }
    try (Operator restored =
        new Operator(setup.incrementalConfig(), SHAPE, 1, coordinator.retained.getLast().handles)) {
      for (int key = 0; key < KEYS; key++) {
        assertThat(restored.state("key " + key, value).value()).isEqualTo(key);
        restored.state("brief " + key, value).update(1L);
        restored.select("brief").timers("timers", Namespaces.NONE).add(timer(key, "brief"));
      }
      assertThat(restored.state("owner", map).values()).hasSize(KEYS);
      for (int key = 0; key < KEYS; key++) {
        restored.state("brief " + key, value).clear();
        restored.select("brief").timers("timers", Namespaces.NONE).remove(timer(key, "brief"));
      }
      Set<String> files = coordinator.retained.getLast().names();
      assertThat(coordinator.take(restored).names()).isEqualTo(files);
    }
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("io.spillway.conformance.Setup#shared")
  void largeCollectionsThatWereJustClearedAreInNoSnapshot(Setup setup) throws Exception {
    List<List<KeyedStateHandle>> snapshots = new ArrayList<>();
    try (Operator operator = filled(setup.incrementalConfig())) {
      operator.state("owner", list).addAll(Collections.nCopies(300_000, 1_000L));
      Set<String> files = coordinator.take(operator).names();
      operator.state("owner", list).clear();
      operator
          .subtasks
          .get(0)
          .backend
          .getPartitionedState(VoidNamespace.INSTANCE, VoidNamespaceSerializer.INSTANCE, map)
          .clear();
      snapshots.add(operator.savepoint(SavepointFormatType.NATIVE).write());
      snapshots.add(operator.savepoint(SavepointFormatType.CANONICAL).write());
      snapshots.add(coordinator.take(operator).handles);
      assertThat(coordinator.retained.getLast().names())
          .containsAll(files)
          .hasSize(files.size() + 1);
      assertThat(coordinator.retained.getLast().uploadedBytes()).isLessThan(10_000);
    }
    for (List<KeyedStateHandle> snapshot : snapshots) {
      try (Operator restored = new Operator(config, SHAPE, 1, snapshot)) {
        restored.idleUntil(
            () -> restored.gauge("heapEntries") + restored.gauge("spilledEntries") == 2 * KEYS);
        assertThat(restored.gauge("heapEntries") + restored.gauge("spilledEntries"))
            .as("values and timers")
            .isEqualTo(2 * KEYS);
      }
    }
  }

  @Test
  void aChainEndsWhenMostOfItHasBeenDeleted() throws Exception {
    try (Operator operator = filled(config)) {
      long fullBytes = coordinator.take(operator).totalBytes();
      operator.state("owner", map).clear();
      operator.idleUntil(
          () -> operator.gauge("heapEntries") + operator.gauge("spilledEntries") == 2 * KEYS);
      IntStream.range(0, KEYS)
          .forEach(key -> operator.subtasks.get(0).timers("timers", Namespaces.NONE).poll());
      Coordinator.Checkpoint smaller = coordinator.take(operator);
      assertThat(smaller.files()).isEqualTo(1);
      assertThat(smaller.totalBytes()).isLessThan(fullBytes / 2);
    }
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("io.spillway.conformance.Setup#shared")
  void aListThatItsIteratorHasEmptiedStaysEmpty(Setup setup) throws Exception {
    try (Operator operator = filled(setup.incrementalConfig())) {
      for (int key = 0; key < 1_000; key++) {
        operator.state("key " + key, list).add(1L);
      }
      Set<String> files = coordinator.take(operator).names();
      for (int key = 0; key < 1_000; key += 2) {
        Iterator<Long> elements = operator.state("key " + key, list).get().iterator();
        elements.next();
        elements.remove();
      }
      assertThat(coordinator.take(operator).names()).containsAll(files).hasSize(files.size() + 1);
    }
    try (Operator restored =
        new Operator(config, SHAPE, 1, coordinator.retained.getLast().handles)) {
      assertThat(restored.subtasks.get(0).backend.getKeys("list", VoidNamespace.INSTANCE))
          .hasSize(500);
    }
  }

  @Test
  void aRescaledSubtaskReadsLittleMoreThanItsShare() throws Exception {
    try (Operator operator = filled(config)) {
      coordinator.take(operator);
    }
    var whole = (IncrementalRemoteKeyedStateHandle) coordinator.retained.getLast().handles.get(0);
    AtomicLong readBytes = new AtomicLong();
    var counted =
        new IncrementalRemoteKeyedStateHandle(
            whole.getBackendIdentifier(),
            whole.getKeyGroupRange(),
            1,
            whole.getSharedState().stream()
                .map(
                    file ->
                        HandleAndLocalPath.of(
                            new CountingHandle((FileStateHandle) file.getHandle(), readBytes),
                            file.getLocalPath()))
                .collect(Collectors.toList()),
            List.of(),
            whole.getMetaDataStateHandle(),
            0);
    new Operator(config, SHAPE, 4, List.of(counted)).close();
    long bytes = whole.getStateSize() - whole.getMetaDataStateHandle().getStateSize();
    // A stream reads ahead at the end of each of its runs.
    assertThat(readBytes.get())
        .isBetween(bytes, bytes + (4 + whole.getSharedState().size()) * 70_000L);
  }

  /** As a job does whose checkpoints take longer than their interval. */
  @ParameterizedTest(name = "{0}")
  @MethodSource("io.spillway.conformance.Setup#shared")
  void checkpointsThatAlwaysOverlapAreIncremental(Setup setup) throws Exception {
    try (Operator operator = filled(setup.incrementalConfig())) {
      Coordinator.Checkpoint earlier = coordinator.trigger(operator, CheckpointType.CHECKPOINT);
      earlier.write();
      long fullBytes = earlier.totalBytes();
      for (long round = 0; round < 10; round++) {
        operator.state("key " + round, value).clear();
        operator.state("last", value).update(round);
        Coordinator.Checkpoint later = coordinator.trigger(operator, CheckpointType.CHECKPOINT);
        // Frozen entries may be parked meanwhile, before it is known which of them are needed.
        for (int key = 100; key < KEYS; key += 2) {
          assertThat(operator.state("key " + key, value).value()).isEqualTo(key);
        }
        Future<?> upload = later.writeInBackground();
        operator.state("last", value).update(-1L);
        if (round == 5) {
          coordinator.abort(earlier);
          operator.abort(earlier.id);
        } else {
          coordinator.complete(earlier);
          operator.confirm(earlier.id);
        }
        upload.get(30, TimeUnit.SECONDS);
        assertThat(later.uploadedBytes()).isLessThan(fullBytes / 20);
        earlier = later;
      }
      coordinator.complete(earlier);
    }
    try (Operator restored =
        new Operator(config, SHAPE, 1, coordinator.retained.getLast().handles)) {
      assertThat(restored.state("last", value).value()).isEqualTo(9);
      assertThat(restored.subtasks.get(0).backend.getKeys("value", VoidNamespace.INSTANCE))
          .hasSize(KEYS - 9);
    }
  }

  @Test
  void mutableValuesThatWereOnlyReadAreNotUploadedAgain() throws Exception {
    var arrays = new ValueStateDescriptor<>("arrays", LongPrimitiveArraySerializer.INSTANCE);
    SplittableRandom random = new SplittableRandom(1);
    try (Operator operator = new Operator(config, SHAPE)) {
      for (int key = 0; key < 5_000; key++) {
        operator.state("key " + key, arrays).update(random.longs(8).map(Math::abs).toArray());
      }
      long fullBytes = coordinator.take(operator).totalBytes();
      for (int round = 0; round < 10; round++) {
        // Each entry is read in every other round.
        for (int key = round % 2; key < 5_000; key += 2) {
          long[] array = operator.state("key " + key, arrays).value();
          array[0] = key % 100 == round ? -1 : array[0];
        }
        assertThat(coordinator.take(operator).uploadedBytes()).isLessThan(fullBytes / 50);
      }
    }
    try (Operator restored =
        new Operator(config, SHAPE, 1, coordinator.retained.getLast().handles)) {
      for (int key = 0; key < 5_000; key++) {
        assertThat(restored.state("key " + key, arrays).value()[0] == -1).isEqualTo(key % 100 < 10);
      }
    }
  }

  /** Such entries have no objects, and must still count as state. */
  @Test
  void numbersUnderNumbersAreIncremental() throws Exception {
    try (Operator operator = new Operator(config, SHAPE.withKeys(KeyType.LONG))) {
      for (long key = 0; key < KEYS; key++) {
        operator.state(key, value).update(key);
      }
      long fullBytes = coordinator.take(operator).totalBytes();
      operator.state(0L, value).update(7L);
      assertThat(coordinator.take(operator).uploadedBytes()).isLessThan(fullBytes / 50);
    }
  }

  @Test
  void anAbortEndsAStalledUpload() throws Exception {
    CountDownLatch stalled = new CountDownLatch(1);
    CountDownLatch closed = new CountDownLatch(1);
    var streams =
        new MemCheckpointStreamFactory(0) {
          @Override
          public CheckpointStateOutputStream createCheckpointStateOutputStream(
              CheckpointedStateScope scope) {
            return new MemoryCheckpointOutputStream(0) {
              @Override
              public void write(byte[] bytes, int offset, int length) throws IOException {
                stalled.countDown();
                while (closed.getCount() > 0) {
                  Thread.onSpinWait();
                }
                throw new IOException("closed");
              }

              @Override
              public void close() {
                closed.countDown();
              }
            };
          }
        };
    try (Operator operator = filled(config)) {
      Future<?> upload =
          operator.snapshot(CheckpointType.CHECKPOINT, 100, streams).writeInBackground();
      assertThat(stalled.await(1, TimeUnit.MINUTES)).isTrue();
      operator.abort(100);
      assertThatThrownBy(() -> upload.get(1, TimeUnit.MINUTES))
          .hasCauseInstanceOf(CancellationException.class);
    }
  }

  private Operator filled(Configuration settings) throws Exception {
    Operator operator = new Operator(settings, SHAPE);
    for (int key = 0; key < KEYS; key++) {
      operator.state("key " + key, value).update((long) key);
      operator.state("owner", map).put("key " + key, (long) key);
      operator.select("key " + key).timers("timers", Namespaces.NONE).add(timer(key, "key " + key));
    }
    return operator;
  }

  private static TimerHeapInternalTimer<Object, Object> timer(long time, String key) {
    return new TimerHeapInternalTimer<>(time, key, VoidNamespace.INSTANCE);
  }

  /** Counts the bytes that are read from a file. */
  private static final class CountingHandle extends FileStateHandle {
    private static final long serialVersionUID = 1L;
    private final AtomicLong readBytes;

    CountingHandle(FileStateHandle file, AtomicLong readBytes) {
      super(file.getFilePath(), file.getStateSize());
      this.readBytes = readBytes;
    }

    @Override
    public FSDataInputStream openInputStream() throws IOException {
      return new FSDataInputStreamWrapper(super.openInputStream()) {
        @Override
        public int read(byte[] into, int offset, int length) throws IOException {
          int count = super.read(into, offset, length);
          readBytes.addAndGet(Math.max(0, count));
          return count;
        }
      };
    }
  }
}
