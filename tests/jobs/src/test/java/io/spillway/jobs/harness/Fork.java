package io.spillway.jobs.harness;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;

/**
 * A child process that has ended. A test's scenario is the {@code main} of a nested class: it
 * asserts on readings inside the small JVM, and the test asserts on its exit code and its log.
 */
public final class Fork {
  /** How long a scenario waits for anything. It only ends a run that hangs. */
  public static final Duration PATIENCE = Duration.ofMinutes(2);

  private static final Duration LIMIT = Duration.ofMinutes(5);

  public final int exitCode;
  public final String output;

  private Fork(int exitCode, String output) {
    this.exitCode = exitCode;
    this.output = output;
  }

  /** Returns a system property that the build sets. */
  public static String property(String name) {
    return Objects.requireNonNull(System.getProperty(name), "Run this test through Gradle");
  }

  /** Runs a class on the current Flink, with Spillway's jar on the class path. */
  public static Fork java(int heapMegabytes, Class<?> main, String... args) throws Exception {
    return java(property("classpath.current"), heapMegabytes, main, args);
  }

  /** As above, for a run that may take longer than usual. */
  public static Fork java(Duration limit, int heapMegabytes, Class<?> main, String... args)
      throws Exception {
    return java(limit, property("classpath.current"), heapMegabytes, main, args);
  }

  public static Fork java(String classPath, int heapMegabytes, Class<?> main, String... args)
      throws Exception {
    return java(LIMIT, classPath, heapMegabytes, main, args);
  }

  private static Fork java(
      Duration limit, String classPath, int heapMegabytes, Class<?> main, String... args)
      throws Exception {
    try (Scratch scratch = new Scratch()) {
      return run(
          Command.java(heapMegabytes, flagsFor(scratch), classPath, main, List.of(args)), limit);
    }
  }

  /** Runs a class on the current Flink, in the JDK at {@code javaHome} and with more flags. */
  public static Fork java(
      Duration limit, String javaHome, List<String> ownFlags, int heapMegabytes, Class<?> main)
      throws Exception {
    try (Scratch scratch = new Scratch()) {
      List<String> flags = new ArrayList<>(flagsFor(scratch));
      flags.addAll(ownFlags);
      ProcessBuilder process =
          Command.java(heapMegabytes, flags, property("classpath.current"), main, List.of());
      process.command().set(0, Path.of(javaHome, "bin", "java").toString());
      return run(process, limit);
    }
  }

  private static List<String> flagsFor(Scratch scratch) {
    return List.of(
        "-Djava.io.tmpdir=" + scratch.root(), "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn");
  }

  /** Runs a process, and copies its output to the test's own. */
  public static Fork run(ProcessBuilder process) throws Exception {
    return run(process, LIMIT);
  }

  private static Fork run(ProcessBuilder process, Duration limit) throws Exception {
    try (Scratch scratch = new Scratch()) {
      Path log = Files.createFile(scratch.root().resolve("output"));
      try {
        int exitCode =
            Command.run(process.redirectErrorStream(true).redirectOutput(log.toFile()), limit);
        return new Fork(exitCode, Files.readString(log));
      } finally {
        Files.copy(log, System.out);
      }
    }
  }

  public Fork assertSuccess() {
    assertThat(exitCode).as("exit code, after this output:%n%s", output).isZero();
    return this;
  }

  public Fork assertExactCounts() {
    assertThat(assertSuccess().output).contains("All counts were exact");
    return this;
  }

  public List<String> linesWith(String text) {
    return output.lines().filter(line -> line.contains(text)).collect(Collectors.toList());
  }
}
