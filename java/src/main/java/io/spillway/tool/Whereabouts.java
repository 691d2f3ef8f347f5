package io.spillway.tool;

import static org.apache.flink.runtime.state.filesystem.AbstractFsCheckpointStorageAccess.METADATA_FILE_NAME;

import io.spillway.format.FormatException;
import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.core.fs.Path;
import org.apache.flink.runtime.state.StreamStateHandle;

/**
 * Notes the files that lie outside a snapshot's directory. The metadata has the whole paths of
 * shared files, so a copy of a job's directory still refers to the original's.
 */
final class Whereabouts {
  /** A job's directory, and what follows it in the path of a file that outlasts its checkpoint. */
  private static final Pattern SHARED_FILE = Pattern.compile("(.*)/((shared|taskowned)/.*)");

  private final Path directory;

  /** For a checkpoint it is the job's directory, which has the shared files too. */
  private final Path root;

  /** How many lie in each other directory. */
  private final Map<String, Integer> outside = new TreeMap<>();

  private final Set<Path> seen = new HashSet<>();
  private final Set<String> otherJobs = new HashSet<>();
  private int lacking;

  Whereabouts(Path directory) {
    this.directory = directory;
    root = Snapshot.numberOf(directory) >= 0 ? directory.getParent() : directory;
  }

  void note(StreamStateHandle file) throws IOException {
    Path path = SnapshotFiles.pathOf(file);
    if (path == null || !seen.add(path) || isInside(path)) {
      return;
    }
    outside.merge(shown(path.getParent()), 1, Integer::sum);
    Matcher shared = SHARED_FILE.matcher(path.toString());
    if (shared.matches() && !exists(new Path(root, shared.group(2)))) {
      lacking++;
      otherJobs.add(shared.group(1));
    }
  }

  /**
   * Whether it lacks files of a directory that has this very checkpoint too. A job that has claimed
   * another's checkpoint has files elsewhere as well, but only later checkpoints.
   */
  boolean isIncompleteCopy() throws IOException {
    for (String job : otherJobs) {
      if (exists(new Path(job, directory.getName() + "/" + METADATA_FILE_NAME))) {
        return true;
      }
    }
    return false;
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

  private static boolean exists(Path file) throws FormatException {
    try {
      return file.getFileSystem().exists(file);
    } catch (IOException e) {
      throw FormatException.unreadable(file.toString(), e);
    }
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
