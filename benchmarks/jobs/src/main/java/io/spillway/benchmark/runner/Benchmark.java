package io.spillway.benchmark.runner;

import io.spillway.jobs.harness.Arguments;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/** Measures a suite's scenarios, or reads earlier results, and reports how Spillway compares. */
public final class Benchmark {
  private static final String DEFAULT_SUITE = "io.spillway.benchmark.WholeSuite";
  private static final List<String> OPTIONS =
      List.of(
          "suite",
          "selection",
          "scenarios",
          "contenders",
          "rounds",
          "disk-rounds",
          "results",
          "earlier-runs",
          "report",
          "chart");

  private final Suite suite;
  private final Selection selection;
  private final Arguments arguments;
  private final List<Scenario> named;
  private final boolean keep;

  private Benchmark(Suite suite, String... args) {
    this.suite = suite;
    selection = Selection.of(suite, parse(args));
    arguments = parse(selection.under(args));
    named =
        arguments.list("scenarios", ",").stream().map(suite::scenario).collect(Collectors.toList());
    String earlier = arguments.text("earlier-runs").orElse("replace");
    if (!earlier.matches("replace|keep")) {
      throw new IllegalArgumentException("--earlier-runs is replace or keep, not " + earlier);
    }
    keep = earlier.equals("keep");
  }

  /** Exits with 1 if a run fails, results disagree, or a scenario's premise does not hold. */
  public static void main(String[] args) throws Exception {
    run(suite(parse(args)), args);
  }

  /** Is {@link #main} for another suite. */
  public static void run(Suite suite, String... args) throws Exception {
    new Benchmark(suite, args).execute();
  }

  static Suite suite(Arguments arguments) throws ReflectiveOperationException {
    return Class.forName(arguments.text("suite").orElse(DEFAULT_SUITE))
        .asSubclass(Suite.class)
        .getConstructor()
        .newInstance();
  }

  private static Arguments parse(String... args) {
    List<String> names = new ArrayList<>(OPTIONS);
    names.addAll(Plan.OPTIONS);
    return new Arguments(names, args);
  }

  private void execute() throws IOException, InterruptedException {
    Results results = arguments.text("report").isPresent() ? merge() : measure();
    List<Scenario> shown =
        (named.isEmpty() ? suite.scenarios() : named)
            .stream()
                .filter(scenario -> !results.of(scenario.name).isEmpty())
                .collect(Collectors.toList());
    if (shown.isEmpty()) {
      throw new IllegalArgumentException("The results have no run of these scenarios");
    }
    System.out.print(new Report(shown, suite.goals(), results));
    if (!shown.stream().allMatch(scenario -> new Checks(scenario, results).passed())) {
      System.out.println("\nChecks failed, so these figures do not count.");
      System.exit(1);
    }
    Optional<String> chart = arguments.text("chart");
    if (chart.isPresent()) {
      Files.writeString(Path.of(chart.get()), suite.chart(shown, results));
    }
  }

  private Results merge() throws IOException {
    Optional<Path> file = arguments.text("results").map(Path::of);
    Results results = file.isPresent() ? readIfThere(file.get()) : new Results();
    for (String part : arguments.list("report", ",")) {
      results.addAll(Results.read(Path.of(part)), keep);
    }
    if (file.isPresent()) {
      results.write(file.get());
    }
    return results;
  }

  private Results measure() throws IOException, InterruptedException {
    String now = Instant.now().truncatedTo(ChronoUnit.SECONDS).toString();
    String batch =
        String.format(
            "%s, Java %s, %d cores",
            now, System.getProperty("java.version"), Runtime.getRuntime().availableProcessors());
    Path file =
        Path.of(
            arguments.text("results").orElse("build/benchmark/" + now.replace(":", "") + ".txt"));
    Results results = readIfThere(file);
    List<Contender> chosen =
        arguments.list("contenders", ",").stream()
            .map(Contender::parse)
            .collect(Collectors.toList());
    Rounds rounds = new Rounds(suite, arguments, batch);
    System.out.printf("%s. Results go to %s%n", batch, file);
    for (Scenario scenario : named.isEmpty() ? selection.scenarios(suite) : named) {
      rounds.run(
          new Plan(scenario, arguments),
          chosen.isEmpty() ? selection.contenders(suite, scenario) : chosen,
          run -> {
            results.add(run, keep);
            results.write(file);
          });
    }
    return results;
  }

  private static Results readIfThere(Path file) throws IOException {
    return Files.exists(file) ? Results.read(file) : new Results();
  }
}
