package io.spillway;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ReadableConfig;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Warns of keys under Spillway's prefix that no option has, which are most often typing errors. */
final class UnknownOptions {
  private static final Logger LOG = LoggerFactory.getLogger(UnknownOptions.class);

  /** Flink configures the backend again for every operator. */
  private static final Set<String> WARNED = ConcurrentHashMap.newKeySet();

  /** What people write who go by the product's name. */
  private static final String PRODUCT_PREFIX = "^state\\.backend\\.spillway\\.";

  private UnknownOptions() {}

  static void warnOnce(ReadableConfig config) {
    warnings(config).stream().filter(WARNED::add).forEach(LOG::warn);
  }

  static List<String> warnings(ReadableConfig config) {
    List<String> warnings = new ArrayList<>();
    for (String key : config.toMap().keySet()) {
      String lowerCase =
          key.toLowerCase(Locale.ROOT).replaceFirst(PRODUCT_PREFIX, SpillableOptions.PREFIX);
      if (lowerCase.startsWith(SpillableOptions.PREFIX)) {
        String nearest = nearestKey(lowerCase);
        if (!nearest.equals(key)) {
          warnings.add(
              String.format("Unknown option %s is ignored. Did you mean %s?", key, nearest));
        }
      }
    }
    return warnings;
  }

  /** A key that only lacks a part, such as {@code spill-threshold}, is nearer than any other. */
  private static String nearestKey(String key) {
    String name = key.substring(SpillableOptions.PREFIX.length());
    return SpillableOptions.ALL.stream()
        .map(ConfigOption::key)
        .min(
            Comparator.comparing(
                    (String known) -> known.indexOf(name, SpillableOptions.PREFIX.length()) < 0)
                .thenComparingInt(known -> editDistance(key, known)))
        .orElseThrow();
  }

  private static int editDistance(String from, String to) {
    int[] row = IntStream.rangeClosed(0, to.length()).toArray();
    for (int i = 0; i < from.length(); i++) {
      int diagonal = row[0]++;
      for (int j = 0; j < to.length(); j++) {
        int replaced = diagonal + (from.charAt(i) == to.charAt(j) ? 0 : 1);
        diagonal = row[j + 1];
        row[j + 1] = Math.min(replaced, Math.min(row[j], row[j + 1]) + 1);
      }
    }
    return row[to.length()];
  }
}
