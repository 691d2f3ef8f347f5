package io.spillway.benchmark.runner;

import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** One row of the table: a workload at given sizes, its premises, and what Spillway is to reach. */
public final class Scenario {
  public final String name;

  final String title;
  final Workload workload;
  final Sizes sizes;
  final List<Contender> contenders;
  final Map<Peer, Double> targets;
  final List<Premise> premises;
  final Map<String, String> settings;
  final int warmUpSeconds;
  final int timedSeconds;

  /** Zero if there are no checkpoints. */
  final int checkpointSeconds;

  /** Zero if the machine keeps all its memory. */
  final int freeMegabytes;

  final boolean restores;
  final boolean byDefault;

  private Scenario(Builder builder) {
    name = builder.name;
    title = builder.title;
    workload = builder.workload;
    sizes = builder.sizes;
    contenders = List.copyOf(builder.contenders);
    targets = Map.copyOf(builder.targets);
    premises = List.copyOf(builder.premises);
    settings = Map.copyOf(builder.settings);
    warmUpSeconds = builder.warmUpSeconds;
    timedSeconds = builder.timedSeconds;
    checkpointSeconds = builder.checkpointSeconds;
    freeMegabytes = builder.freeMegabytes;
    restores = builder.restores;
    byDefault = builder.byDefault;
  }

  /** Starts a scenario that only Spillway runs. The name is for options, the title for readers. */
  public static Builder of(String name, String title, Workload workload, Sizes sizes) {
    return new Builder(name, title, workload, sizes);
  }

  /** Collects what sets a scenario apart. */
  public static final class Builder {
    private final String name;
    private final String title;
    private final Workload workload;
    private final Sizes sizes;
    private final List<Contender> contenders = new ArrayList<>(List.of(Contender.SPILLWAY));
    private final Map<Peer, Double> targets = new EnumMap<>(Peer.class);
    private final List<Premise> premises = new ArrayList<>();
    private final Map<String, String> settings = new HashMap<>();
    private int warmUpSeconds = 15;
    private int timedSeconds = 20;
    private int checkpointSeconds;
    private int freeMegabytes;
    private boolean restores;
    private boolean byDefault = true;

    private Builder(String name, String title, Workload workload, Sizes sizes) {
      this.name = name;
      this.title = title;
      this.workload = workload;
      this.sizes = sizes;
    }

    /** Sets the least ratio to a peer, and enters hashmap, or RocksDB in both its forms. */
    public Builder target(Peer peer, double times) {
      targets.put(peer, times);
      return peer == Peer.HASHMAP
          ? beside(Contender.HASHMAP)
          : beside(Contender.ROCKSDB).beside(Contender.ROCKSDB_BLOOM);
    }

    /** Enters a contender without setting a target. */
    public Builder beside(Contender contender) {
      if (!contenders.contains(contender)) {
        contenders.add(contender);
      }
      return this;
    }

    /** Adds something that must be true for the figures to count. */
    public Builder given(Premise premise) {
      premises.add(premise);
      return this;
    }

    /** Adds a Flink setting for every contender. */
    public Builder setting(String key, String value) {
      settings.put(key, value);
      return this;
    }

    /** Sets the lengths of the phases, which are otherwise 15 and 20 seconds. */
    public Builder seconds(int warmUp, int timed) {
      warmUpSeconds = warmUp;
      timedSeconds = timed;
      return this;
    }

    /** Takes checkpoints from the end of the fill on, incremental ones where a backend can. */
    public Builder checkpointEvery(int seconds) {
      checkpointSeconds = seconds;
      return withCheckpoints().given(Premise.CHECKPOINTED);
    }

    /**
     * Checkpoints a {@link BoundedWorkload} at its finish, runs it again from that checkpoint, and
     * times the restore.
     */
    public Builder thenRestore() {
      restores = true;
      return withCheckpoints()
          .setting(
              "execution.checkpointing.externalized-checkpoint-retention",
              "RETAIN_ON_CANCELLATION");
    }

    private Builder withCheckpoints() {
      // The interval only turns checkpointing on. The trial triggers each checkpoint itself.
      return setting("execution.checkpointing.interval", "10000 d")
          .setting("execution.checkpointing.incremental", "true");
    }

    /** Leaves the machine only this much memory for the trial's JVM and the page cache. */
    public Builder leavingFree(int megabytes) {
      freeMegabytes = megabytes;
      return this;
    }

    /** Leaves the scenario out unless it is asked for by name. */
    public Builder onRequest() {
      byDefault = false;
      return this;
    }

    /** Returns the scenario. */
    public Scenario build() {
      return new Scenario(this);
    }
  }
}
