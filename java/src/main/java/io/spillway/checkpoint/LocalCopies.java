package io.spillway.checkpoint;

import java.nio.file.Path;
import java.util.UUID;
import org.apache.flink.annotation.Internal;
import org.apache.flink.runtime.execution.Environment;
import org.apache.flink.runtime.state.LocalRecoveryConfig;
import org.apache.flink.runtime.state.LocalSnapshotDirectoryProvider;
import org.jspecify.annotations.Nullable;

/** Where Flink wants checkpoints copied for local recovery. It deletes the copies itself. */
@Internal
public final class LocalCopies {
  private final LocalSnapshotDirectoryProvider directories;

  private LocalCopies(LocalSnapshotDirectoryProvider directories) {
    this.directories = directories;
  }

  /** Null if it wants none. */
  public static @Nullable LocalCopies of(Environment environment) {
    LocalRecoveryConfig config = environment.getTaskStateManager().createLocalRecoveryConfig();
    return config.isLocalBackupEnabled()
        ? config.getLocalStateDirectoryProvider().map(LocalCopies::new).orElse(null)
        : null;
  }

  Path directoryOf(long checkpointId, UUID backendId) {
    return directories
        .subtaskSpecificCheckpointDirectory(checkpointId)
        .toPath()
        .resolve(backendId.toString());
  }
}
