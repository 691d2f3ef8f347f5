package io.spillway;

import java.time.Duration;
import java.util.List;
import org.apache.flink.annotation.PublicEvolving;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ConfigOptions;
import org.apache.flink.configuration.MemorySize;

/** The options of {@link SpillableStateBackend}. None needs to be set. */
@PublicEvolving
public final class SpillableOptions {
  static final String PREFIX = "state.backend.spillable.";

  /** How often the JVM's memory and collector beans are read. */
  public static final ConfigOption<Duration> HEAP_STATUS_CHECK_INTERVAL =
      ConfigOptions.key(PREFIX + "heap-status.check-interval")
          .durationType()
          .defaultValue(Duration.ofMinutes(1))
          .withDescription(
              "How often the periodic check reads the JVM's memory and collector beans. Heap usage"
                  + " is also read after every collection, whatever this is.");

  /** The mean pause above which state spills. */
  public static final ConfigOption<Duration> GC_TIME_THRESHOLD =
      ConfigOptions.key(PREFIX + "gc-time.threshold")
          .durationType()
          .defaultValue(Duration.ofSeconds(2))
          .withDescription(
              "State spills when the mean GC pause between two periodic checks is above this.");

  /** How often a backend takes up the periodic check's result. */
  public static final ConfigOption<Duration> RESOURCE_CHECK_INTERVAL =
      ConfigOptions.key(PREFIX + "resource-check.interval")
          .durationType()
          .defaultValue(Duration.ofSeconds(10))
          .withDescription(
              "The shortest time between two results of the periodic check that a backend acts"
                  + " on.");

  /** The share of the heap above which state spills. */
  public static final ConfigOption<Double> SPILL_THRESHOLD =
      ConfigOptions.key(PREFIX + "heap-usage.spill-threshold")
          .doubleType()
          .defaultValue(0.7)
          .withDescription(
              "State spills when live data takes more than this share of the heap, written as `0.7`"
                  + " or `70%`.");

  /** The share of the heap below which state loads. */
  public static final ConfigOption<Double> LOAD_THRESHOLD =
      ConfigOptions.key(PREFIX + "heap-usage.load-threshold")
          .doubleType()
          .noDefaultValue()
          .withDescription(
              "Spilled state loads when live data takes less than this share of the heap. It must"
                  + " be below the spill threshold, and is five sevenths of it unless set: 0.5.");

  /** When state spills. */
  public static final ConfigOption<Mode> MODE =
      ConfigOptions.key(PREFIX + "mode")
          .enumType(Mode.class)
          .defaultValue(Mode.AUTO)
          .withDescription(
              "When state spills. `always`, `never` and `random` ignore the heap. They are for"
                  + " testing a job and rehearsing spilling.");

  /** Whether the job and the backend share objects. Unless set, the state's origin decides. */
  public static final ConfigOption<Values> VALUES =
      ConfigOptions.key(PREFIX + "values")
          .enumType(Values.class)
          .noDefaultValue()
          .withDescription(
              "Whose answers to give where Flink's backends differ: `shared` for `hashmap`'s, or"
                  + " `copied` for RocksDB's. Unless set, state that comes from RocksDB is `copied`"
                  + " and all other state is `shared`.");

  /** Where spill files go. */
  public static final ConfigOption<List<String>> DIRS =
      ConfigOptions.key(PREFIX + "dirs")
          .stringType()
          .asList()
          .noDefaultValue()
          .withDescription(
              "Local directories for spill files, as a list or separated by commas. Missing ones"
                  + " are created. Unless set, the TaskManager's temporary working directory.");

  /** The most that spill files may hold. */
  public static final ConfigOption<MemorySize> DISK_QUOTA =
      ConfigOptions.key(PREFIX + "disk-quota")
          .memoryType()
          .noDefaultValue()
          .withDescription(
              "The most that a TaskManager's spill files may hold. A task that needs more fails."
                  + " Unless set, there is no limit.");

