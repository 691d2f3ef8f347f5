package io.spillway;

import static io.spillway.SpillableOptions.COMPRESSION;
import static io.spillway.SpillableOptions.DIRS;
import static io.spillway.SpillableOptions.DISK_QUOTA;
import static io.spillway.SpillableOptions.FILE_ACCESS;
import static io.spillway.SpillableOptions.GC_TIME_THRESHOLD;
import static io.spillway.SpillableOptions.HEAP_ONLY_FALLBACK;
import static io.spillway.SpillableOptions.HEAP_STATUS_CHECK_INTERVAL;
import static io.spillway.SpillableOptions.INSIGHTS;
import static io.spillway.SpillableOptions.LOAD_THRESHOLD;
import static io.spillway.SpillableOptions.MODE;
import static io.spillway.SpillableOptions.PER_STATE_METRICS;
import static io.spillway.SpillableOptions.RESOURCE_CHECK_INTERVAL;
import static io.spillway.SpillableOptions.SPILL_THRESHOLD;
import static io.spillway.SpillableOptions.VALUES;

import io.spillway.config.Semantics;
import io.spillway.config.Settings;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.IllegalConfigurationException;
import org.apache.flink.configuration.MemorySize;
import org.apache.flink.configuration.ReadableConfig;

/** Turns options into {@link Settings}, or into an error that names the option and the cure. */
final class SettingsReader {
  private static final String INTERVAL = "a duration of at least 1 ms, such as '10 s'";
  private static final String SHARE =
      "a share of the heap above 0 and at most 1, such as 0.7 or 70%";
  private static final String LOCAL_DIRS = "local directories, such as '/data1/spill,/data2/spill'";

  /** What to write instead of a bad value. */
  private static final Map<ConfigOption<?>, String> CURES =
      Map.ofEntries(
          Map.entry(HEAP_STATUS_CHECK_INTERVAL, INTERVAL),
          Map.entry(RESOURCE_CHECK_INTERVAL, "a duration, such as '10 s'"),
          Map.entry(GC_TIME_THRESHOLD, "a duration, such as '2 s'"),
          Map.entry(SPILL_THRESHOLD, SHARE),
          Map.entry(LOAD_THRESHOLD, "a share of the heap from 0 to below " + SPILL_THRESHOLD.key()),
          Map.entry(MODE, "auto, always, never or random"),
          Map.entry(VALUES, "shared or copied"),
          Map.entry(DIRS, LOCAL_DIRS),
          Map.entry(FILE_ACCESS, "mmap or pread"),
          Map.entry(
              DISK_QUOTA, "a size above zero, such as '100 gb', or leave it out for no limit"),
          Map.entry(COMPRESSION, "true or false"),
          Map.entry(PER_STATE_METRICS, "true or false"),
          Map.entry(INSIGHTS, "hashed, plain or none"),
          Map.entry(HEAP_ONLY_FALLBACK, "true or false"));

  /** Flink's directory options take both commas and colons. A URI's colon is neither. */
  private static final Pattern DIR_SEPARATOR = Pattern.compile(",|(?<!file):(?!//)");

  private static final Pattern PERCENTAGE = Pattern.compile("\\s*([0-9]+(\\.[0-9]+)?)\\s*%\\s*");

  private SettingsReader() {}

  /** The options that {@code config} sets, parsed. */
  static Configuration optionsIn(ReadableConfig config) {
    Configuration options = new Configuration();
    Map<String, String> written = config.toMap();
    for (ConfigOption<Double> share : List.of(SPILL_THRESHOLD, LOAD_THRESHOLD)) {
      Matcher percentage = PERCENTAGE.matcher(written.getOrDefault(share.key(), ""));
      if (percentage.matches()) {
        options.set(share, Double.parseDouble(percentage.group(1)) / 100);
      }
    }
    SpillableOptions.ALL.stream()
        .filter(option -> !options.contains(option))
        .forEach(option -> copy(option, config, options));
    config
        .getOptional(CheckpointingOptions.INCREMENTAL_CHECKPOINTS)
        .ifPresent(value -> options.set(CheckpointingOptions.INCREMENTAL_CHECKPOINTS, value));
    return options;
  }

  static Settings read(Configuration options) {
    long checkIntervalMs = millis(options, HEAP_STATUS_CHECK_INTERVAL, 1);
    double spillShare = options.get(SPILL_THRESHOLD);
    require(spillShare > 0 && spillShare <= 1, SPILL_THRESHOLD, options);
    double loadShare = options.getOptional(LOAD_THRESHOLD).orElse(spillShare / 7 * 5);
    require(loadShare >= 0 && loadShare < spillShare, LOAD_THRESHOLD, options);
    long quotaBytes = options.getOptional(DISK_QUOTA).orElse(MemorySize.MAX_VALUE).getBytes();
    require(quotaBytes > 0, DISK_QUOTA, options);
    return new Settings(
        options.get(MODE).name(),
        options
            .getOptional(VALUES)
            .map(
                values ->
                    values == SpillableOptions.Values.COPIED
                        ? Semantics.ROCKSDB
                        : Semantics.HASHMAP)
            .orElse(null),
        options.get(CheckpointingOptions.INCREMENTAL_CHECKPOINTS),
        new Settings.Triggers(
            checkIntervalMs,
            millis(options, RESOURCE_CHECK_INTERVAL, 0),
            millis(options, GC_TIME_THRESHOLD, 0),
            spillShare,
            loadShare),
        dirs(options),
        quotaBytes,
        options.get(FILE_ACCESS) == SpillableOptions.FileAccess.MMAP,
        options.get(COMPRESSION),
        new Settings.Observation(
            options.get(PER_STATE_METRICS),
            options.get(INSIGHTS) != SpillableOptions.Insights.NONE,
            options.get(INSIGHTS) == SpillableOptions.Insights.PLAIN));
  }

  private static <T> void copy(ConfigOption<T> option, ReadableConfig from, Configuration to) {
    try {
      from.getOptional(option).ifPresent(value -> to.set(option, value));
    } catch (IllegalArgumentException e) {
      throw new IllegalConfigurationException(complaint(option, from), e);
    }
  }

  private static long millis(Configuration options, ConfigOption<Duration> option, long least) {
    long millis = TimeUnit.MILLISECONDS.convert(options.get(option));
    require(millis >= least, option, options);
    return millis;
  }

  private static List<Path> dirs(Configuration options) {
    List<Path> dirs = new ArrayList<>();
    for (String item : options.getOptional(DIRS).orElse(List.of())) {
      for (String part : DIR_SEPARATOR.split(item, -1)) {
        String dir = part.strip().replaceFirst("^file:(//)?(?=/)", "");
        require(!dir.contains("://") && dir.indexOf('\0') < 0, DIRS, options);
        if (!dir.isEmpty()) {
          dirs.add(Path.of(dir));
        }
      }
    }
    return dirs;
  }

  private static void require(boolean valid, ConfigOption<?> option, ReadableConfig config) {
    if (!valid) {
      throw new IllegalConfigurationException(complaint(option, config));
    }
  }

  private static String complaint(ConfigOption<?> option, ReadableConfig config) {
    return String.format(
        "Invalid value '%s' for %s. Use %s.",
        config.toMap().get(option.key()), option.key(), CURES.get(option));
  }
}
