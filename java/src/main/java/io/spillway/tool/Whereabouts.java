package io.spillway.tool;

import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.apache.flink.core.fs.Path;
import org.apache.flink.runtime.state.StreamStateHandle;

/**
 * Notes the files that lie outside a snapshot's directory. The metadata has the whole paths of
 * shared files, so a copy of a job's directory still refers to the original's.
 */
final class Whereabouts {
  /** A checkpoint's is its job's, which has the shared files too. */
  private final Path root;

  /** How many lie in each other directory. */
  private final Map<String, Integer> outside = new TreeMap<>();

  private final Set<Path> seen = new HashSet<>();
  private int lacking;
  private boolean isCopy;

  Whereabouts(Path directory) {
    root = Snapshot.numberOf(directory) >= 0 ? directory.getParent() : directory;
  }

  void note(StreamStateHandle file) throws IOException {
    Path path = SnapshotFiles.pathOf(file);
    if (path == null || !seen.add(path) || isInside(path)) {
      return;
    }
    outside.merge(shown(path.getParent()), 1, Integer::sum);
    Path copy = new Path(root, path.getParent().getName() + "/" + path.getName());
    lacking += copy.getFileSystem().exists(copy) ? 0 : 1;
    // A job's directory is named by its id.
    Path job = path.getParent().getParent();
    isCopy |= job != null && job.getName().equals(root.getName());
  }

  /** Whether the directory is a copy of the job's own, and has not all of its files. */
  boolean isIncompleteCopy() {
    return isCopy && lacking > 0;
  }

  List<String> describe() {
    if (outside.isEmpty()) {
      return List.of("All of its files lie in " + shown(root) + ".");
    }
    List<String> lines = new ArrayList<>();
    lines.add(
        "Some files lie outside "
            + shown(root)
            + ". They were checked where a restore reads them:");
    outside.forEach((directory, count) -> lines.add("  " + count + " in " + directory));
    if (lacking > 0) {
      lines.add(
          root
              + " lacks "
              + lacking
              + " of these files, so it does not hold the snapshot by itself.");
    }
    lines.add("A checkpoint cannot be moved. To move one, export it.");
    return lines;
  }

  private static String shown(Path path) {
    return path.toString().replaceFirst("^file:", "");
  }

  private boolean isInside(Path file) throws IOException {
    return locationOf(file).startsWith(locationOf(root) + "/");
  }

  /** Several schemes may reach one bucket, and several paths one local directory. */
  private static String locationOf(Path path) throws IOException {
    URI uri = path.toUri();
    return "file".equals(uri.getScheme())
        ? new File(uri.getPath()).getCanonicalPath()
        : uri.getAuthority() + uri.getPath();
  }
}