  /** Whether state is compressed where that pays. */
  public static final ConfigOption<Boolean> COMPRESSION =
      ConfigOptions.key(PREFIX + "compression")
          .booleanType()
          .defaultValue(true)
          .withDescription(
              "Whether checkpoints and spilled values are compressed where that pays. State that"
                  + " does not shrink is left as it is, so `false` is mainly for comparisons.");

  /** How spill files are read. */
  public static final ConfigOption<FileAccess> FILE_ACCESS =
      ConfigOptions.key(PREFIX + "file-access")
          .enumType(FileAccess.class)
          .defaultValue(FileAccess.MMAP)
          .withDescription(
              "How spill files are read. `mmap` turns to `pread` by itself while they are out of"
                  + " the page cache. Otherwise `pread` is slower, but it needs no handler for"
                  + " `SIGBUS`, and no file pages count as the process's memory, which YARN"
                  + " checks.");

  /** Whether each state has gauges of its own. */
  public static final ConfigOption<Boolean> PER_STATE_METRICS =
      ConfigOptions.key(PREFIX + "metrics.per-state")
          .booleanType()
          .defaultValue(false)
          .withDescription("Gives each state and timer queue gauges of its own.");

  /** Whether the metrics name keys and give advice. */
  public static final ConfigOption<Insights> INSIGHTS =
      ConfigOptions.key(PREFIX + "metrics.insights")
          .enumType(Insights.class)
          .defaultValue(Insights.HASHED)
          .withDescription(
              "With `hashed`, the metrics name the hottest and the largest keys by their hashes,"
                  + " and give advice. `plain` also shows the keys, to anyone who can"
                  + " read the metrics. `none` does none of that work.");

  /** Whether a task runs without the native library, if that cannot load. */
  public static final ConfigOption<Boolean> HEAP_ONLY_FALLBACK =
      ConfigOptions.key(PREFIX + "heap-only-fallback")
          .booleanType()
          .defaultValue(false)
          .withDescription(
              "If the native library cannot load, a task logs a warning and runs as `hashmap` does,"
                  + " without spilling. It is for tests on a platform that the jar has no library"
                  + " for. It refuses `values: copied` and Spillway's own checkpoints.");

  static final List<ConfigOption<?>> ALL =
      List.of(
          SPILL_THRESHOLD,
          LOAD_THRESHOLD,
          GC_TIME_THRESHOLD,
          HEAP_STATUS_CHECK_INTERVAL,
          RESOURCE_CHECK_INTERVAL,
          MODE,
          VALUES,
          DIRS,
          DISK_QUOTA,
          FILE_ACCESS,
          COMPRESSION,
          PER_STATE_METRICS,
          INSIGHTS,
          HEAP_ONLY_FALLBACK);

  private SpillableOptions() {}

  /** The values of {@link #MODE}. */
  public enum Mode {
    /** State spills and loads as the heap demands. */
    AUTO,
    /** All state is spilled. */
    ALWAYS,
    /** Only large lists and maps leave the heap, even if it runs out. */
    NEVER,
    /** State moves back and forth at random. */
    RANDOM
  }

  /** The values of {@link #FILE_ACCESS}. */
  public enum FileAccess {
    /** Through a read-only mapping. */
    MMAP,
    /** With a system call for each read. */
    PREAD
  }

  /** The values of {@link #INSIGHTS}. */
  public enum Insights {
    /** Keys are named by their hashes. */
    HASHED,
    /** Keys are shown beside their hashes. */
    PLAIN,
    /** No keys are ranked, and no advice is given. */
    NONE
  }

  /** The values of {@link #VALUES}. */
  public enum Values {
    /** A change to an object that state returned is kept, as on {@code hashmap}. */
    SHARED,
    /** Objects are copied in and out, and only writes count, as on RocksDB. */
    COPIED
  }
}
