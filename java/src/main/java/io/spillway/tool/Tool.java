package io.spillway.tool;

import io.spillway.foreign.Unsupported;
import io.spillway.format.FormatException;
import java.io.IOException;
import java.io.PrintStream;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.annotation.Internal;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.util.TemporaryClassLoaderContext;

/** Runs one command on a snapshot. Nothing in this package needs Rust. */
@Internal
public final class Tool {
  private Tool() {}

  /** Runs a command with the file systems of a Flink distribution. {@link Launcher} calls this. */
  public static int runIn(Path flinkHome, List<String> arguments) throws IOException {
    return run(arguments, FileSystems.initialize(flinkHome), System.out, System.err);
  }

  /** Returns the exit code. Results go to {@code out}, and progress and errors to {@code err}. */
  @SuppressWarnings("try") // The context only needs closing.
  public static int run(
      List<String> arguments, Configuration settings, PrintStream out, PrintStream err) {
    try {
      Request request = new Request(arguments);
      // Kryo and POJOs find the classes of subtypes through the thread.
      try (URLClassLoader classes = classesOf(request.jobJars);
          var ignored = TemporaryClassLoaderContext.of(classes)) {
        execute(request, Snapshot.load(request.paths.get(0), classes, err), settings, out, err);
      }
      return 0;
    } catch (Failure e) {
      err.println(e.getMessage());
      return e.exitCode;
    } catch (Unsupported e) {
      err.println(e.getMessage());
      return Failure.UNABLE;
    } catch (FormatException e) {
      err.println(e.getMessage());
      return Failure.DAMAGED;
    } catch (IOException e) {
      err.printf(
          "A file could not be written: %s. Check the space and the permissions there, and in"
              + " java.io.tmpdir (%s).%n",
          e, System.getProperty("java.io.tmpdir"));
      return Failure.UNABLE;
    } catch (OutOfMemoryError e) {
      err.println("The heap must hold the largest value several times. Raise it with java -Xmx.");
      return Failure.UNABLE;
    }
  }

  private static URLClassLoader classesOf(List<String> jars) throws IOException {
    List<URL> urls = new ArrayList<>();
    for (String jar : jars) {
      if (!Files.isRegularFile(Path.of(jar))) {
        throw new Failure(
            Failure.MISUSED, "There is no jar at " + jar + ". --job-jar takes a local file.");
      }
      urls.add(Path.of(jar).toUri().toURL());
    }
    return new URLClassLoader(urls.toArray(new URL[0]), Tool.class.getClassLoader());
  }

  private static void execute(
      Request request, Snapshot snapshot, Configuration settings, PrintStream out, PrintStream err)
      throws IOException {
    Progress progress = new Progress(snapshot.storedBytes(), err, System::nanoTime);
    if (request.command == Request.Command.INSPECT) {
      List<OperatorSizes> sizes = OperatorSizes.measure(snapshot, request, progress);
      Forecast forecast = request.wantsForecast() ? new Forecast(sizes, request, settings) : null;
      out.print(
          request.json
              ? JsonReport.of(snapshot, sizes, forecast)
              : TextReport.of(snapshot, sizes, forecast, request.top));
    } else if (request.command == Request.Command.VERIFY) {
      out.println(new Verifier(snapshot, progress, err).verify());
    } else {
      out.println(Exporter.export(snapshot, request.paths.get(1), progress));
    }
  }
}
