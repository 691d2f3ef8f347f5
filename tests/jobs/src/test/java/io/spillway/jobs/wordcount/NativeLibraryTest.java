package io.spillway.jobs.wordcount;

import static org.assertj.core.api.Assertions.assertThat;

import io.spillway.jobs.harness.Fork;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.util.function.ThrowingConsumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A jar without a usable library fails the job at once, though its state would never spill. */
class NativeLibraryTest {
  private static final int UNCAUGHT_EXCEPTION = 1;

  @TempDir Path directory;

  @Test
  void missingLibraryFailsAtStart() throws Exception {
    assertFailsAtStart(Files::delete);
  }

  @Test
  void damagedLibraryFailsAtStart() throws Exception {
    assertFailsAtStart(library -> Files.write(library, new byte[4096]));
  }

  private void assertFailsAtStart(ThrowingConsumer<Path, Exception> harm) throws Exception {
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

    Fork demo =
        Fork.java(
            classPath.replace(jar, copy.toString()),
            Large.HEAP_MEGABYTES,
            Demo.class,
            "--words=1000");

    assertThat(demo.exitCode).isEqualTo(UNCAUGHT_EXCEPTION);
    assertThat(demo.linesWith("Caused by")).anyMatch(line -> line.contains("native library"));
    assertThat(demo.output).doesNotContain("Spillway started for");
  }
}
