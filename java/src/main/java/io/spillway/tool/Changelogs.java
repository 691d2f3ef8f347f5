package io.spillway.tool;

import java.util.List;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.changelog.ChangelogStateBackendHandle;
import org.apache.flink.runtime.state.changelog.ChangelogStateHandle;

/** Under Flink's changelog, a handle has a backend's own snapshots and the changes made since. */
final class Changelogs {
  private Changelogs() {}

  /** The backend's own snapshots, which is just the handle if there is no changelog. */
  static List<KeyedStateHandle> snapshotsIn(KeyedStateHandle handle) {
    return handle instanceof ChangelogStateBackendHandle
        ? ((ChangelogStateBackendHandle) handle).getMaterializedStateHandles()
        : List.of(handle);
  }

  /**
   * The changes, which only a running job can apply. After a rescale, Flink gives them a size of
   * zero.
   */
  static List<ChangelogStateHandle> changesIn(KeyedStateHandle handle) {
    return handle instanceof ChangelogStateBackendHandle
        ? ((ChangelogStateBackendHandle) handle).getNonMaterializedStateHandles()
        : List.of();
  }
}
