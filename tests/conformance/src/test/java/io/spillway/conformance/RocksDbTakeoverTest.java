package io.spillway.conformance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.TreeSet;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.runtime.state.IncrementalKeyedStateHandle.HandleAndLocalPath;
import org.apache.flink.runtime.state.IncrementalRemoteKeyedStateHandle;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.filesystem.FileStateHandle;
import org.apache.flink.testutils.logging.LoggerAuditingExtension;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** RocksDB's own checkpoint, as files that are read in place and as handles that are downloaded. */
class RocksDbTakeoverTest {
  private static final Map<Integer, List<KeyedStateHandle>> BY_KEY_GROUPS = new HashMap<>();

  @RegisterExtension private final LoggerAuditingExtension log = Traces.newLog();
  @TempDir Path spills;
  @TempDir Path work;

  @BeforeAll
  static void takeCheckpoints() throws Exception {
    for (int groups : new int[] {128, 720}) {
      Shape shape = Shape.USUAL.withMaxParallelism(groups);
      try (Operator first =
          new Operator(Backends.incremental(Backends.rocksdb()), shape, 3, List.of())) {
        Accounts.fill(first);
        try (Operator rescaled =
            new Operator(
                Backends.rocksdb(), shape, groups == 128 ? 1 : 2, first.checkpoint().write())) {
          BY_KEY_GROUPS.put(groups, rescaled.checkpoint().write());
        }
      }
    }
  }

  @AfterEach
  void nothingIsLeft() throws Exception {
    Traces.assertNoFileOrThread(spills);
  }

  @ParameterizedTest
  @CsvSource({"128, 1", "128, 5", "720, 1", "720, 3"})
  void restoresAtAnyParallelismWithRocksDbsBehaviour(int groups, int parallelism) throws Exception {
    Shape shape = Shape.USUAL.withMaxParallelism(groups);
    try (Operator restored =
        new Operator(config(), shape, parallelism, BY_KEY_GROUPS.get(groups))) {
      List<KeyedStateHandle> own = restored.checkpoint().write();
      Accounts.assertExact(restored);
      try (Operator again = new Operator(config(), shape, 1, own)) {
        Accounts.assertExact(again);
      }
    }
    assertThat(log.getMessages())
        .anyMatch(
            line ->
                line.contains("behaves as RocksDB")
                    && line.contains("checkpoint of RocksDB or ForSt"))
        .anyMatch(line -> line.startsWith("The takeover") && line.contains("has ended"))
        .noneMatch(line -> line.contains("behaves as hashmap"));
  }

  /** Under the changelog, the subtasks of a rescaled job list the same snapshot. */
  @Test
  void snapshotThatIsListedTwiceIsReadOnceAndOverlappingOnesAreRefused() throws Exception {
    KeyedStateHandle whole = BY_KEY_GROUPS.get(128).get(0);
    try (Operator restored = new Operator(config(), Shape.USUAL, 1, List.of(whole, whole))) {
      Accounts.assertExact(restored);
    }
    try (Operator halves = new Operator(Backends.rocksdb(), Shape.USUAL, 2, List.of(whole))) {
      List<KeyedStateHandle> overlapping = List.of(whole, halves.checkpoint().write().get(1));
      assertThatThrownBy(() -> new Operator(config(), Shape.USUAL, 1, overlapping))
          .hasMessageContainingAll(
              "two snapshots of key group 64", "at the parallelism at which it was taken");
    }
  }

