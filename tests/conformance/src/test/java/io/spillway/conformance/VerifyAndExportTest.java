package io.spillway.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.runtime.checkpoint.OperatorSubtaskState;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.OperatorStateHandle;
import org.apache.flink.runtime.state.OperatorStreamStateHandle;
import org.apache.flink.runtime.state.StreamStateHandle;
import org.apache.flink.runtime.state.changelog.ChangelogStateBackendHandle;
import org.apache.flink.runtime.state.changelog.ChangelogStateHandle;
import org.apache.flink.runtime.state.changelog.ChangelogStateHandleStreamImpl;
import org.apache.flink.runtime.state.filesystem.FileStateHandle;
import org.apache.flink.runtime.state.memory.ByteStreamStateHandle;
import org.apache.flink.util.FileUtils;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The tool on a copy of the stored checkpoint, to which a file of operator state is added. */
class VerifyAndExportTest {
  private static final int DAMAGED = 1;
  private static final int MISUSED = 2;
  private static final int UNABLE = 3;
  private static final byte[] OFFSETS = {1, 2, 3, 4, 5};

  @TempDir Path work;
  private Path snapshot;
  private Path target;
  private Path operatorState;
  private List<Path> ownFiles;

  @BeforeEach
  void copyFixture() throws Exception {
    Path copy = Files.createDirectories(work.resolve("source/shared"));
    for (Path file : list(Path.of(getClass().getResource("/fixtures/" + Fixture.NEWEST).toURI()))) {
      Files.copy(file, copy.resolve(file.getFileName()));
    }
    ownFiles = list(copy);
    operatorState =
        Files.write(
            Files.createDirectory(work.resolve("source/taskowned")).resolve("offsets"), OFFSETS);
    var partitions =
        new OperatorStateHandle.StateMetaInfo(new long[] {2}, OperatorStateHandle.Mode.UNION);
    var file = new FileStateHandle(new org.apache.flink.core.fs.Path(operatorState.toUri()), 5);
    OperatorSubtaskState subtask =
        OperatorSubtaskState.builder()
            .setManagedKeyedState(StoredCheckpoint.in(copy, KeyGroupRange.of(0, 7)))
            .setManagedOperatorState(new OperatorStreamStateHandle(Map.of("o", partitions), file))
            .build();
    snapshot = Metadata.writeSubtasks(work.resolve("source"), Fixture.SHAPE, List.of(subtask));
    target = work.resolve("target");
  }

  @Test
  void exportedSavepointCanBeMovedAndNeedsNoFileOfTheOriginal() throws Exception {
    assertThat(new ToolRun("export", snapshot, target).output()).contains(target.toString());
    FileUtils.deleteDirectory(snapshot.toFile());
    Path moved = Files.move(target, work.resolve("moved"));

    try (Operator restored =
        new Operator(Backends.hashmap(), Fixture.SHAPE, 3, Metadata.keyedStateIn(moved))) {
      List<String> elements = Fixture.largeElements();
      assertThat(restored.state("large", Fixture.LIST).get()).containsExactlyElementsOf(elements);
      assertThat(restored.state("large", Fixture.MAP).keys())
          .containsExactlyInAnyOrderElementsOf(elements);
      assertThat(restored.state("gone", Fixture.MAP).isEmpty()).isTrue();
      assertThat(restored.state("gone", Fixture.VALUE).value()).isNull();
      assertThat(restored.state("ash", Fixture.VALUE).value()).isEqualTo(1L);
      assertThat(restored.state("ash", Fixture.LIST).get()).containsExactly("a,b", "", ",");
      assertThat(Fixture.windowed(restored, "ab", "c").value()).isEqualTo("second");
    }
    OperatorStateHandle copied =
        Metadata.read(moved).getState(0).getManagedOperatorState().iterator().next();
    assertThat(copied.openInputStream()).hasBinaryContent(OFFSETS);
    assertThat(copied.getStateNameToPartitionOffsets().get("o").getOffsets()).containsExactly(2);
  }

  @Test
  void verifyCountsTheFilesThatItHasRead() {
    assertThat(new ToolRun("verify", snapshot).output())
        .contains("checksums match: 3", "are all there: 1", "All of its files lie in " + snapshot);
  }

  @Test
  void anyChangedByteFailsEachCommandAndLeavesNoPartOfAnExport() throws Exception {
    for (Path file : ownFiles) {
      byte[] intact = Files.readAllBytes(file);
      for (int at = intact.length - 1; at >= 0; at -= 1 + intact.length / 20) {
        byte[] changed = intact.clone();
        changed[at] ^= 16;
        Files.write(file, changed);

        assertThat(new ToolRun("verify", snapshot).error(DAMAGED)).contains(file.toString());
        assertThat(new ToolRun("inspect", snapshot).error(DAMAGED)).contains(file.toString());
        assertThat(new ToolRun("export", snapshot, target).error(DAMAGED))
            .contains(file.toString());
        assertThat(Files.exists(target) ? list(target) : List.<Path>of()).isEmpty();
      }
      Files.write(file, intact);
    }
  }

  @Test
  void verifyNamesEveryDamagedFile() throws Exception {
    List<Path> data =
        ownFiles.stream().filter(file -> !file.endsWith("manifest")).collect(Collectors.toList());
    Files.delete(data.get(0));
    Files.write(data.get(1), Arrays.copyOf(Files.readAllBytes(data.get(1)), 100));
    Files.write(operatorState, new byte[4]);

    assertThat(new ToolRun("verify", snapshot).error(DAMAGED))
        .contains(
            data.get(0) + " could not be read",
            data.get(1) + " is damaged",
            operatorState + " is damaged",
            "unreadable files: 3");
  }

