package io.spillway.conformance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.CRC32C;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** A checkpoint file that is not as it was written fails the restore, and is named. */
class DamageTest {
  @TempDir private Path directory;
  private final List<Path> dataFiles = new ArrayList<>();
  private Path manifest;

  private void copyFixture(String format) throws Exception {
    try (Stream<Path> files =
        Files.list(Path.of(getClass().getResource("/fixtures/" + format).toURI()))) {
      for (Path file : files.sorted().collect(Collectors.toList())) {
        dataFiles.add(Files.copy(file, directory.resolve(file.getFileName().toString())));
      }
    }
    manifest = directory.resolve(StoredCheckpoint.MANIFEST);
    dataFiles.remove(manifest);
  }

  @ParameterizedTest
  @MethodSource("io.spillway.conformance.FixtureTest#ownFormats")
  void flippedBitsAndCuts(String format) throws Exception {
    copyFixture(format);
    SplittableRandom random = new SplittableRandom(Long.getLong("seed", 1));
    for (Path file :
        Stream.concat(Stream.of(manifest), dataFiles.stream()).collect(Collectors.toList())) {
      byte[] intact = Files.readAllBytes(file);
      IntStream anywhere = random.ints(40, 0, intact.length);
      IntStream atTheEnds =
          IntStream.range(0, 14).flatMap(i -> IntStream.of(i, intact.length - 1 - i));
      for (int position : IntStream.concat(anywhere, atTheEnds).toArray()) {
        byte[] flipped = intact.clone();
        flipped[position] ^= (byte) (1 << random.nextInt(8));
        for (byte[] damaged : List.of(flipped, Arrays.copyOf(intact, position))) {
          Files.write(file, damaged);
          assertThat(failure())
              .as("byte %d", position)
              .hasMessageContainingAll(file.toString(), "is damaged");
        }
      }
      Files.write(file, intact);
    }
    assertThat(failure()).isNull();
  }

  @Test
  void oneFileInPlaceOfAnother() throws Exception {
    copyFixture(Fixture.NEWEST);
    Files.copy(dataFiles.get(0), dataFiles.get(1), StandardCopyOption.REPLACE_EXISTING);
    assertThat(failure()).hasMessageContainingAll(dataFiles.get(1).toString(), "is damaged");
  }

  @Test
  void aFileThatIsMissing() throws Exception {
    copyFixture(Fixture.NEWEST);
    KeyedStateHandle listed = handle();
    Files.delete(dataFiles.get(0));
    assertThat(failureOf(listed))
        .hasMessageContainingAll(dataFiles.get(0).toString(), "could not be read");
    assertThat(failure())
        .hasMessageContainingAll(dataFiles.get(0).getFileName().toString(), "does not list");
  }

  @Test
  void aNewerVersion() throws Exception {
    copyFixture(Fixture.NEWEST);
    ByteBuffer bytes = ByteBuffer.wrap(Files.readAllBytes(manifest)).putInt(Integer.BYTES, 3);
    CRC32C checksum = new CRC32C();
    checksum.update(bytes.array(), 0, bytes.capacity() - Integer.BYTES);
    Files.write(
        manifest,
        bytes.putInt(bytes.capacity() - Integer.BYTES, (int) checksum.getValue()).array());
    assertThat(failure())
        .hasMessageContainingAll(manifest.toString(), "has version 3", "or a later one");
  }

  private KeyedStateHandle handle() throws IOException {
    return StoredCheckpoint.in(directory, KeyGroupRange.of(0, Fixture.SHAPE.maxParallelism - 1));
  }

  private Throwable failure() throws IOException {
    return failureOf(handle());
  }

  private static Throwable failureOf(KeyedStateHandle handle) {
    return catchThrowable(
        () -> new Operator(Backends.spillway(Map.of()), Fixture.SHAPE, 1, List.of(handle)).close());
  }
}
