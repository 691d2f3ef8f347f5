package io.spillway.benchmark.runner;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;

/** The runs of a results file, one to a line, and their medians. */
public final class Results {
  private final List<Run> runs = new ArrayList<>();

  Results() {}

  static Results read(Path file) throws IOException {
    Results results = new Results();
    List<String> lines = Files.readAllLines(file);
    for (int i = 0; i < lines.size(); i++) {
      try {
        if (!lines.get(i).isBlank()) {
          results.runs.add(Run.parse(lines.get(i)));
        }
      } catch (IllegalArgumentException e) {
        throw new IOException(file + ", line " + (i + 1) + ": " + e.getMessage(), e);
      }
    }
    return results;
  }

  /** Replaces the file in one step, so that an interrupted benchmark loses no earlier run. */
  void write(Path file) throws IOException {
    Files.createDirectories(file.toAbsolutePath().getParent());
    Path draft = file.resolveSibling(file.getFileName() + ".new");
    Files.write(draft, runs.stream().map(Run::toString).collect(Collectors.toList()));
    Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
  }

  /**
   * Adds a run in place of the runs that it outdates: those of its scenario at other sizes and,
   * unless {@code keep} is set, its contender's from other batches.
   */
  void add(Run run, boolean keep) {
    runs.removeIf(old -> outdates(run, old, keep));
    runs.add(run);
  }

  /** Adds the runs of a later file, which do not outdate each other. */
  void addAll(Results later, boolean keep) {
    runs.removeIf(old -> later.runs.stream().anyMatch(run -> outdates(run, old, keep)));
    runs.addAll(later.runs);
  }

  private static boolean outdates(Run run, Run old, boolean keep) {
    if (!old.scenario.equals(run.scenario)) {
      return false;
    }
    boolean repeated = old.contender.equals(run.contender) && !old.batch.equals(run.batch);
    return !old.sizes.equals(run.sizes)
        || (repeated && !(keep && old.changes.equals(run.changes)))
        || old.toString().equals(run.toString());
  }

  /** Returns a scenario's runs, the failed ones too. */
  List<Run> of(String scenario) {
    return runs.stream().filter(run -> run.scenario.equals(scenario)).collect(Collectors.toList());
  }

  List<Run> finished(String scenario, String contender) {
    return of(scenario).stream()
        .filter(run -> run.contender.equals(contender) && !run.failed())
        .collect(Collectors.toList());
  }

  /** Returns the names of those that have finished a run of the scenario. */
  List<String> contenders(String scenario) {
    return of(scenario).stream()
        .filter(run -> !run.failed())
        .map(run -> run.contender)
        .distinct()
        .collect(Collectors.toList());
  }

  /** Returns the median of something over a contender's runs, or NaN if there are none. */
  public double median(String scenario, Contender contender, ToDoubleFunction<Run> figure) {
    return median(finished(scenario, contender.name), figure);
  }

  static double median(List<Run> runs, ToDoubleFunction<Run> figure) {
    double[] values = runs.stream().mapToDouble(figure).sorted().toArray();
    return values.length == 0
        ? Double.NaN
        : (values[(values.length - 1) / 2] + values[values.length / 2]) / 2;
  }

  /** Returns the median of a contender's rates, or NaN if it has not run. */
  public double rate(String scenario, Contender contender) {
    return rate(scenario, contender.name);
  }

  double rate(String scenario, String contender) {
    return median(finished(scenario, contender), run -> run.get(Figure.RATE));
  }

  /** Returns the contender that stands for {@code peer} in a scenario, if one has run. */
  Optional<String> contenderFor(String scenario, Peer peer) {
    return contenders(scenario).stream()
        .filter(
            name ->
                peer == Peer.HASHMAP
                    ? name.equals(Contender.HASHMAP.name)
                    : Contender.countsAsDisk(name))
        .max(Comparator.comparingDouble(name -> rate(scenario, name)));
  }

  /** Tells whether a contender is Spillway, {@code hashmap} or the fastest disk backend so far. */
  boolean entersRatio(String scenario, Contender contender) {
    return contender.equals(Contender.SPILLWAY)
        || contender.equals(Contender.SPILLWAY_ROOMY)
        || contender.equals(Contender.HASHMAP)
        || contenderFor(scenario, Peer.BEST_DISK).equals(Optional.of(contender.name));
  }

  /** Returns the least median of a figure among the disk backends, or NaN if none has run. */
  public double leastOnDisk(String scenario, Figure figure) {
    return contenders(scenario).stream()
        .filter(Contender::countsAsDisk)
        .mapToDouble(name -> median(finished(scenario, name), run -> run.get(figure)))
        .min()
        .orElse(Double.NaN);
  }

  /** Returns Spillway's median rate over a peer's, or NaN unless both have run. */
  public double ratio(String scenario, Peer peer) {
    return rate(scenario, Contender.SPILLWAY)
        / contenderFor(scenario, peer).map(name -> rate(scenario, name)).orElse(Double.NaN);
  }
}
