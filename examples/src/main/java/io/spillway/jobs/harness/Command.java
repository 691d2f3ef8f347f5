package io.spillway.jobs.harness;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** Runs child processes, none of which outlives its time limit or this JVM. */
public final class Command {
  private static final long GRACE_SECONDS = 10;

  private Command() {}

  /** Describes a fresh JVM of the same make as this one, with a fixed heap under G1. */
  public static ProcessBuilder java(
      int heapMegabytes, List<String> flags, String classPath, Class<?> main, List<String> args) {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.add("-Xms" + heapMegabytes + "m");
    command.add("-Xmx" + heapMegabytes + "m");
    // G1 is the default, except on a machine of one core. A flag may choose another collector.
    if (flags.stream().noneMatch(flag -> flag.matches("-XX:\\+Use\\w+GC"))) {
      command.add("-XX:+UseG1GC");
    }
    command.add("-XX:+ExitOnOutOfMemoryError");
    command.addAll(flags);
    command.addAll(List.of("-cp", classPath, main.getName()));
    command.addAll(args);
    return new ProcessBuilder(command);
  }

  /** Runs a process to its end, and returns its exit code. */
  public static int run(ProcessBuilder builder, Duration limit)
      throws IOException, InterruptedException, TimeoutException {
    Process process = builder.start();
    Thread onShutdown = new Thread(process::destroy);
    Runtime.getRuntime().addShutdownHook(onShutdown);
    try {
      if (!process.waitFor(limit.toMillis(), TimeUnit.MILLISECONDS)) {
        throw new TimeoutException("A child process ran for over " + limit.toSeconds() + " s");
      }
      return process.exitValue();
    } finally {
      stop(process.toHandle());
      Runtime.getRuntime().removeShutdownHook(onShutdown);
    }
  }

  /** Asks a process to end, so that it can clean up, and kills it if it does not. */
  public static void stop(ProcessHandle process) {
    process.destroy();
    process.onExit().completeOnTimeout(process, GRACE_SECONDS, TimeUnit.SECONDS).join();
    process.destroyForcibly();
  }
}
