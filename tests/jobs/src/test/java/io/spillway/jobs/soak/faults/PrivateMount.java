package io.spillway.jobs.soak.faults;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** A file system that only one command sees, and that ends with it. */
final class PrivateMount {
  private PrivateMount() {}

  static ProcessBuilder of(String type, String options, Path directory, List<String> command) {
    List<String> all = new ArrayList<>(List.of("unshare", "--mount"));
    if (!System.getProperty("user.name").equals("root")) {
      all.add("--map-root-user");
    }
    String script = "mount -t \"$0\" -o \"$1\" none \"$2\" && shift 2 && exec \"$@\"";
    all.addAll(List.of("sh", "-c", script, type, options, directory.toString()));
    all.addAll(command);
    return new ProcessBuilder(all);
  }
}
