package io.spillway.jobs.recovery;

import io.spillway.jobs.harness.Backend;
import java.nio.file.Path;
import org.apache.flink.configuration.Configuration;

/** A job's settings: Spillway, incremental and retained checkpoints, and one restart. */
public final class Settings {
  private static final String RESTORE_PATH = "execution.state-recovery.path";

  final Configuration config = new Configuration();

  boolean isStateV2;

  public Settings(Path checkpoints, int parallelism) {
    on(Backend.SPILLWAY);
    with("parallelism.default", parallelism);
    with("execution.checkpointing.dir", "file://" + checkpoints);
    with("execution.checkpointing.incremental", true);
    with("execution.checkpointing.externalized-checkpoint-retention", "RETAIN_ON_CANCELLATION");
    // The test takes the checkpoints, so it knows what each one holds.
    with("execution.checkpointing.interval", "10000 d");
    // Flink 2.3 waits only this long for its own next one when it restarts its scheduler.
    with("execution.checkpointing.min-pause", "100 d");
    with("execution.checkpointing.checkpoints-after-tasks-finish", false);
    with("restart-strategy.type", "fixed-delay");
    with("restart-strategy.fixed-delay.attempts", 1);
    with("restart-strategy.fixed-delay.delay", "0 s");
  }

  public Settings on(Backend backend) {
    return with("state.backend.type", backend.type());
  }

  public Settings from(Path snapshot) {
    return from("file://" + snapshot);
  }

  public Settings from(String uri) {
    return with(RESTORE_PATH, uri);
  }

  public Settings with(String key, Object value) {
    config.setString(key, value.toString());
    return this;
  }

  Settings withStateV2(boolean isV2) {
    isStateV2 = isV2;
    return this;
  }

  /** Flink's adaptor, through which hashmap and RocksDB serve State V2, drops it. */
  boolean appliesTtl() {
    return !isStateV2 || !config.getString("state.backend.type", "").matches("hashmap|rocksdb");
  }

  public boolean restores() {
    return config.containsKey(RESTORE_PATH);
  }
}
