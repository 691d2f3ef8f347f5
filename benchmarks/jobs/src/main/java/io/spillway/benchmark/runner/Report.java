package io.spillway.benchmark.runner;

import java.util.ArrayList;
import java.util.DoubleSummaryStatistics;
import java.util.List;

/** Writes results as Markdown: ratios, other goals, each contender's medians, and the checks. */
final class Report {
  private final List<Scenario> scenarios;
  private final List<Goal> goals;
  private final Results results;

  Report(List<Scenario> scenarios, List<Goal> goals, Results results) {
    this.scenarios = scenarios;
    this.goals = goals;
    this.results = results;
  }

  @Override
  public String toString() {
    return ratios() + goals() + medians() + checks();
  }

  private String ratios() {
    List<String> rows = new ArrayList<>();
    for (Scenario scenario : scenarios) {
      double rate = results.rate(scenario.name, Contender.SPILLWAY);
      rows.add(
          row(
              "`" + scenario.name + "`",
              scenario.title,
              Double.isNaN(rate) ? "" : Units.count(rate),
              ratio(scenario, Peer.HASHMAP),
              ratio(scenario, Peer.BEST_DISK)));
    }
    return table(
        rows,
        "Scenario",
        "Work",
        "Records/s",
        "Against " + Peer.HASHMAP.title,
        "Against " + Peer.BEST_DISK.title);
  }

  private String ratio(Scenario scenario, Peer peer) {
    double ratio = results.ratio(scenario.name, peer);
    Double target = scenario.targets.get(peer);
    if (Double.isNaN(ratio)) {
      return target == null ? "" : "not measured";
    }
    String text = Units.number(ratio) + "x";
    if (peer == Peer.BEST_DISK) {
      text += " `" + results.contenderFor(scenario.name, peer).orElseThrow() + "`";
    }
    return target == null
        ? text
        : text + " (target " + Units.number(target) + "x" + mark(ratio >= target) + ")";
  }

  private String goals() {
    List<String> rows = new ArrayList<>();
    for (Goal goal : goals) {
      double value = goal.figure.applyAsDouble(results);
      if (!Double.isNaN(value)) {
        String bound = (goal.isFloor ? "at least " : "at most ") + Units.number(goal.bound);
        rows.add(row(goal.title, Units.number(value), bound + mark(goal.isMetBy(value))));
      }
    }
    return table(rows, "Figure", "Measured", "Target");
  }

  private String medians() {
    List<String> rows = new ArrayList<>();
    for (Scenario scenario : scenarios) {
      for (String contender : results.contenders(scenario.name)) {
        List<Run> runs = results.finished(scenario.name, contender);
        rows.add(
            row(
                "`" + scenario.name + "`",
                "`" + contender + "`",
                Integer.toString(runs.size()),
                Units.count(median(runs, Figure.RATE)) + range(runs),
                Units.time(median(runs, Figure.P999_NANOS)),
                Units.time(median(runs, Figure.WORST_NANOS)),
                Units.shareOfTime(median(runs, Figure.GC_MILLIS_PER_SECOND)),
                Units.bytes(median(runs, Figure.PEAK_MEMORY_BYTES)),
                Units.bytes(median(runs, Figure.PEAK_DISK_BYTES))));
      }
    }
    return table(
        rows, "Scenario", "Backend", "Runs", "Records/s", "p99.9", "Worst", "GC", "Memory", "Disk");
  }

  private String checks() {
    List<String> rows = new ArrayList<>();
    for (Scenario scenario : scenarios) {
      rows.add(row("`" + scenario.name + "`", new Checks(scenario, results).toString()));
    }
    return table(rows, "Scenario", "Checks");
  }

  private static double median(List<Run> runs, Figure figure) {
    return Results.median(runs, run -> run.get(figure));
  }

  private static String range(List<Run> runs) {
    DoubleSummaryStatistics rates =
        runs.stream().mapToDouble(run -> run.get(Figure.RATE)).summaryStatistics();
    return runs.size() == 1
        ? ""
        : " (" + Units.count(rates.getMin()) + " to " + Units.count(rates.getMax()) + ")";
  }

  private static String mark(boolean met) {
    return met ? "" : ": **MISSED**";
  }

  private static String table(List<String> rows, String... headings) {
    return rows.isEmpty()
        ? ""
        : "\n" + row(headings) + "|---".repeat(headings.length) + "|\n" + String.join("", rows);
  }

  private static String row(String... cells) {
    return "| " + String.join(" | ", cells) + " |\n";
  }
}
