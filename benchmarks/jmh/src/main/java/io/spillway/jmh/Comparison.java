package io.spillway.jmh;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import joptsimple.OptionException;
import org.apache.flink.util.FileUtils;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.Options;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;

/** Runs each operation's contenders in turn, and prints Spillway's ratios beside their targets. */
public final class Comparison {
  private final Plan plan;
  private final File scratch;
  private final Report report = new Report();
  private boolean failed;

  private Comparison(Plan plan, File scratch) {
    this.plan = plan;
    this.scratch = scratch;
  }

  /** Exits with 1 if a run failed, and with 2 for a wrong option. A missed target is no failure. */
  public static void main(String[] args) throws IOException {
    Plan plan;
    try {
      plan = new Plan(args);
    } catch (OptionException | IllegalArgumentException e) {
      System.err.println(e.getMessage());
      Plan.parser().printHelpOn(System.err);
      System.exit(2);
      return;
    }
    File scratch = Files.createTempDirectory("spillway-jmh-").toFile();
    Runtime.getRuntime()
        .addShutdownHook(new Thread(() -> FileUtils.deleteDirectoryQuietly(scratch)));
    Comparison comparison = new Comparison(plan, scratch);
    plan.operations.forEach(comparison::compare);
    comparison.report.lines().forEach(System.out::println);
    System.exit(comparison.failed ? 1 : 0);
  }

  /** Each round reverses the order of the last, so that a drift in the machine favours no one. */
  private void compare(Operation<?> operation) {
    List<Contender> order = new ArrayList<>(plan.contenders);
    for (int round = 0; round < plan.rounds; round++) {
      order.forEach(contender -> measure(operation.name, contender));
      Collections.reverse(order);
    }
  }

  private void measure(String operation, Contender contender) {
    String run =
        String.format("%-18s %-8s %-8s", operation, contender.placement, contender.backend);
    try {
      double nanos =
          new Runner(options(operation, contender)).runSingle().getPrimaryResult().getScore();
      report.add(operation, contender, nanos);
      System.out.printf(Locale.ROOT, "%s %,10.1f ns%n", run, nanos);
    } catch (RunnerException e) {
      failed = true;
      report.addFailure(operation, contender);
      System.out.println(run + " FAILED. --verbose shows what its JVM printed.");
      e.printStackTrace(System.out);
    }
  }

  private Options options(String operation, Contender contender) {
    List<String> flags = new ArrayList<>(List.of("-Djava.io.tmpdir=" + scratch));
    flags.addAll(plan.jvmFlags);
    return new OptionsBuilder()
        .include(StateBenchmark.class.getName())
        .param("operation", operation)
        .param("contender", contender.name())
        .param("entries", Integer.toString(plan.entries))
        .param("managedMb", Integer.toString(plan.managedMb))
        .warmupIterations(1)
        .warmupTime(TimeValue.milliseconds(plan.warmUpMs))
        .measurementIterations(1)
        .measurementTime(TimeValue.milliseconds(plan.timedMs))
        .jvmArgsAppend(flags.toArray(new String[0]))
        .shouldFailOnError(true)
        .verbosity(plan.verbose ? VerboseMode.NORMAL : VerboseMode.SILENT)
        .build();
  }
}
