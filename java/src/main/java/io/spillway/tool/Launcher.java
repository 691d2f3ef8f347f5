package io.spillway.tool;

import java.io.IOException;
import java.io.PrintStream;
import java.net.URI;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.annotation.Internal;

/**
 * The jar's main class. It starts without Flink on the class path, and runs {@link Tool} in a class
 * loader that has the jars of {@code FLINK_HOME}. {@link Top} needs no Flink.
 */
@Internal
public final class Launcher {
  private Launcher() {}

  public static void main(String[] args) {
    int exitCode;
    try {
      exitCode = launch(List.of(args));
    } catch (Failure e) {
      System.err.println(e.getMessage());
      exitCode = e.exitCode;
    } catch (IOException | ReflectiveOperationException | RuntimeException | LinkageError e) {
      System.err.println(
          "The command failed for the reason below. FLINK_HOME needs Flink 1.20 or later, and"
              + " valid settings.");
      e.printStackTrace(System.err);
      exitCode = Failure.UNABLE;
    }
    // File systems may have left threads behind.
    System.exit(exitCode);
  }

  private static int launch(List<String> arguments)
      throws IOException, ReflectiveOperationException {
    if (Request.asksForHelp(arguments)) {
      System.out.println(Request.HELP);
      return 0;
    } else if (arguments.contains("--version")) {
      System.out.println("Spillway " + Launcher.class.getPackage().getImplementationVersion());
      return 0;
    }
    // A mistake here is reported even without Flink.
    if (new Request(arguments).command == Request.Command.TOP) {
      return (int)
          loaderOfTop()
              .loadClass(Launcher.class.getPackageName() + ".Top")
              .getMethod("run", List.class, PrintStream.class, PrintStream.class)
              .invoke(null, arguments, System.out, System.err);
    }
    Path home = Path.of(Objects.requireNonNullElse(System.getenv("FLINK_HOME"), ""));
    ClassLoader loader = loaderOf(home);
    Thread.currentThread().setContextClassLoader(loader);
    return (int)
        loader
            .loadClass(Launcher.class.getPackageName() + ".Tool")
            .getMethod("runIn", Path.class, List.class)
            .invoke(null, home, arguments);
  }

  /** The jar has Gson in a directory, where it cannot clash with a job's own. */
  private static ClassLoader loaderOfTop() throws IOException {
    URL jar = Launcher.class.getProtectionDomain().getCodeSource().getLocation();
    URL libraries = URI.create("jar:" + jar + "!/META-INF/top/").toURL();
    return new URLClassLoader(new URL[] {jar, libraries}, ClassLoader.getPlatformClassLoader());
  }

  /** This jar comes first, since {@code lib} may have another version of it. */
  private static ClassLoader loaderOf(Path home) throws IOException {
    if (home.toString().isEmpty()) {
      throw withoutFlink("FLINK_HOME is not set");
    }
    Path lib = home.resolve("lib");
    List<URL> jars = new ArrayList<>();
    jars.add(Launcher.class.getProtectionDomain().getCodeSource().getLocation());
    if (Files.isDirectory(lib)) {
      try (Stream<Path> files = Files.walk(lib, FileVisitOption.FOLLOW_LINKS)) {
        for (Path file : files.sorted().collect(Collectors.toList())) {
          if (file.toString().endsWith(".jar")) {
            jars.add(file.toUri().toURL());
          }
        }
      }
    }
    ClassLoader loader =
        new URLClassLoader(jars.toArray(new URL[0]), ClassLoader.getPlatformClassLoader());
    if (loader.getResource("org/apache/flink/runtime/checkpoint/Checkpoints.class") == null) {
      throw withoutFlink("There is no Flink in " + lib);
    }
    return loader;
  }

  private static Failure withoutFlink(String problem) {
    return new Failure(
        Failure.MISUSED,
        problem + ". Set FLINK_HOME to a Flink distribution: the directory with bin and lib.");
  }
}
