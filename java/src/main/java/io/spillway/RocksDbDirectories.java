package io.spillway;

import io.spillway.config.Settings;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.flink.configuration.ReadableConfig;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Warns a job that comes from RocksDB that its state no longer goes to the disks it had chosen. */
final class RocksDbDirectories {
  private static final Logger LOG = LoggerFactory.getLogger(RocksDbDirectories.class);

  /** The option, and its earlier names. */
  private static final List<String> KEYS =
      List.of(
          "state.backend.rocksdb.localdir",
          "state.backend.rocksdb.checkpointdir",
          "state.backend.rocksdb.dbdir");

  /** Flink configures the backend again for every operator. */
  private static final AtomicBoolean WARNED = new AtomicBoolean();

  private RocksDbDirectories() {}

  static void warnOnce(ReadableConfig config, Settings settings) {
    Map<String, String> all = config.toMap();
    Optional<String> key = KEYS.stream().filter(all::containsKey).findFirst();
    if (key.isPresent() && settings.dirs.isEmpty() && !WARNED.getAndSet(true)) {
      LOG.warn(
          "{} is set, but Spillway does not read it, and spills to the TaskManager's temporary"
              + " working directory. To use the same disks, set {}: {}",
          key.get(),
          SpillableOptions.DIRS.key(),
          all.get(key.get()));
    }
  }
}
