package io.spillway.config;

import java.nio.file.Path;
import java.util.List;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/** The options, validated and in the units that the layers below use. */
@Internal
public final class Settings {
  /** The name of a constant of the public {@code Mode}. Only Rust tells them apart. */
  public final String mode;

  /** Null to follow the backend that the state comes from. */
  public final @Nullable Semantics semantics;

  /** Flink's own option. */
  public final boolean incremental;

  public final Triggers triggers;

  /** Empty for Flink's temporary working directory. */
  public final List<Path> dirs;

  public final long diskQuotaBytes;
  public final boolean mapsFiles;
  public final boolean compresses;
  public final Observation observation;

  public Settings(
      String mode,
      @Nullable Semantics semantics,
      boolean incremental,
      Triggers triggers,
      List<Path> dirs,
      long diskQuotaBytes,
      boolean mapsFiles,
      boolean compresses,
      Observation observation) {
    this.mode = mode;
    this.semantics = semantics;
    this.incremental = incremental;
    this.triggers = triggers;
    this.dirs = List.copyOf(dirs);
    this.diskQuotaBytes = diskQuotaBytes;
    this.mapsFiles = mapsFiles;
    this.compresses = compresses;
    this.observation = observation;
  }

  /**
   * In this mode for testing, moves can be replayed, and small state is cut up as large state is.
   */
  public boolean isRandom() {
    return mode.equals("RANDOM");
  }

  /** What the metrics tell. */
  public static final class Observation {
    public final boolean perState;

    /** Hot keys, large keys and advice. */
    public final boolean hasInsights;

    public final boolean showsKeys;

    public Observation(boolean perState, boolean hasInsights, boolean showsKeys) {
      this.perState = perState;
      this.hasInsights = hasInsights;
      this.showsKeys = showsKeys;
    }
  }

  /** When the heap is read, and which readings move state. */
  public static final class Triggers {
    public final long checkIntervalMs;
    public final long resourceCheckIntervalMs;
    public final long gcTimeMs;
    public final double spillShare;
    public final double loadShare;

    public Triggers(
        long checkIntervalMs,
        long resourceCheckIntervalMs,
        long gcTimeMs,
        double spillShare,
        double loadShare) {
      this.checkIntervalMs = checkIntervalMs;
      this.resourceCheckIntervalMs = resourceCheckIntervalMs;
      this.gcTimeMs = gcTimeMs;
      this.spillShare = spillShare;
      this.loadShare = loadShare;
    }
  }
}
