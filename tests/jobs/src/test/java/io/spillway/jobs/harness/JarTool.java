package io.spillway.jobs.harness;

import java.nio.file.Path;
import java.util.stream.Stream;

/** Runs {@code java -jar} on the built jar, with a small heap and none of the jobs' classes. */
public final class JarTool {
  public static final int HEAP_MEGABYTES = 32;

  private JarTool() {}

  /** Runs it on the real distribution. */
  public static Fork run(Object... arguments) throws Exception {
    return runOn(Fork.property("flink.home"), arguments);
  }

  /** A null {@code flinkHome} leaves the variable unset. */
  public static Fork runOn(String flinkHome, Object... arguments) throws Exception {
    return runWith(HEAP_MEGABYTES, flinkHome, arguments);
  }

  public static Fork runWith(int heapMegabytes, String flinkHome, Object... arguments)
      throws Exception {
    ProcessBuilder process =
        new ProcessBuilder(
            Path.of(System.getProperty("java.home"), "bin", "java").toString(),
            "-Xmx" + heapMegabytes + "m",
            "-jar",
            Fork.property("spillway.jar"));
    Stream.of(arguments).map(Object::toString).forEach(process.command()::add);
    process.environment().keySet().removeIf(name -> name.startsWith("FLINK_"));
    if (flinkHome != null) {
      process.environment().put("FLINK_HOME", flinkHome);
    }
    return Fork.run(process);
  }
}
