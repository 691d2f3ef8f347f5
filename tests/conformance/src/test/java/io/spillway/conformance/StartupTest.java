package io.spillway.conformance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.testutils.logging.LoggerAuditingExtension;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What cannot work fails when the backend starts, with a message that says what to change. */
class StartupTest {
  @RegisterExtension private final LoggerAuditingExtension log = Traces.newLog();

  @ParameterizedTest(name = "{0}: {1}")
  @CsvSource({
    "mode, sometimes",
    "values, borrowed",
    "disk-quota, plenty",
    "gc-time.threshold, soon",
    "heap-status.check-interval, 0 ms",
    "resource-check.interval, often",
    "heap-usage.spill-threshold, 0",
    "heap-usage.spill-threshold, 1.5",
    "heap-usage.spill-threshold, NaN",
    "heap-usage.load-threshold, -0.1",
    "heap-usage.load-threshold, 0.99",
  })
  void invalidOptionIsNamed(String option, String value) {
    assertThat(failureOf(Map.of(option, value), List.of())).contains(Backends.PREFIX + option);
  }

  @Test
  void unwritableDirectoryIsNamed(@TempDir Path folder) throws Exception {
    // Permissions do not stop root, but nobody can make a directory below a file.
    Path directory = Files.createFile(folder.resolve("file")).resolve("spill");

    assertThat(failureOf(Map.of("dirs", directory.toString()), List.of()))
        .contains(Backends.PREFIX + "dirs", directory.toString());
  }

  @Test
  void directoriesOfRocksDbGetOneWarningUnlessOursAreSet(@TempDir Path ours) throws Exception {
    String key = "state.backend.rocksdb.localdir";
    Configuration both = Backends.spillway(Map.of("dirs", ours.toString()));
    both.setString(key, "/ssd/rocksdb");
    new Operator(both, Shape.USUAL).close();
    assertThat(log.getMessages()).noneMatch(line -> line.contains(key));

    Configuration onlyTheirs = Backends.spillway(Map.of());
    onlyTheirs.setString(key, "/ssd/rocksdb");
    new Operator(onlyTheirs, Shape.USUAL, 2, List.of()).close();
    assertThat(log.getMessages())
        .filteredOn(line -> line.contains(key))
        .singleElement()
        .matches(line -> line.contains(Backends.PREFIX + "dirs: /ssd/rocksdb"));
  }

  /** Starts a backend that must fail, and returns the messages of the failure and its causes. */
  private static String failureOf(Map<String, String> options, List<KeyedStateHandle> handles) {
    Throwable failure =
        catchThrowable(
            () -> new Operator(Backends.spillway(options), Shape.USUAL, 1, handles).close());
    assertThat(failure).as("failure at start").isInstanceOf(Exception.class);
    return Stream.iterate(failure, Objects::nonNull, Throwable::getCause)
        .map(Throwable::getMessage)
        .collect(Collectors.joining("\n"));
  }
}
