package io.spillway.benchmark.runner;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/** Decides whether a scenario's figures count. A missed target is a figure that counts. */
final class Checks {
  private final List<String> findings = new ArrayList<>();
  private boolean passed = true;

  Checks(Scenario scenario, Results results) {
    List<Run> runs = results.of(scenario.name);
    runs.stream().filter(Run::failed).forEach(run -> fail("a run of " + run.contender + " FAILED"));
    checkAgreement(runs.stream().filter(run -> !run.failed()).collect(Collectors.toList()));

    boolean resized = runs.stream().anyMatch(run -> !run.sizes.equals(scenario.sizes.toString()));
    for (Premise premise : scenario.premises) {
      check(
          premise,
          results.finished(scenario.name, premise.contender.name),
          scenario.sizes,
          resized);
    }
    if (resized) {
      findings.add("OTHER SIZES than the scenario's, so premises do not bind");
    }
    runs.stream()
        .filter(run -> !run.changes.isEmpty())
        .map(run -> "run with `" + run.changes + "`")
        .distinct()
        .forEach(findings::add);
    long disturbed = runs.stream().filter(Run::wasDisturbed).count();
    if (disturbed > 0) {
      findings.add("the host took over a tenth of a core in " + disturbed + " of the runs");
    }
    if (runs.stream().map(run -> run.batch).distinct().count() > 1) {
      findings.add("from several invocations, so not all runs alternated");
    }
  }

  boolean passed() {
    return passed;
  }

  private void checkAgreement(List<Run> runs) {
    if (runs.size() < 2) {
      findings.add("no two runs to compare");
      return;
    }
    try {
      long common = Agreement.check(runs);
      findings.add(runs.size() + " runs agree, all on " + Units.count((double) common) + " values");
    } catch (IllegalStateException e) {
      fail("RESULTS NOT CONFIRMED: " + e.getMessage());
    }
  }

  private void check(Premise premise, List<Run> runs, Sizes sizes, boolean resized) {
    if (runs.isEmpty()) {
      findings.add(premise.title + ": not checked without a run of " + premise.contender.name);
      return;
    }
    String finding =
        premise.title
            + ": "
            + Units.number(Results.median(runs, run -> premise.figure.applyAsDouble(run, sizes)));
    if (runs.stream().allMatch(run -> premise.admits(premise.figure.applyAsDouble(run, sizes)))) {
      findings.add(finding);
      return;
    }
    String range =
        Double.isInfinite(premise.most)
            ? "at least " + Units.number(premise.least)
            : "from " + Units.number(premise.least) + " to " + Units.number(premise.most);
    findings.add(finding + ", NOT " + range + " in every run");
    passed &= resized;
  }

  private void fail(String finding) {
    findings.add(finding);
    passed = false;
  }

  @Override
  public String toString() {
    return String.join("; ", findings);
  }
}
