package io.spillway.jobs.wordcount;

import io.spillway.jobs.harness.Command;
import io.spillway.jobs.harness.Fork;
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
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.configuration.GlobalConfiguration;

/** A private copy of a Flink distribution, whose cluster listens on loopback only. */
final class FlinkDistribution implements AutoCloseable {
  private static final String LOOPBACK = "127.0.0.1";

  final Path home;
  final Path temporaryFiles;

  /** The configuration as shipped, with private ports and directories. Edit before starting. */
  final Map<String, String> settings = new TreeMap<>();

  private final Path pids;
  private final Thread onShutdown = new Thread(this::stopDaemons);

  FlinkDistribution(Path original, Path directory) throws IOException {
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

  void startCluster() throws Exception {
    List<String> lines = new ArrayList<>();
    settings.forEach((key, value) -> lines.add(key + ": " + value));
    Files.write(home.resolve("conf/config.yaml"), lines);
    run("start-cluster.sh").assertSuccess();
  }

  Fork run(String script, String... args) throws Exception {
    List<String> command = new ArrayList<>(List.of(args));
    command.add(0, home.resolve("bin").resolve(script).toString());
    ProcessBuilder process = new ProcessBuilder(command);
    // Variables that belong to another installation would lead the scripts there.
    process.environment().keySet().removeIf(name -> name.matches("(FLINK|HADOOP)_.*"));
    process.environment().put("JAVA_HOME", System.getProperty("java.home"));
    process.environment().put("JVM_ARGS", script.equals("flink") ? "-Xmx256m" : "");
    return Fork.run(process);
  }

  String taskManagerLog() throws IOException {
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

  /** Goes by the ids that this copy's scripts wrote down, and waits for each process to end. */
  private void stopDaemons() {
    try {
      for (String daemon : List.of("taskexecutor", "standalonesession")) {
        contents(pids, ".*-" + daemon + "\\.pid")
            .lines()
            .forEach(pid -> ProcessHandle.of(Long.parseLong(pid)).ifPresent(Command::stop));
      }
    } catch (IOException e) {
      throw new IllegalStateException("Could not stop the cluster in " + home, e);
    }
  }

  @Override
  public void close() throws IOException {
    stopDaemons();
    Runtime.getRuntime().removeShutdownHook(onShutdown);
    System.out.println(taskManagerLog());
  }
}
