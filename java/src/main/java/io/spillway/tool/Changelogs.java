package io.spillway.tool;

import java.util.List;
import java.util.stream.Collectors;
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

  /** The changes, which only a running job can apply. */
  static List<ChangelogStateHandle> changesIn(KeyedStateHandle handle) {
    return handle instanceof ChangelogStateBackendHandle
        ? ((ChangelogStateBackendHandle) handle)
            .getNonMaterializedStateHandles().stream()
                .filter(changes -> changes.getStateSize() > 0)
                .collect(Collectors.toList())
        : List.of();
  }
}
