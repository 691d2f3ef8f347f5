package io.spillway.benchmark.runner;

import io.spillway.jobs.harness.Arguments;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** One run of one contender, in a JVM of its own. */
public final class Trial {
  private static final List<String> OPTIONS =
      List.of("suite", "scenario", "backend", "batch", "result");

  private Trial() {}

  /** Prints the measurement, and stores it in the file that {@code --result} names, if any. */
  public static void main(String[] args) throws Exception {
    List<String> names = new ArrayList<>(OPTIONS);
    names.addAll(Plan.OPTIONS);
    Arguments arguments = new Arguments(names, args);
    Plan plan =
        new Plan(
            Benchmark.suite(arguments).scenario(arguments.text("scenario").orElse("")), arguments);
    Contender contender = Contender.parse(arguments.text("backend").orElse("spillway"));

    int heapMegabytes = contender.heapMegabytes(plan.sizes);
    // Some collectors leave a survivor space out of the maximum.
    if (Math.abs((Runtime.getRuntime().maxMemory() >> 20) - heapMegabytes) > heapMegabytes / 8) {
      System.out.printf("  This scenario is meant for -Xms%dm -Xmx%<dm%n", heapMegabytes);
    }

    Map<Figure, Long> figures = new Measurement(plan, contender).take();
    Run run = plan.result(contender, arguments.text("batch").orElse(""), figures, Checksum.marks());
    System.out.println(Summary.of(run));
    Optional<String> result = arguments.text("result");
    if (result.isPresent()) {
      Files.writeString(Path.of(result.get()), run.toString());
    }
  }
}
