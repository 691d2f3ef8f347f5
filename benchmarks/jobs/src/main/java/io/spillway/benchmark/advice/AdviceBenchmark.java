package io.spillway.benchmark.advice;

import io.spillway.benchmark.runner.MemoryTaker;
import io.spillway.jobs.harness.Arguments;
import io.spillway.jobs.harness.Command;
import io.spillway.jobs.harness.Scratch;
import java.io.Reader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Properties;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * Starves a job of one thing, reads the advice, follows it, and compares the gain with the promise.
 * It exits with 1 if a cause is not named, or if under half of a promised gain comes.
 */
public final class AdviceBenchmark {
  private static final Pattern RAISE =
      Pattern.compile(
          "taskmanager\\.memory\\.(task\\.heap|managed|jvm-overhead).* from (\\d+)m to (\\d+)m");
  private static final int LEAST_FREE_MEGABYTES = 4096;
  private static final String RESULT = "result";

  private final Shortage shortage;
  private final int seconds;
  private int heapMegabytes;
  private int managedMegabytes;

  /** Zero leaves the machine all that it has. */
  private int freeMegabytes;

  private AdviceBenchmark(Shortage shortage, int seconds) {
    this.shortage = shortage;
    this.seconds = seconds;
    heapMegabytes = shortage.heapMegabytes;
    managedMegabytes = shortage.managedMegabytes;
    freeMegabytes = shortage == Shortage.PAGE_CACHE ? LEAST_FREE_MEGABYTES : 0;
  }

  /** Runs the jobs that {@code --shortages} names, or all. */
  public static void main(String[] args) throws Exception {
    Arguments arguments = new Arguments(List.of("shortages", "seconds"), args);
    List<String> named = arguments.list("shortages", ",");
    boolean holds = true;
    for (Shortage shortage :
        named.isEmpty()
            ? List.of(Shortage.values())
            : named.stream()
                .map(name -> Shortage.valueOf(name.toUpperCase(Locale.ROOT).replace('-', '_')))
                .collect(Collectors.toList())) {
      holds &= new AdviceBenchmark(shortage, arguments.positive("seconds").orElse(24)).tryAdvice();
    }
    System.exit(holds ? 0 : 1);
  }

  private boolean tryAdvice() throws Exception {
    Properties starved = run();
    boolean isNamed = starved.getProperty("bottleneck").equals(shortage.bottleneck);
    System.out.printf(
        Locale.ROOT,
        "%s: %,.0f records/s%s%n",
        shortage,
        rateOf(starved),
        isNamed ? "" : " WRONG CAUSE");
    StarvedJob.GAUGES.forEach(
        gauge -> System.out.println("  " + gauge + ": " + starved.get(gauge)));
    Matcher raise = RAISE.matcher(starved.getProperty("advice"));
    if (!raise.find()) {
      return isNamed;
    }
    int megabytes = Integer.parseInt(raise.group(3)) - Integer.parseInt(raise.group(2));
    heapMegabytes += raise.group(1).equals("task.heap") ? megabytes : 0;
    managedMegabytes += raise.group(1).equals("managed") ? megabytes : 0;
    freeMegabytes += freeMegabytes > 0 ? megabytes : 0;
    Properties followed = run();
    double promised = Double.parseDouble(starved.getProperty("advisedSpeedUp"));
    double gained = rateOf(followed) / rateOf(starved);
    boolean isKept = gained - 1 >= (promised - 1) / 2;
    System.out.printf(
        Locale.ROOT,
        "  Followed: %,.0f records/s, %.2fx for a promised %.2fx%s%n  Then: %s%n",
        rateOf(followed),
        gained,
        promised,
        isKept ? "" : " MISSED",
        followed.get("busiestStates"));
    return isNamed && isKept;
  }

  @SuppressWarnings("try")
  private Properties run() throws Exception {
    try (Scratch scratch = new Scratch();
        MemoryTaker taker = freeMegabytes > 0 ? new MemoryTaker(freeMegabytes) : null;
        BusyDisk disk =
            shortage == Shortage.DISK ? new BusyDisk(scratch.root().resolve(RESULT)) : null) {
      Path file = scratch.root().resolve(RESULT);
      ProcessBuilder command =
          Command.java(
              heapMegabytes,
              List.of(
                  "-Djava.io.tmpdir=" + scratch.root(),
                  "-Dorg.slf4j.simpleLogger.log.io.spillway=warn",
                  "--add-opens=java.base/java.util=ALL-UNNAMED"),
              System.getProperty("java.class.path"),
              StarvedJob.class,
              List.of(
                  shortage.name(),
                  Integer.toString(seconds),
                  file.toString(),
                  "-Dtaskmanager.memory.managed.size=" + managedMegabytes + "m"));
      if (Command.run(command.inheritIO(), Duration.ofMinutes(15)) != 0) {
        throw new IllegalStateException("The job that lacks " + shortage + " failed");
      }
      Properties result = new Properties();
      try (Reader in = Files.newBufferedReader(file)) {
        result.load(in);
      }
      return result;
    }
  }

  private static double rateOf(Properties result) {
    return Double.parseDouble(result.getProperty("rate"));
  }
}
