package io.spillway.benchmark.runner;

import static org.assertj.core.api.Assertions.assertThat;

import io.spillway.jobs.harness.Command;
import io.spillway.jobs.harness.Scratch;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;

/** Runs a benchmark as its user does, in a JVM of its own. */
public final class Program {
  private static final int HEAP_MEGABYTES = 64;
  private static final Duration LIMIT = Duration.ofMinutes(5);

  private Program() {}

  /** Asserts that the program succeeds, and returns what it printed. */
  public static String outputOf(Class<?> main, String... args) throws Exception {
    try (Scratch scratch = new Scratch()) {
      Path log = scratch.root().resolve("output");
      ProcessBuilder process =
          Command.java(
              HEAP_MEGABYTES,
              List.of("-Djava.io.tmpdir=" + scratch.root()),
              System.getProperty("java.class.path"),
              main,
              List.of(args));
      int exitCode =
          Command.run(process.redirectErrorStream(true).redirectOutput(log.toFile()), LIMIT);
      String output = Files.readString(log);
      assertThat(exitCode).as("exit code, after this output:%n%s", output).isZero();
      return output;
    }
  }
}
