package io.spillway.jobs.harness;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.configuration.GlobalConfiguration;

/** A private copy of a Flink distribution, whose cluster listens on loopback only. */
public final class FlinkDistribution implements AutoCloseable {
  /** A JVM flag that saves much CPU time in a process that is short-lived or mostly idle. */
  public static final String QUICK_START = "-XX:TieredStopAtLevel=1";

  private static final String LOOPBACK = "127.0.0.1";

  public final Path home;
  public final Path temporaryFiles;

  /** The configuration as shipped, with private ports and directories. Edit before starting. */
  public final Map<String, String> settings = new TreeMap<>();

  private final Path pids;

  /** The newest first. Unlike a bare id, a handle cannot come to mean another process. */
  private final List<ProcessHandle> daemons = new CopyOnWriteArrayList<>();

  private final Thread onShutdown = new Thread(this::stopDaemons);

  public FlinkDistribution(Path directory) throws IOException {
    Path original = Path.of(Fork.property("flink.home"));
    home = directory.resolve("flink");
    try (Stream<Path> files = Files.walk(original)) {
      for (Path file : files.collect(Collectors.toList())) {
        Files.copy(
            file, home.resolve(original.relativize(file)), StandardCopyOption.COPY_ATTRIBUTES);
      }
    }
    Files.createDirectory(home.resolve("log"));
    temporaryFiles = Files.createDirectory(directory.resolve("tmp"));
    pids = Files.createDirectory(directory.resolve("pids"));

    settings.putAll(GlobalConfiguration.loadConfiguration(home.resolve("conf").toString()).toMap());
    settings.put("env.pid.dir", pids.toString());
    settings.put("io.tmp.dirs", temporaryFiles.toString());
    settings.put("web.tmpdir", temporaryFiles.toString());
    for (String key :
        List.of(
            "jobmanager.bind-host",
            "jobmanager.rpc.address",
            "taskmanager.bind-host",
            "taskmanager.host",
            "rest.address",
            "rest.bind-address")) {
      settings.put(key, LOOPBACK);
    }
    try (ServerSocket rpc = new ServerSocket(0, 1, InetAddress.getByName(LOOPBACK));
        ServerSocket rest = new ServerSocket(0, 1, InetAddress.getByName(LOOPBACK))) {
      settings.put("jobmanager.rpc.port", Integer.toString(rpc.getLocalPort()));
      settings.put("rest.port", Integer.toString(rest.getLocalPort()));
    }
    Runtime.getRuntime().addShutdownHook(onShutdown);
  }

  /** Puts the jar that a system property names into {@code lib}. */
  public void install(String jarProperty) throws IOException {
    Path jar = Path.of(Fork.property(jarProperty));
    Files.copy(jar, home.resolve("lib").resolve(jar.getFileName()));
  }

  public void startCluster() throws Exception {
    startJobManager();
    startTaskManager("", Map.of());
  }

  public void startJobManager() throws Exception {
    List<String> lines = new ArrayList<>();
    settings.forEach((key, value) -> lines.add(key + ": " + value));
    Files.write(home.resolve("conf/config.yaml"), lines);
    start("jobmanager.sh", "standalonesession", QUICK_START, Map.of());
  }

  /** Returns once the process exists, which is before it has joined the cluster. */
  public Daemon startTaskManager(String jvmFlags, Map<String, String> ownSettings)
      throws Exception {
    return start("taskmanager.sh", "taskexecutor", jvmFlags, ownSettings);
  }

  public Fork run(String script, String... args) throws Exception {
    return run(script, "-Xmx256m " + QUICK_START, List.of(args));
  }

  private Daemon start(String script, String kind, String jvmFlags, Map<String, String> ownSettings)
      throws Exception {
    List<String> args = new ArrayList<>(List.of("start"));
    ownSettings.forEach((key, value) -> args.addAll(List.of("-D", key + "=" + value)));
    run(script, jvmFlags, args).assertSuccess();

    // The scripts append each id to a file, and number the logs by its line.
    String[] ids = contents(pids, ".*-" + kind + "\\.pid").split("\n");
    int number = ids.length - 1;
    ProcessHandle process = ProcessHandle.of(Long.parseLong(ids[number])).orElseThrow();
    daemons.add(0, process);
    return new Daemon(process, ".*-" + kind + "-" + number + "-.*\\.(log|out)");
  }

  private Fork run(String script, String jvmFlags, List<String> args) throws Exception {
    List<String> command = new ArrayList<>(args);
    command.add(0, home.resolve("bin").resolve(script).toString());
    ProcessBuilder process = new ProcessBuilder(command);
    // Variables that belong to another installation would lead the scripts there.
    process.environment().keySet().removeIf(name -> name.matches("(FLINK|HADOOP)_.*"));
    process.environment().put("JAVA_HOME", System.getProperty("java.home"));
    process.environment().put("JVM_ARGS", jvmFlags);
    return Fork.run(process);
  }

  public String taskManagerLog() throws IOException {
    return contents(home.resolve("log"), ".*-taskexecutor-.*\\.(log|out)");
  }

  private static String contents(Path directory, String namePattern) throws IOException {
    StringBuilder text = new StringBuilder();
    try (Stream<Path> files = Files.list(directory)) {
      for (Path file : files.collect(Collectors.toList())) {
        if (file.getFileName().toString().matches(namePattern)) {
          text.append(Files.readString(file));
        }
      }
    }
    return text.toString();
  }

  private void stopDaemons() {
    daemons.forEach(Command::stop);
  }

  @Override
  public void close() throws IOException {
    stopDaemons();
    Runtime.getRuntime().removeShutdownHook(onShutdown);
    System.out.println(taskManagerLog());
  }

  /** A process that this distribution's scripts have started. */
  public final class Daemon {
    public final ProcessHandle process;
    private final String logPattern;

    private Daemon(ProcessHandle process, String logPattern) {
      this.process = process;
      this.logPattern = logPattern;
    }

    public String log() throws IOException {
      return contents(home.resolve("log"), logPattern);
    }
  }
}
