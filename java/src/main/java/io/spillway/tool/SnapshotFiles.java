package io.spillway.tool;

import java.util.ArrayList;
import java.util.List;
import org.apache.flink.core.fs.Path;
import org.apache.flink.runtime.checkpoint.OperatorSubtaskState;
import org.apache.flink.runtime.state.IncrementalRemoteKeyedStateHandle;
import org.apache.flink.runtime.state.KeyGroupsStateHandle;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.StreamStateHandle;
import org.apache.flink.runtime.state.changelog.ChangelogStateHandle;
import org.apache.flink.runtime.state.changelog.ChangelogStateHandleStreamImpl;
import org.apache.flink.runtime.state.filemerging.SegmentFileStateHandle;
import org.apache.flink.runtime.state.filesystem.FileStateHandle;
import org.jspecify.annotations.Nullable;

/** Which files a snapshot has, and where they lie. */
final class SnapshotFiles {
  private SnapshotFiles() {}

  /** Those of a handle, apart from any changelog's. */
  static List<StreamStateHandle> of(KeyedStateHandle handle) {
    List<StreamStateHandle> files = new ArrayList<>();
    if (handle instanceof KeyGroupsStateHandle) {
      files.add(((KeyGroupsStateHandle) handle).getDelegateStateHandle());
    } else if (handle instanceof IncrementalRemoteKeyedStateHandle) {
      IncrementalRemoteKeyedStateHandle many = (IncrementalRemoteKeyedStateHandle) handle;
      files.add(many.getMetaDataStateHandle());
      many.getSharedState().forEach(file -> files.add(file.getHandle()));
      many.getPrivateState().forEach(file -> files.add(file.getHandle()));
    }
    return files;
  }

  /** Those of operator state, of raw keyed state, and of the changelog. */
  static List<StreamStateHandle> besideKeyedState(OperatorSubtaskState subtask) {
    List<StreamStateHandle> files = new ArrayList<>();
    for (var handles : List.of(subtask.getManagedOperatorState(), subtask.getRawOperatorState())) {
      handles.forEach(handle -> files.add(handle.getDelegateStateHandle()));
    }
    subtask.getRawKeyedState().forEach(handle -> files.addAll(of(handle)));
    for (KeyedStateHandle handle : subtask.getManagedKeyedState()) {
      for (ChangelogStateHandle changes : Changelogs.changesIn(handle)) {
        if (changes instanceof ChangelogStateHandleStreamImpl) {
          ((ChangelogStateHandleStreamImpl) changes)
              .getHandlesAndOffsets()
              .forEach(file -> files.add(file.f0));
        }
      }
    }
    return files;
  }

  /** Null for bytes that lie in the metadata. */
  static @Nullable Path pathOf(StreamStateHandle file) {
    return file instanceof SegmentFileStateHandle
        ? ((SegmentFileStateHandle) file).getFilePath()
        : file instanceof FileStateHandle ? ((FileStateHandle) file).getFilePath() : null;
  }
}
