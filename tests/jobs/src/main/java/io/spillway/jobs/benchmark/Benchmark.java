package io.spillway.jobs.benchmark;

import io.spillway.jobs.harness.Arguments;
import io.spillway.jobs.harness.Backend;
import io.spillway.jobs.harness.Command;
import io.spillway.jobs.harness.Scratch;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Runs the contenders in turn, each in a fresh JVM, and reports how Spillway compares. */
public final class Benchmark {
  private static final List<String> OPTIONS =
      List.of(
          "scenarios",
          "contenders",
          "rounds",
          "rocksdb-rounds",
          "warm-up-seconds",
          "timed-seconds",
          "jvm-flags");

  private final Arguments arguments;
  private final int warmUpSeconds;
  private final int timedSeconds;
  private final Map<Scenario, List<Contender>> scenarios = new LinkedHashMap<>();

  // Scenarios that give a backend the same sizes share its runs.
  private final Map<String, Contender> distinct = new LinkedHashMap<>();

  private Benchmark(Arguments arguments) {
    this.arguments = arguments;
    warmUpSeconds = arguments.positive("warm-up-seconds").orElse(Trial.WARM_UP_SECONDS);
    timedSeconds = arguments.positive("timed-seconds").orElse(Trial.TIMED_SECONDS);
    for (Scenario scenario :
        list("scenarios", ",", Scenario::named).orElse(List.of(Scenario.values()))) {
      List<Contender> contenders = new ArrayList<>();
      for (Backend backend : list("contenders", ",", Backend::named).orElse(usual(scenario))) {
        Contender contender = new Contender(backend, scenario, arguments);
        contenders.add(distinct.computeIfAbsent(contender.toString(), name -> contender));
      }
      scenarios.put(scenario, contenders);
    }
  }

  /** Exits with 1 if results disagree, or if state was not where a scenario means it to be. */
  public static void main(String[] args) throws Exception {
    List<String> names = new ArrayList<>(OPTIONS);
    names.addAll(Contender.SIZES);
    Benchmark benchmark = new Benchmark(new Arguments(names, args));
    benchmark.measure();
    if (!benchmark.report()) {
      System.exit(1);
    }
  }

  private static List<Backend> usual(Scenario scenario) {
    return List.of(Backend.values()).stream()
        .filter(backend -> backend == Backend.SPILLWAY || scenario.target(backend).isPresent())
        .collect(Collectors.toList());
  }

  private <T> Optional<List<T>> list(String option, String separator, Function<String, T> parse) {
    return arguments
        .text(option)
        .filter(text -> !text.isBlank())
        .map(
            text ->
                Pattern.compile(separator)
                    .splitAsStream(text.strip())
                    .map(parse)
                    .collect(Collectors.toList()));
  }

  private void measure() throws Exception {
    int rounds = arguments.positive("rounds").orElse(3);
    int rocksDbRounds = arguments.positive("rocksdb-rounds").orElse(1);
    System.out.printf(
        "Java %s, %d cores; each run warms up for %d s and is timed for %d s%n",
        Runtime.version(), Runtime.getRuntime().availableProcessors(), warmUpSeconds, timedSeconds);
    List<Contender> order = new ArrayList<>(distinct.values());
    for (int round = 1; round <= rounds; round++) {
      for (Contender contender : order) {
        if (contender.backend != Backend.ROCKSDB || round <= rocksDbRounds) {
          System.out.printf("Round %d of %d: %s%n", round, rounds, contender);
          contender.measurements.add(runTrial(contender));
        }
      }
      // So that a machine that drifts favours nobody.
      Collections.reverse(order);
    }
  }

  private Measurement runTrial(Contender contender) throws Exception {
    try (Scratch scratch = new Scratch()) {
      Path result = scratch.root().resolve("result");
      List<String> flags = new ArrayList<>();
      flags.add("-Djava.io.tmpdir=" + scratch.root());
      flags.add("-Dorg.slf4j.simpleLogger.log.io.spillway=warn");
      list("jvm-flags", "\\s+", flag -> flag).ifPresent(flags::addAll);

      List<String> args = new ArrayList<>();
      args.add("--backend=" + contender.backend);
      args.add("--keys=" + contender.keys);
      args.add("--managed-mb=" + contender.managedMegabytes);
      args.add("--warm-up-seconds=" + warmUpSeconds);
      args.add("--timed-seconds=" + timedSeconds);
      args.add("--result=" + result);
      arguments.flinkSettings().forEach((key, value) -> args.add("-D" + key + "=" + value));

      String classPath = System.getProperty("java.class.path");
      int exitCode =
          Command.run(
              Command.java(contender.heapMegabytes, flags, classPath, Trial.class, args)
                  .inheritIO(),
              Trial.FILL_PATIENCE.plusSeconds((long) warmUpSeconds + timedSeconds));
      if (exitCode != 0) {
        throw new IllegalStateException("Exit code " + exitCode + " from " + contender);
      }
      return Measurement.read(result);
    }
  }

  private boolean report() {
    boolean resized = Contender.SIZES.stream().anyMatch(size -> arguments.text(size).isPresent());
    boolean valid = true;
    for (Map.Entry<Scenario, List<Contender>> entry : scenarios.entrySet()) {
      valid &= new Report(entry.getKey(), entry.getValue(), resized).print();
    }
    return valid;
  }
}