  @Test
  void metadataThatLeavesOutKeyGroupsIsDamaged() throws Exception {
    KeyedStateHandle narrowed =
        StoredCheckpoint.in(snapshot.resolve("shared"), KeyGroupRange.of(1, 7));
    Metadata.write(snapshot, Fixture.SHAPE, List.of(narrowed));

    assertThat(new ToolRun("verify", snapshot).error(DAMAGED)).contains("startKeyGroup=1");
    assertThat(new ToolRun("export", snapshot, target).error(DAMAGED)).contains("startKeyGroup=1");
  }

  @Test
  void badPathsAreExplained() throws Exception {
    assertThat(new ToolRun("verify", work).error(MISUSED)).contains("no snapshot at " + work);
    assertThat(new ToolRun("verify", "unheard:///chk-1").error(MISUSED)).contains("'unheard'");
    assertThat(new ToolRun("export", snapshot, snapshot).error(MISUSED)).contains("new or empty");
    assertThat(new ToolRun("export", snapshot, operatorState).error(MISUSED)).contains("exists");
    assertThat(new ToolRun("export", snapshot, operatorState.resolve("below")).error(UNABLE))
        .contains("could not be written");
    assertThat(new ToolRun("verify", operatorState).error(DAMAGED)).contains("The metadata of");
    assertThat(operatorState).hasBinaryContent(OFFSETS);
  }

  @Test
  void copyOfAJobsDirectoryIsNotTakenForTheOriginal() throws Exception {
    Path job =
        Files.move(
                snapshot.resolve("_metadata"),
                Files.createDirectory(snapshot.resolve("chk-12")).resolve("_metadata"))
            .getParent()
            .getParent();
    Files.createDirectory(job.resolve("chk-13"));
    Files.write(Files.createDirectory(job.resolve("chk-9")).resolve("_metadata"), new byte[9]);
    assertThat(new ToolRun("verify", job).output()).contains("All of its files lie in");

    Path copy = work.resolve("backup").resolve(job.getFileName());
    FileUtils.copy(
        new org.apache.flink.core.fs.Path(job.toUri()),
        new org.apache.flink.core.fs.Path(copy.toUri()),
        false);
    assertThat(new ToolRun("verify", copy).output())
        .contains("lie outside", "3 in " + job.resolve("shared"))
        .doesNotContain("lacks");
    FileUtils.cleanDirectory(copy.resolve("shared").toFile());
    assertThat(new ToolRun("verify", copy).error(DAMAGED))
        .contains(
            copy + "/chk-12", "does not hold the snapshot by itself", "This copy lacks files");

    // Once the original has no such checkpoint, this is a job that has claimed an earlier one.
    FileUtils.deleteDirectory(job.resolve("chk-12").toFile());
    assertThat(new ToolRun("verify", copy).output()).contains("lacks 3 of these files");
  }

  @Test
  void changesInAChangelogAreNeverLeftOutOfAnExport() throws Exception {
    KeyGroupRange range = KeyGroupRange.of(0, 7);
    StreamStateHandle file = new ByteStreamStateHandle("changes", new byte[9]);
    ChangelogStateHandle rescaled =
        (ChangelogStateHandle)
            new ChangelogStateHandleStreamImpl(
                    List.of(Tuple2.of(file, 0L)), range, 9, 9, "filesystem")
                .getIntersection(range);
    KeyedStateHandle base = StoredCheckpoint.in(snapshot.resolve("shared"), range);
    Metadata.write(
        snapshot,
        Fixture.SHAPE,
        List.of(
            new ChangelogStateBackendHandle.ChangelogStateBackendHandleImpl(
                List.of(base), List.of(rescaled), range, 7, 1, 0)));
    assertThat(new ToolRun("export", snapshot, target).error(UNABLE))
        .contains("changelog", "take a savepoint");
    assertThat(new ToolRun("inspect", snapshot).output())
        .contains("State 'map'", "changelog are not counted");
    assertThat(new ToolRun("verify", snapshot).output())
        .contains("checksums match: 3", "are all there: 1");
  }

  @Test
  void zeroesInACanonicalSavepointAreDamage() throws Exception {
    try (Operator operator = new Operator(Backends.spillway(Map.of()), Fixture.SHAPE)) {
      Accounts.fill(operator);
      Metadata.write(snapshot, Fixture.SHAPE, operator.checkpoint().write());
    }
    new ToolRun("export", snapshot, target).output();
    assertThat(new ToolRun("verify", target).output())
        .contains("a changed byte inside one would not show: 1");
    Path largest =
        Collections.max(list(target), Comparator.comparingLong(file -> file.toFile().length()));
    byte[] bytes = Files.readAllBytes(largest);
    Arrays.fill(bytes, bytes.length - 50_000, bytes.length - 10_000, (byte) 0);
    Files.write(largest, bytes);
    assertThat(new ToolRun("verify", target).error(DAMAGED)).contains(largest.toString());
  }

  private static List<Path> list(Path directory) throws Exception {
    try (Stream<Path> files = Files.list(directory)) {
      return files.collect(Collectors.toList());
    }
  }
}
