package io.spillway.benchmark.runner;

import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** What one trial found: a line of {@code name=value} fields, separated by tabs. */
public final class Run {
  private static final String CHECKSUM = "checksum.";
  private static final Pattern TAB = Pattern.compile("\t");

  final String scenario;
  final String contender;
  final String sizes;

  /** The options and settings that departed from the scenario. */
  final String changes;

  /** The same for runs that took turns in one invocation. */
  final String batch;

  /** Empty if the trial failed. */
  final Map<Figure, Long> figures;

  final Map<String, List<String>> checksums;

  Run(
      String scenario,
      String contender,
      String sizes,
      String changes,
      String batch,
      Map<Figure, Long> figures,
      Map<String, List<String>> checksums) {
    this.scenario = scenario;
    this.contender = contender;
    this.sizes = sizes;
    this.changes = changes;
    this.batch = batch;
    this.figures = Map.copyOf(figures);
    this.checksums = new TreeMap<>(checksums);
  }

  static Run parse(String line) {
    Map<String, String> fields = new HashMap<>();
    Map<String, List<String>> checksums = new HashMap<>();
    for (String field : TAB.splitAsStream(line).collect(Collectors.toList())) {
      String[] parts = field.split("=", 2);
      if (parts.length < 2) {
        throw new IllegalArgumentException("'" + field + "' is not name=value");
      }
      if (parts[0].startsWith(CHECKSUM)) {
        checksums.put(
            parts[0].substring(CHECKSUM.length()),
            parts[1].isEmpty() ? List.of() : List.of(parts[1].split(",", -1)));
      } else {
        fields.put(parts[0], parts[1]);
      }
    }
    Map<Figure, Long> figures = new EnumMap<>(Figure.class);
    for (Figure figure : Figure.values()) {
      String value = fields.get(figure.key());
      if (value != null) {
        figures.put(figure, Long.parseLong(value));
      }
    }
    return new Run(
        required(fields, "scenario"),
        required(fields, "contender"),
        required(fields, "sizes"),
        required(fields, "changes"),
        required(fields, "batch"),
        figures,
        checksums);
  }

  private static String required(Map<String, String> fields, String name) {
    String value = fields.get(name);
    if (value == null) {
      throw new IllegalArgumentException("The field '" + name + "' is missing");
    }
    return value;
  }

  /** Returns a figure. One that is zero or was not measured is left out of the line. */
  public double get(Figure figure) {
    return figures.getOrDefault(figure, 0L);
  }

  boolean failed() {
    return figures.isEmpty();
  }

  boolean wasDisturbed() {
    return get(Figure.STOLEN_MILLIS_PER_SECOND) > 100;
  }

  /** Returns what {@link #parse} reads. */
  @Override
  public String toString() {
    List<String> fields = new ArrayList<>();
    fields.add("scenario=" + scenario);
    fields.add("contender=" + contender);
    fields.add("sizes=" + sizes);
    fields.add("changes=" + changes);
    fields.add("batch=" + batch);
    new TreeMap<>(figures)
        .forEach(
            (figure, value) -> {
              if (value != 0) {
                fields.add(figure.key() + "=" + value);
              }
            });
    checksums.forEach((name, marks) -> fields.add(CHECKSUM + name + "=" + String.join(",", marks)));
    return String.join("\t", fields);
  }
}
