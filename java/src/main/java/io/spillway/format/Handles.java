package io.spillway.format;

import java.util.List;
import org.apache.flink.annotation.Internal;
import org.apache.flink.runtime.state.IncrementalKeyedStateHandle.HandleAndLocalPath;
import org.apache.flink.runtime.state.IncrementalRemoteKeyedStateHandle;
import org.apache.flink.runtime.state.StreamStateHandle;
import org.apache.flink.runtime.state.filesystem.FileStateHandle;
import org.jspecify.annotations.Nullable;

/** Finds a checkpoint's files among Flink's handles. */
@Internal
public final class Handles {
  private Handles() {}

  /** What errors call the file. */
  public static String nameOf(StreamStateHandle handle) {
    return handle instanceof FileStateHandle
        ? ((FileStateHandle) handle).getFilePath().toString()
        : handle.toString();
  }

  public static @Nullable StreamStateHandle find(List<HandleAndLocalPath> handles, DataFile file) {
    return handles.stream()
        .filter(each -> each.getLocalPath().equals(file.name()))
        .map(HandleAndLocalPath::getHandle)
        .findAny()
        .orElse(null);
  }

  /** Finds a file that the handle's manifest lists, be it shared or private. */
  public static StreamStateHandle require(IncrementalRemoteKeyedStateHandle handle, DataFile file)
      throws FormatException {
    StreamStateHandle shared = find(handle.getSharedState(), file);
    StreamStateHandle stored = shared != null ? shared : find(handle.getPrivateState(), file);
    if (stored == null) {
      throw FormatException.damaged(
          nameOf(handle.getMetaDataStateHandle()),
          "it needs " + file.name() + ", which the checkpoint's metadata does not list");
    }
    return stored;
  }
}
