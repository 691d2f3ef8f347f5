package io.spillway.tool;

import io.spillway.format.FormatException;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.List;
import org.apache.flink.annotation.Internal;

/** Runs one command on a snapshot. Nothing in this package needs the job's classes or Rust. */
@Internal
public final class Tool {
  private Tool() {}

  /** Runs a command with the file systems of a Flink distribution. {@link Launcher} calls this. */
  public static int runIn(Path flinkHome, List<String> arguments) throws IOException {
    FileSystems.initialize(flinkHome);
    return run(arguments, System.out, System.err);
  }

  /** Returns the exit code. Results go to {@code out}, and progress and errors to {@code err}. */
  public static int run(List<String> arguments, PrintStream out, PrintStream err) {
    try {
      execute(new Request(arguments), out, err);
      return 0;
    } catch (Failure e) {
      err.println(e.getMessage());
      return e.exitCode;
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

  private static void execute(Request request, PrintStream out, PrintStream err)
      throws IOException {
    Snapshot snapshot = Snapshot.load(request.paths.get(0));
    Progress progress = new Progress(snapshot.storedBytes(), err, System::nanoTime);
    if (request.command == Request.Command.INSPECT) {
      List<OperatorSizes> sizes = OperatorSizes.measure(snapshot, request, progress);
      out.print(
          request.json
              ? JsonReport.of(snapshot, sizes)
              : TextReport.of(snapshot, sizes, request.top));
    } else if (request.command == Request.Command.VERIFY) {
      out.println(new Verifier(progress, err).verify(snapshot));
    } else {
      out.println(Exporter.export(snapshot, request.paths.get(1), progress));
    }
  }
}