  @Test
  void damageIsNamedAndNeverGivesPartOfTheState() throws Exception {
    KeyedStateHandle handle = inFiles();
    SplittableRandom random = new SplittableRandom(Long.getLong("seed", 1));
    int refusals = 0;
    for (Path file : filesIn(work, "\\d+\\.sst|MANIFEST.*|CURRENT")) {
      byte[] intact = Files.readAllBytes(file);
      byte[] flipped = intact.clone();
      flipped[random.nextInt(intact.length)] ^= 4;
      byte[] zeroedEnd = Arrays.copyOf(Arrays.copyOf(intact, intact.length / 2), intact.length);
      for (byte[] damaged : List.of(flipped, zeroedEnd, Arrays.copyOf(intact, intact.length - 1))) {
        Files.write(file, damaged);
        // Some bytes, such as those of a filter or of another subtask's keys, are never read.
        Throwable failure = catchThrowable(() -> restoreAndCheck(handle));
        if (failure != null) {
          assertThat(failure)
              .as("%s", file)
              .hasMessageContaining((file.endsWith("CURRENT") ? work : file).toString());
          refusals++;
        }
      }
      Files.delete(file);
      assertThatThrownBy(() -> restoreAndCheck(handle))
          .hasMessageContainingAll(file.toString(), "could not be read");
      Files.write(file, intact);
    }
    assertThat(refusals).isGreaterThan(20);
    restoreAndCheck(handle);
  }

  /** RocksDB itself opens most of these, as the database that it was at an earlier time. */
  @Test
  void manifestWithZeroesFromAnyPlaceOnIsNoEarlierState() throws Exception {
    KeyedStateHandle handle = inFiles();
    Path manifest = filesIn(work, "MANIFEST.*").get(0);
    byte[] intact = Files.readAllBytes(manifest);
    // A record has a checksum of four bytes, its length in two, and a type.
    for (int at = 0;
        at < intact.length;
        at += 7 + ByteBuffer.wrap(intact).order(ByteOrder.LITTLE_ENDIAN).getChar(at + 4)) {
      Files.write(manifest, Arrays.copyOf(Arrays.copyOf(intact, at), intact.length));
      Throwable failure = catchThrowable(() -> restoreAndCheck(handle));
      if (failure != null) {
        assertThat(failure).hasMessageContaining(manifest.toString());
      }
    }
  }

  @Test
  void refusalsComeBeforeAnyDownload() {
    KeyedStateHandle counted = new TrappedStorage().reading(BY_KEY_GROUPS.get(128).get(0));
    AtomicLong calls = new AtomicLong();
    Trap.STORAGE.set(0, calls::set);
    assertThatThrownBy(
            () -> new Operator(config(), Shape.USUAL.withKeys(KeyType.LONG), 1, List.of(counted)))
        .hasMessageContainingAll("key serializer", "Go back to the earlier key type");
    Configuration cramped = config();
    cramped.setString(Backends.PREFIX + "disk-quota", "16 kb");
    assertThatThrownBy(() -> new Operator(cramped, Shape.USUAL, 1, List.of(counted)))
        .hasMessageContainingAll(
            "files cannot fit", "of its files while they are read", "disk-quota");
    assertThat(calls).as("calls for the meta stream, twice").hasValueBetween(2, 12);
  }

  @Test
  void eachFailedReadFailsTheRestoreAndLeavesNothingOpen() throws Exception {
    TrappedStorage storage = new TrappedStorage();
    KeyedStateHandle trapped = storage.reading(BY_KEY_GROUPS.get(128).get(0));
    for (long call = 1; ; call += 3) {
      Trap.STORAGE.set(call);
      Throwable failure =
          catchThrowable(() -> new Operator(config(), Shape.USUAL, 1, List.of(trapped)).close());
      assertThat(storage.open).isEmpty();
      assertThat(spills).isEmptyDirectory();
      if (!Trap.STORAGE.hasSprung()) {
        assertThat(failure).isNull();
        assertThat(call).isGreaterThan(20);
        break;
      }
      assertThat(Trap.caused(failure)).as("call %d: %s", call, failure).isTrue();
    }
    Trap.STORAGE.set(0);
  }

