package io.spillway.jobs.soak.cluster;

import io.spillway.jobs.harness.Await;
import io.spillway.jobs.harness.Command;
import io.spillway.jobs.harness.FlinkDistribution;
import io.spillway.jobs.harness.FlinkDistribution.Daemon;
import io.spillway.jobs.harness.Fork;
import io.spillway.jobs.harness.Sizes;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;
import org.apache.flink.runtime.rest.messages.EmptyMessageParameters;
import org.apache.flink.runtime.rest.messages.taskmanager.TaskManagersHeaders;
import org.apache.flink.util.ChildFirstClassLoader;

/** A TaskManager's process, seen from outside. */
final class TaskManager implements AutoCloseable {
  static final int SMALL_SLOT_MEGABYTES = 16;

  /**
   * The heap is resident from the start, so it neither leaves slack nor looks like growth. Soft
   * references go at once, since the JDK's caches would keep classes until memory is short.
   */
  private static final String JVM_FLAGS = "-XX:+AlwaysPreTouch -XX:SoftRefLRUPolicyMSPerMB=0";

  private final String id = UUID.randomUUID().toString();
  private final Session session;
  private final Daemon daemon;
  private final Path proc;

  /** Keeps its files in {@code work}. It may not have registered yet when this returns. */
  TaskManager(Session session, Path work, Map<String, String> settings) throws Exception {
    this(session, work, JVM_FLAGS, settings);
  }

  private TaskManager(Session session, Path work, String jvmFlags, Map<String, String> settings)
      throws Exception {
    this.session = session;
    Map<String, String> own = new HashMap<>(settings);
    own.put("taskmanager.resource-id", id);
    own.put("io.tmp.dirs", work.toString());
    daemon = session.flink.startTaskManager(jvmFlags, own);
    proc = Path.of("/proc", Long.toString(daemon.process.pid()));
  }

  /**
   * Two slots with little managed memory, and a heap of under 200 MB, unless {@code more} says
   * otherwise.
   */
  static TaskManager small(Session session, Path work, Map<String, String> more) throws Exception {
    Map<String, String> settings = new HashMap<>(more);
    settings.putIfAbsent("taskmanager.numberOfTaskSlots", "2");
    settings.putIfAbsent("taskmanager.memory.process.size", "832m");
    settings.putIfAbsent("taskmanager.memory.managed.size", 2 * SMALL_SLOT_MEGABYTES + "m");
    String flags = Sizes.FULL ? JVM_FLAGS : JVM_FLAGS + " " + FlinkDistribution.QUICK_START;
    return new TaskManager(session, work, flags, settings);
  }

  long anonymousBytes() throws IOException {
    for (String line : Files.readAllLines(proc.resolve("status"))) {
      if (line.startsWith("RssAnon:")) {
        return Long.parseLong(line.split("\\s+")[1]) << 10;
      }
    }
    throw new IOException("The TaskManager has ended: " + log());
  }

  /** Linux cuts the names to 15 letters. */
  List<String> threads() {
    List<String> names = new ArrayList<>();
    for (File thread : new File(proc.toFile(), "task").listFiles()) {
      try {
        names.add(Files.readString(thread.toPath().resolve("comm")).trim());
      } catch (IOException ended) {
        continue;
      }
    }
    return names;
  }

  long descriptors() {
    return new File(proc.toFile(), "fd").list().length;
  }

  List<String> mappings() throws IOException {
    return Files.readAllLines(proc.resolve("maps"));
  }

  /** The mapped files whose paths contain {@code text}, deleted ones too. */
  Set<Path> mappedFiles(String text) throws IOException {
    return mappings().stream()
        .filter(line -> line.contains(text))
        .map(line -> Path.of(line.substring(line.indexOf('/'))))
        .collect(Collectors.toSet());
  }

  Set<Path> spillFiles() throws IOException {
    return mappedFiles(".spill");
  }

  long classLoadersOfJobs() throws Exception {
    return liveObjects(ChildFirstClassLoader.class.getName());
  }

  /** Forces a full collection, and counts what is left of a class. */
  long liveObjects(String className) throws Exception {
    Path histogram = Files.createTempFile("histogram", ".txt");
    String jcmd = Path.of(System.getProperty("java.home"), "bin", "jcmd").toString();
    ProcessBuilder command =
        new ProcessBuilder(jcmd, "-J-Xmx32m", "" + daemon.process.pid(), "GC.class_histogram");
    Command.run(
        command.redirectErrorStream(true).redirectOutput(histogram.toFile()), Fork.PATIENCE);
    String output = Files.readString(histogram);
    Files.delete(histogram);

    Map<String, Long> counts = new HashMap<>();
    output
        .lines()
        .map(line -> line.trim().split(" +"))
        .filter(columns -> columns.length > 3 && columns[0].matches("\\d+:"))
        .forEach(columns -> counts.merge(columns[3], Long.parseLong(columns[1]), Long::sum));
    if (!counts.containsKey(String.class.getName())) {
      throw new IOException("jcmd gave no histogram: " + output);
    }
    return counts.getOrDefault(className, 0L);
  }

  String log() throws IOException {
    return daemon.log();
  }

  void awaitRegistration() throws Exception {
    Await.until("a TaskManager to register", this::isRegistered);
  }

  /** Sends SIGKILL, and waits until the JobManager has noticed. */
  void kill() throws Exception {
    daemon.process.destroyForcibly();
    Await.until("a TaskManager to go", () -> !daemon.process.isAlive() && !isRegistered());
  }

  @Override
  public void close() throws Exception {
    kill();
    System.out.println(log());
  }

  private boolean isRegistered() throws Exception {
    return session
        .ask(TaskManagersHeaders.getInstance(), EmptyMessageParameters.getInstance())
        .getTaskManagerInfos()
        .stream()
        .anyMatch(info -> info.getResourceId().toString().equals(id));
  }
}
