package io.spillway.jobs.wordcount;

import static org.assertj.core.api.Assertions.assertThat;

import io.spillway.jobs.harness.Backend;
import io.spillway.jobs.harness.EmbeddedJob;
import io.spillway.jobs.harness.Fork;
import io.spillway.jobs.orders.Orders;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.util.function.ThrowingConsumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Without a usable library, a job fails at once unless it is allowed to run heap-only. */
class NativeLibraryTest {
  private static final int UNCAUGHT_EXCEPTION = 1;
  private static final String FALLBACK = "state.backend.spillable.heap-only-fallback";

  @TempDir Path directory;

  @Test
  void missingLibraryFailsAtStart() throws Exception {
    assertFailsAtStart(Files::delete);
  }

  @Test
  void damagedLibraryFailsAtStart() throws Exception {
    assertFailsAtStart(library -> Files.write(library, new byte[4096]));
  }

  @Test
  void fallbackRunsHeapOnlyWithWarning() throws Exception {
    Fork demo = runDemo(Files::delete, "--words=1000", "-D" + FALLBACK + "=true");

    assertThat(demo.assertExactCounts().linesWith("Spillway runs heap-only"))
        .singleElement()
        .asString()
        .contains("WARN", "this jar has none for");
  }

  @Test
  void fallbackDoesNotPretendToCopyValues() throws Exception {
    Fork demo =
        runDemo(
            Files::delete,
            "--words=1000",
            "-D" + FALLBACK + "=true",
            "-Dstate.backend.spillable.values=copied");

    assertThat(demo.exitCode).isEqualTo(UNCAUGHT_EXCEPTION);
    assertThat(demo.output).contains("cannot copy values");
  }

  @Test
  void fallbackRefusesSpillwaysOwnCheckpoint() throws Exception {
    Fork demo =
        runDemo(
            Files::delete,
            "--words=1000",
            "-D" + FALLBACK + "=true",
            "-Dexecution.state-recovery.path=" + takeCheckpoint());

    assertThat(demo.exitCode).isEqualTo(UNCAUGHT_EXCEPTION);
    assertThat(demo.linesWith("Caused by"))
        .anyMatch(line -> line.contains("restores only canonical") && line.contains("jar export"))
        .anyMatch(line -> line.contains("this jar has none for"));
    assertThat(demo.output).doesNotContain("Spillway runs heap-only");
  }

  private String takeCheckpoint() throws Exception {
    Map<String, String> settings =
        Map.of(
            "execution.checkpointing.dir", "file://" + directory,
            "execution.checkpointing.interval", "10000 d",
            "execution.checkpointing.externalized-checkpoint-retention", "RETAIN_ON_CANCELLATION");
    try (EmbeddedJob job =
        WordCount.embed(new Script(1000, 200, 1), Backend.SPILLWAY, 32, settings)) {
      job.runTo(1000, Fork.PATIENCE);
      return job.checkpoint().get();
    }
  }

  @Test
  void batchingSinkKeepsItsSizeWithWarning() throws Exception {
    Fork job = run(Files::delete, Orders.class, "--orders=10000");

    assertThat(job.assertSuccess().output).contains("Wrote 10000 orders");
    assertThat(job.linesWith("The size stays at 4096 records"))
        .singleElement()
        .asString()
        .contains("WARN", "this jar has none for");
  }

  private void assertFailsAtStart(ThrowingConsumer<Path, Exception> harm) throws Exception {
    Fork demo = runDemo(harm, "--words=1000");

    assertThat(demo.exitCode).isEqualTo(UNCAUGHT_EXCEPTION);
    assertThat(demo.linesWith("Caused by"))
        .anyMatch(line -> line.contains("native library") && line.contains(FALLBACK));
    assertThat(demo.output).doesNotContain("Spillway started for");
  }

  private Fork runDemo(ThrowingConsumer<Path, Exception> harm, String... args) throws Exception {
    return run(harm, Demo.class, args);
  }

  private Fork run(ThrowingConsumer<Path, Exception> harm, Class<?> main, String... args)
      throws Exception {
    String jar = Fork.property("spillway.jar");
    Path copy = Files.copy(Path.of(jar), directory.resolve("spillway.jar"));
    try (FileSystem zip = FileSystems.newFileSystem(copy, (ClassLoader) null);
        Stream<Path> entries = Files.walk(zip.getPath("io/spillway/native"))) {
      List<Path> libraries = entries.filter(Files::isRegularFile).collect(Collectors.toList());
      assertThat(libraries).isNotEmpty();
      for (Path library : libraries) {
        harm.accept(library);
      }
    }
    String classPath = Fork.property("classpath.current");
    assertThat(classPath).contains(jar);

    return Fork.java(classPath.replace(jar, copy.toString()), Large.HEAP_MEGABYTES, main, args);
  }
}
