package io.spillway.benchmark.runner;

import io.spillway.jobs.harness.Backend;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** A state backend with its options. */
public final class Contender {
  private static final Map<String, String> BLOOM =
      Map.of("state.backend.rocksdb.use-bloom-filter", "true");

  public static final Contender SPILLWAY = builtIn("spillway", Backend.SPILLWAY.type(), Map.of());
  public static final Contender HASHMAP = builtIn("hashmap", Backend.HASHMAP.type(), Map.of());
  public static final Contender ROCKSDB = builtIn("rocksdb", Backend.ROCKSDB.type(), Map.of());
  public static final Contender ROCKSDB_BLOOM = builtIn("rocksdb-bloom", ROCKSDB.type, BLOOM);
  public static final Contender FORST =
      builtIn("forst", "forst", Map.of("state.backend.forst.primary-dir", "local-dir"));

  /**
   * Shows whether RocksDB is starved. It has more memory than the others, so it enters no ratio.
   */
  public static final Contender ROCKSDB_FED = builtIn("rocksdb-fed", ROCKSDB.type, BLOOM);

  /** Spillway with the heap that hashmap gets. It is no disk backend. */
  public static final Contender SPILLWAY_ROOMY = builtIn("spillway-roomy", SPILLWAY.type, Map.of());

  private static final List<Contender> BUILT_IN =
      List.of(SPILLWAY, HASHMAP, ROCKSDB, ROCKSDB_BLOOM, FORST, ROCKSDB_FED, SPILLWAY_ROOMY);
  private static final Pattern FOREIGN = Pattern.compile("([\\w.-]+)=([\\w.$]+)@(.+)");
  private static final int FED_TIMES = 4;

  // Flink sets aside some managed memory in any case; hashmap's state never touches it.
  private static final int UNUSED_MANAGED_MEGABYTES = 64;

  final String name;

  /** What goes in front of the class path. */
  final Optional<String> jars;

  private final String type;
  private final Map<String, String> options;

  private Contender(String name, String type, Map<String, String> options, Optional<String> jars) {
    this.name = name;
    this.type = type;
    this.options = options;
    this.jars = jars;
  }

  private static Contender builtIn(String name, String type, Map<String, String> options) {
    return new Contender(name, type, options, Optional.empty());
  }

  /** Reads a built-in contender's name, or {@code name=factory@jar} for any other backend. */
  static Contender parse(String text) {
    List<String> names = BUILT_IN.stream().map(known -> known.name).collect(Collectors.toList());
    if (names.contains(text)) {
      return BUILT_IN.get(names.indexOf(text));
    }
    Matcher foreign = FOREIGN.matcher(text);
    if (!foreign.matches() || names.contains(foreign.group(1))) {
      throw new IllegalArgumentException(
          String.format(
              "Cannot use '%s' as a backend. Give one of %s, or name=factory@jar with a new name",
              text, names));
    }
    return new Contender(
        foreign.group(1), foreign.group(2), Map.of(), Optional.of(foreign.group(3)));
  }

  /** Tells whether runs under this name compete for {@link Peer#BEST_DISK}. */
  static boolean countsAsDisk(String name) {
    return !List.of(SPILLWAY.name, SPILLWAY_ROOMY.name, HASHMAP.name, ROCKSDB_FED.name)
        .contains(name);
  }

  int heapMegabytes(Sizes sizes) {
    return equals(HASHMAP) || equals(SPILLWAY_ROOMY)
        ? sizes.hashmapHeapMegabytes
        : sizes.heapMegabytes;
  }

  Map<String, String> settings(Sizes sizes) {
    int managedMegabytes =
        equals(HASHMAP)
            ? UNUSED_MANAGED_MEGABYTES
            : sizes.managedMegabytes * (equals(ROCKSDB_FED) ? FED_TIMES : 1);
    Map<String, String> settings = new HashMap<>(options);
    settings.put("state.backend.type", type);
    settings.put("taskmanager.memory.managed.size", managedMegabytes + "m");
    return settings;
  }

  /** Returns what {@link #parse} reads. */
  @Override
  public String toString() {
    return jars.map(path -> name + "=" + type + "@" + path).orElse(name);
  }
}
