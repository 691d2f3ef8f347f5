package io.spillway.jmh;

import static java.util.stream.Collectors.toList;
import static org.apache.flink.util.Preconditions.checkArgument;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import joptsimple.OptionParser;
import joptsimple.OptionSet;

/** What the command line asks for. */
final class Plan {
  final List<Operation<?>> operations;
  final List<Contender> contenders;
  final int rounds;
  final long warmUpMs;
  final long timedMs;
  final int entries;
  final int managedMb;
  final List<String> jvmFlags = new ArrayList<>();
  final boolean verbose;

  Plan(String... args) {
    OptionSet options = parser().parse(args);
    checkArgument(
        options.nonOptionArguments().isEmpty(), "%s are no options.", options.nonOptionArguments());
    boolean quick = options.has("quick");
    operations = operations(text(options, "operations", ".*"));
    contenders = contenders(options);
    rounds = Integer.parseInt(text(options, "rounds", quick ? "1" : "2"));
    warmUpMs = millis(text(options, "warm-up-seconds", quick ? "0.8" : "2"));
    timedMs = millis(text(options, "timed-seconds", quick ? "0.4" : "1.5"));
    entries = Integer.parseInt(text(options, "entries", StateBenchmark.DEFAULT_ENTRIES));
    managedMb = Integer.parseInt(text(options, "managed-mb", StateBenchmark.DEFAULT_MANAGED_MB));
    checkArgument(
        rounds > 0 && warmUpMs > 0 && timedMs > 0 && managedMb > 0,
        "Rounds, seconds and megabytes must be above zero.");
    Driver.checkEntries(entries);
    for (Object flags : options.valuesOf("jvm-flags")) {
      split(flags.toString(), "\\s+").forEach(jvmFlags::add);
    }
    for (Object setting : options.valuesOf("D")) {
      jvmFlags.add("-D" + StateBenchmark.SETTING_PREFIX + setting);
    }
    verbose = options.has("verbose");
  }

  static OptionParser parser() {
    OptionParser parser = new OptionParser(false);
    parser.accepts("operations", "A regular expression for whole names").withRequiredArg();
    parser.accepts("placements", "Any of resident, spilled").withRequiredArg();
    parser.accepts("contenders", "Any of spillway, hashmap, rocksdb").withRequiredArg();
    parser.accepts("rounds", "How often each contender runs").withRequiredArg();
    parser.accepts("warm-up-seconds", "Length of a run's warm-up").withRequiredArg();
    parser.accepts("timed-seconds", "Length of a run's timed phase").withRequiredArg();
    parser.accepts("quick", "One round of short runs");
    parser.accepts("entries", "Values, elements or timers in the state").withRequiredArg();
    parser.accepts("managed-mb", "Managed memory").withRequiredArg();
    parser.accepts("jvm-flags", "Flags for each run's JVM").withRequiredArg();
    parser.accepts("D", "A Flink setting, as key=value").withRequiredArg();
    parser.accepts("verbose", "Show what JMH and each run's JVM print");
    return parser;
  }

  private static List<Operation<?>> operations(String regex) {
    List<Operation<?>> chosen = new ArrayList<>(Operations.ALL);
    chosen.removeIf(operation -> !operation.name.matches(regex));
    checkArgument(!chosen.isEmpty(), "'%s' matches none of %s.", regex, Operations.ALL);
    return chosen;
  }

  private static List<Contender> contenders(OptionSet options) {
    List<String> placements = choice(options, "placements", "resident", "spilled");
    List<String> backends = choice(options, "contenders", "spillway", "hashmap", "rocksdb");
    List<Contender> chosen =
        Arrays.stream(Contender.values())
            .filter(it -> placements.contains(it.placement.toString()))
            .filter(it -> backends.contains(it.backend))
            .collect(toList());
    checkArgument(!chosen.isEmpty(), "None of %s runs as %s.", backends, placements);
    return chosen;
  }

  private static List<String> choice(OptionSet options, String name, String... all) {
    List<String> known = List.of(all);
    List<String> chosen = split(text(options, name, String.join(",", all)), ",").collect(toList());
    checkArgument(known.containsAll(chosen), "--%s takes any of %s, not %s.", name, known, chosen);
    return chosen;
  }

  private static String text(OptionSet options, String name, String byDefault) {
    return options.has(name) ? options.valueOf(name).toString() : byDefault;
  }

  private static Stream<String> split(String text, String separator) {
    return Pattern.compile(separator).splitAsStream(text).filter(part -> !part.isEmpty());
  }

  private static long millis(String seconds) {
    return Math.round(1000 * Double.parseDouble(seconds));
  }
}