  @Test
  void copiesOfAKilledProcessGoWithTheNextTakeover() throws Exception {
    Path orphan = Files.createDirectory(spills.resolve("spillway-takeover-1-1-1"));
    Files.createFile(orphan.resolve("owner.lock"));
    Path original = Files.writeString(work.resolve("original"), "kept");
    Files.createSymbolicLink(orphan.resolve("000007.sst"), original);
    restoreAndCheck(BY_KEY_GROUPS.get(128).get(0));
    assertThat(orphan).doesNotExist();
    assertThat(original).hasContent("kept");
  }

  @Test
  void toolCountsTheSameAsInEveryOtherFormat() throws Exception {
    Map<String, List<KeyedStateHandle>> snapshots =
        new HashMap<>(Map.of("rocksdb", BY_KEY_GROUPS.get(128)));
    try (Operator own = new Operator(Backends.spillway(Map.of()), Shape.USUAL);
        Operator hashmap = new Operator(Backends.hashmap(), Shape.USUAL.withCompression())) {
      Accounts.fill(own);
      Accounts.fill(hashmap);
      snapshots.put("spillway", own.checkpoint().write());
      snapshots.put("hashmap", hashmap.checkpoint().write());
      snapshots.put("canonical", own.savepoint(SavepointFormatType.CANONICAL).write());
    }
    Set<String> reports = new HashSet<>();
    for (Map.Entry<String, List<KeyedStateHandle>> each : snapshots.entrySet()) {
      Path snapshot = Metadata.write(work.resolve(each.getKey()), Shape.USUAL, each.getValue());
      JsonNode operator =
          new ObjectMapper()
              .readTree(new ToolRun("inspect", "--json", "--top", 1, snapshot).output())
              .at("/operators/0");
      assertThat(operator.get("formats").toString()).isEqualTo("[\"" + each.getKey() + "\"]");
      assertThat(operator.get("gaps")).isEmpty();
      Set<String> states = new TreeSet<>();
      operator
          .get("states")
          .forEach(
              state ->
                  states.add(
                      state.get("name") + " " + state.get("entries") + " " + state.get("bytes")));
      assertThat(states).hasSize(7);
      reports.add(states + " " + operator.get("bytesByKeyGroup"));
      assertThat(new ToolRun("verify", snapshot).output()).startsWith("No damage found");

      List<KeyedStateHandle> exported =
          ToolRun.export(work.resolve("from " + each.getKey()), Shape.USUAL, each.getValue());
      for (Peer peer : Peer.values()) {
        try (Operator restored = new Operator(peer.config(), Shape.USUAL, 2, exported)) {
          Accounts.assertExact(restored);
        }
      }
    }
    assertThat(reports).hasSize(1);
  }

  private void restoreAndCheck(KeyedStateHandle handle) throws Exception {
    try (Operator restored = new Operator(config(), Shape.USUAL, 1, List.of(handle))) {
      Accounts.assertExact(restored);
    }
  }

  private Configuration config() {
    return Backends.incremental(Backends.spillway(Map.of("dirs", spills.toString())));
  }

  private KeyedStateHandle inFiles() throws IOException {
    var handle = (IncrementalRemoteKeyedStateHandle) BY_KEY_GROUPS.get(128).get(0);
    List<HandleAndLocalPath> files = new ArrayList<>();
    for (HandleAndLocalPath file : handle.getPrivateState()) {
      Path path =
          Files.write(
              work.resolve(file.getLocalPath()),
              file.getHandle().asBytesIfInMemory().orElseThrow());
      files.add(
          HandleAndLocalPath.of(
              new FileStateHandle(
                  new org.apache.flink.core.fs.Path(path.toUri()), Files.size(path)),
              file.getLocalPath()));
    }
    return new IncrementalRemoteKeyedStateHandle(
        handle.getBackendIdentifier(),
        handle.getKeyGroupRange(),
        1,
        List.of(),
        files,
        handle.getMetaDataStateHandle());
  }

  private static List<Path> filesIn(Path directory, String names) throws IOException {
    try (Stream<Path> files = Files.list(directory)) {
      return files
          .filter(file -> file.getFileName().toString().matches(names))
          .sorted()
          .collect(Collectors.toList());
    }
  }
}
