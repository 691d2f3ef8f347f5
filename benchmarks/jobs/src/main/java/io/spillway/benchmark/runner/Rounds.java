package io.spillway.benchmark.runner;

import io.spillway.jobs.harness.Arguments;
import io.spillway.jobs.harness.Command;
import io.spillway.jobs.harness.Scratch;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeoutException;
import org.apache.flink.util.function.ThrowingConsumer;

/** Runs a scenario's contenders in turn, each in a fresh JVM. */
final class Rounds {
  /** For a trial's start, its last checkpoint and its end. */
  private static final Duration SLACK = Duration.ofMinutes(15);

  private final Suite suite;
  private final Arguments arguments;
  private final String batch;
  private final int rounds;
  private final int diskRounds;

  Rounds(Suite suite, Arguments arguments, String batch) {
    this.suite = suite;
    this.arguments = arguments;
    this.batch = batch;
    rounds = arguments.positive("rounds").orElse(3);
    diskRounds = arguments.positive("disk-rounds").orElse(1);
  }

  /** Hands over each run as it ends. One that fails does not stop the others. */
  void run(Plan plan, List<Contender> contenders, ThrowingConsumer<Run, IOException> ended)
      throws IOException, InterruptedException {
    List<Contender> order = new ArrayList<>(contenders);
    Results soFar = new Results();
    for (int round = 1; round <= rounds; round++) {
      for (Contender contender : order) {
        System.out.printf(
            "%s, round %d of %d: %s%n", plan.scenario.name, round, rounds, contender.name);
        Run run = runTrial(plan, contender);
        soFar.add(run, true);
        ended.accept(run);
      }
      if (round == diskRounds) {
        order.removeIf(contender -> !soFar.entersRatio(plan.scenario.name, contender));
      }
      // So that a machine that drifts favours nobody.
      Collections.reverse(order);
    }
  }

  private Run runTrial(Plan plan, Contender contender) throws IOException, InterruptedException {
    try (Scratch scratch = new Scratch()) {
      Path result = scratch.root().resolve("result");
      List<String> flags = new ArrayList<>();
      flags.add("-Djava.io.tmpdir=" + scratch.root());
      flags.add("-Dorg.slf4j.simpleLogger.log.io.spillway=warn");
      flags.addAll(arguments.list("jvm-flags", "\\s+"));

      List<String> args = new ArrayList<>(plan.changes());
      args.add("--suite=" + suite.getClass().getName());
      args.add("--scenario=" + plan.scenario.name);
      args.add("--backend=" + contender);
      args.add("--batch=" + batch);
      args.add("--result=" + result);

      String classPath =
          contender.jars.map(jars -> jars + File.pathSeparator).orElse("")
              + System.getProperty("java.class.path");
      try {
        int exitCode =
            Command.run(
                Command.java(
                        contender.heapMegabytes(plan.sizes), flags, classPath, Trial.class, args)
                    .inheritIO(),
                Measurement.PATIENCE
                    .plus(SLACK)
                    .plusSeconds((long) plan.warmUpSeconds + plan.timedSeconds));
        if (exitCode == 0) {
          return Run.parse(Files.readString(result));
        }
        System.out.println("  FAILED with exit code " + exitCode);
      } catch (TimeoutException e) {
        System.out.println("  FAILED. " + e.getMessage());
      }
      return plan.result(contender, batch, Map.of(), Map.of());
    }
  }
}
