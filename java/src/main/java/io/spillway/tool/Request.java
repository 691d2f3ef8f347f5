package io.spillway.tool;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** A command line. It is read before Flink's classes can be, so it must not use them. */
final class Request {
  static final String HELP =
      String.join(
          "\n",
          "Usage: java -jar spillway.jar <command> [options]",
          "",
          "  inspect <snapshot>          Print sizes by operator, state and key group, their skew,",
          "                              and each state's largest keys",
          "      --json                  Print JSON, with every key group",
          "      --top=<number>          List so many keys and key groups (default 5, at most"
              + " 1000)",
          "      --show-keys             Print the bytes of keys beside their hashes",
          "  verify <snapshot>           Read every file, and check its checksums or its length",
          "  export <snapshot> <target>  Write a canonical savepoint, which hashmap and RocksDB",
          "                              restore, to a new or empty directory",
          "",
          "A snapshot is the directory of a checkpoint or savepoint, or its _metadata file. It is",
          "never changed. FLINK_HOME must name a Flink at least as new as the one that wrote it,"
              + " whose",
          "file system plugins and settings are used. Scratch files go to java.io.tmpdir.",
          "",
          "Exit codes: 0 done; 1 the snapshot is damaged or unreadable; 2 wrong arguments or",
          "FLINK_HOME; 3 any other failure.");

  private static final String TOP = "--top=";
  private static final int MAX_TOP = 1000;

  final Command command;

  /** The snapshot, and for an export the target. */
  final List<String> paths = new ArrayList<>();

  boolean json;
  boolean showsKeys;
  int top = 5;

  Request(List<String> arguments) throws Failure {
    if (arguments.isEmpty()) {
      throw misuse("A command is missing");
    }
    command =
        Stream.of(Command.values())
            .filter(each -> each.toString().equals(arguments.get(0)))
            .findAny()
            .orElseThrow(() -> misuse("There is no command '" + arguments.get(0) + "'"));
    for (String argument : arguments.subList(1, arguments.size())) {
      if (argument.startsWith("-")) {
        takeOption(argument);
      } else if (!argument.isBlank()) {
        paths.add(argument);
      }
    }
    if (command == Command.EXPORT && paths.size() != 2) {
      throw misuse("export takes two paths, the snapshot and the target");
    } else if (command != Command.EXPORT && paths.size() != 1) {
      throw misuse(command + " takes one path, the snapshot");
    }
  }

  static boolean asksForHelp(List<String> arguments) {
    return arguments.contains("--help") || arguments.contains("-h");
  }

  private void takeOption(String option) throws Failure {
    boolean inspects = command == Command.INSPECT;
    if (inspects && option.equals("--json")) {
      json = true;
    } else if (inspects && option.equals("--show-keys")) {
      showsKeys = true;
    } else if (inspects && option.startsWith(TOP)) {
      String number = option.substring(TOP.length());
      top = number.matches("[0-9]{1,9}") ? Integer.parseInt(number) : 0;
      if (top < 1 || top > MAX_TOP) {
        throw misuse("--top takes a number from 1 to " + MAX_TOP + ", not '" + number + "'");
      }
    } else {
      throw misuse(command + " has no option '" + option + "'");
    }
  }

  private static Failure misuse(String problem) {
    return new Failure(Failure.MISUSED, problem + ". See --help.");
  }

  enum Command {
    INSPECT,
    VERIFY,
    EXPORT;

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }
}
