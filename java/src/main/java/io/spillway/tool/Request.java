package io.spillway.tool;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A command line. It is read before Flink's classes can be, so it must not use them. */
final class Request {
  static final String HELP =
      String.join(
          "\n",
          "Usage: java -jar spillway.jar <command> [options]",
          "",
          "  top <REST URL>              Show the running jobs' state, its time and what to change",
          "      --job <id or name>      Only this job",
          "      --once                  Print once, as it does when it is not on a terminal",
          "      --json                  Print JSON, once",
          "  inspect <snapshot>          Print sizes by operator, state and key group, their skew,",
          "                              and each state's largest keys",
          "      --json                  Print JSON, with every key group",
          "      --top <number>          List so many keys and key groups (default 5, at most"
              + " 1000)",
          "      --show-keys             Print keys beside their hashes",
          "      --memory <size>         Forecast what the state would take on Spillway, on",
          "                              TaskManagers of this process size, such as 4g",
          "      --heap <size>           Their heap, if it is not what Flink derives from that",
          "      --managed <size>        The same for their managed memory",
          "      --slots <number>        Their slots (default: Flink's setting)",
          "  verify <snapshot>           Read every file, and say how far each could be checked",
          "  export <snapshot> <target>  Write a canonical savepoint, which hashmap and RocksDB",
          "                              restore, to a new or empty directory",
          "  --job-jar <file>            With a snapshot: a jar with classes of the job's state",
          "  --version                   Print Spillway's version",
          "",
          "A snapshot is a checkpoint or savepoint of Spillway, hashmap, RocksDB or ForSt: its",
          "directory, its _metadata file, or a job's directory for the newest checkpoint in it.",
          "It is never changed. FLINK_HOME must name a Flink at least as new as the one that wrote",
          "it, whose file system plugins and settings are used. Scratch files go to"
              + " java.io.tmpdir.",
          "",
          "Exit codes: 0 done; 1 the snapshot is damaged or unreadable; 2 wrong arguments or",
          "FLINK_HOME; 3 any other failure.");

  private static final Set<String> WITH_VALUE =
      Set.of("--top", "--memory", "--heap", "--managed", "--slots", "--job-jar", "--job");
  private static final int MAX_COUNT = 1000;

  final Command command;

  /** The URL or the snapshot, and for an export the target. */
  final List<String> paths = new ArrayList<>();

  boolean json;
  boolean once;
  @Nullable String job;
  boolean showsKeys;
  int top = 5;
  final List<String> jobJars = new ArrayList<>();

  /** The TaskManagers' sizes as they were given, and their slots or zero. */
  @Nullable String memory;

  @Nullable String heap;
  @Nullable String managed;
  int slots;

  Request(List<String> arguments) throws Failure {
    if (arguments.isEmpty()) {
      throw misuse("A command is missing");
    }
    command =
        Stream.of(Command.values())
            .filter(each -> each.toString().equals(arguments.get(0)))
            .findAny()
            .orElseThrow(() -> misuse("There is no command '" + arguments.get(0) + "'"));
    for (Iterator<String> rest = arguments.listIterator(1); rest.hasNext(); ) {
      String argument = rest.next();
      String[] parts = argument.split("=", 2);
      String option = WITH_VALUE.contains(parts[0]) ? parts[0] : argument;
      if (argument.startsWith("-") && !command.options.contains(option)) {
        throw misuse(command + " has no option '" + option + "'");
      } else if (WITH_VALUE.contains(parts[0])) {
        if (parts.length == 1 && !rest.hasNext()) {
          throw misuse(argument + " needs a value");
        }
        takeValue(parts[0], parts.length == 2 ? parts[1] : rest.next());
      } else if (argument.startsWith("-")) {
        takeFlag(argument);
      } else if (!argument.isBlank()) {
        paths.add(argument);
      }
    }
    if (command == Command.EXPORT && paths.size() != 2) {
      throw misuse("export takes two paths, the snapshot and the target");
    } else if (command == Command.TOP && paths.size() != 1) {
      throw misuse("top takes one URL, that of Flink's web interface");
    } else if (command != Command.EXPORT && paths.size() != 1) {
      throw misuse(command + " takes one path, the snapshot");
    } else if (wantsForecast() && memory == null && (heap == null || managed == null)) {
      throw misuse("A forecast needs --memory, or both --heap and --managed");
    }
  }

  static boolean asksForHelp(List<String> arguments) {
    return arguments.contains("--help") || arguments.contains("-h");
  }

  boolean wantsForecast() {
    return memory != null || heap != null || managed != null || slots > 0;
  }

  private void takeFlag(String flag) {
    once |= flag.equals("--once");
    json |= flag.equals("--json");
    showsKeys |= flag.equals("--show-keys");
  }

  private void takeValue(String option, String value) throws Failure {
    if (option.equals("--job-jar")) {
      jobJars.add(value);
    } else if (option.equals("--job")) {
      job = value;
    } else if (option.equals("--top")) {
      top = count(option, value);
    } else if (option.equals("--slots")) {
      slots = count(option, value);
    } else if (!value.matches("(?i)[0-9]{1,6} ?[kmgt]b?|0")) {
      throw misuse(option + " takes a size such as 4g or 1728m, not '" + value + "'");
    } else if (option.equals("--memory")) {
      memory = value;
    } else if (option.equals("--heap")) {
      heap = value;
    } else {
      managed = value;
    }
  }

  private static int count(String option, String value) throws Failure {
    int count = value.matches("[0-9]{1,9}") ? Integer.parseInt(value) : 0;
    if (count < 1 || count > MAX_COUNT) {
      throw misuse(option + " takes a number from 1 to " + MAX_COUNT + ", not '" + value + "'");
    }
    return count;
  }

  private static Failure misuse(String problem) {
    return new Failure(Failure.MISUSED, problem + ". See --help.");
  }

  enum Command {
    TOP("--job", "--once", "--json"),
    INSPECT(
        "--json",
        "--top",
        "--show-keys",
        "--memory",
        "--heap",
        "--managed",
        "--slots",
        "--job-jar"),
    VERIFY("--job-jar"),
    EXPORT("--job-jar");

    @SuppressWarnings("ImmutableEnumChecker")
    final Set<String> options;

    Command(String... options) {
      this.options = Set.of(options);
    }

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }
}
