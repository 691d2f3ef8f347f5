package io.spillway.jmh;

import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** The times of all runs, as one Markdown table for each placement. */
final class Report {
  /** Nanoseconds for one call, in ascending order. A run that failed is NaN, which sorts last. */
  private final Map<String, Map<Contender, List<Double>>> times = new LinkedHashMap<>();

  void add(String operation, Contender contender, double nanos) {
    List<Double> runs =
        times
            .computeIfAbsent(operation, unused -> new EnumMap<>(Contender.class))
            .computeIfAbsent(contender, unused -> new ArrayList<>());
    runs.add(nanos);
    Collections.sort(runs);
  }

  void addFailure(String operation, Contender contender) {
    add(operation, contender, Double.NaN);
  }

  List<String> lines() {
    List<String> lines = new ArrayList<>();
    for (Placement placement : Placement.values()) {
      List<String> rows = rows(placement);
      if (!rows.isEmpty()) {
        lines.add("");
        lines.add(
            String.format(
                Locale.ROOT,
                "| Operation, %s | spillway, ns | %s, ns | Ratio | Target |",
                placement,
                Contender.peer(placement).backend));
        lines.add("|---|---|---|---|---|");
        lines.addAll(rows);
      }
    }
    return lines;
  }

  private List<String> rows(Placement placement) {
    List<String> rows = new ArrayList<>();
    times.forEach(
        (operation, runs) -> {
          List<Double> ours = runs.getOrDefault(Contender.spillway(placement), List.of());
          List<Double> theirs = runs.getOrDefault(Contender.peer(placement), List.of());
          if (!ours.isEmpty() || !theirs.isEmpty()) {
            String verdict = verdict(median(theirs) / median(ours), placement.target);
            rows.add(
                String.format(
                    Locale.ROOT,
                    "| `%s` | %s | %s | %s |",
                    operation,
                    cell(ours),
                    cell(theirs),
                    verdict));
          }
        });
    return rows;
  }

  private static String verdict(double ratio, double target) {
    return Double.isNaN(ratio)
        ? "|"
        : String.format(
            Locale.ROOT, "%.2fx | %.2fx%s", ratio, target, ratio < target ? " MISSED" : "");
  }

  private static String cell(List<Double> runs) {
    if (runs.isEmpty()) {
      return "";
    }
    if (runs.contains(Double.NaN)) {
      return "FAILED";
    }
    String range =
        String.format(Locale.ROOT, " (%,.0f to %,.0f)", runs.get(0), runs.get(runs.size() - 1));
    return String.format(Locale.ROOT, "%,.0f%s", median(runs), runs.size() > 1 ? range : "");
  }

  private static double median(List<Double> runs) {
    return runs.isEmpty() || runs.contains(Double.NaN)
        ? Double.NaN
        : (runs.get((runs.size() - 1) / 2) + runs.get(runs.size() / 2)) / 2;
  }
}
