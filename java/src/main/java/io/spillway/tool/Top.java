package io.spillway.tool;

import com.google.gson.GsonBuilder;
import java.io.Console;
import java.io.PrintStream;
import java.time.LocalTime;
import java.time.ZoneId;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.flink.annotation.Internal;

/** Shows the state of a cluster's running jobs. It needs none of Flink's classes. */
@Internal
public final class Top {
  private static final long REFRESH_MS = 2000;

  /** A JobManager collects metrics only after it has been asked, and at most every 10 s. */
  private static final long COLLECTION_MS = 1000;

  private static final int COLLECTION_ATTEMPTS = 13;
  private static final String CLEAR_SCREEN = "\033[H\033[2J";

  private final Request request;
  private final RestApi api;
  private final PrintStream out;

  private Top(Request request, PrintStream out) throws Failure {
    this.request = request;
    this.api = new RestApi(request.paths.get(0));
    this.out = out;
  }

  /** Returns the exit code. {@link Launcher} calls this. */
  public static int run(List<String> arguments, PrintStream out, PrintStream err)
      throws InterruptedException, ReflectiveOperationException {
    try {
      Request request = new Request(arguments);
      Top top = new Top(request, out);
      if (request.json || request.once || !isOnTerminal()) {
        top.printOnce();
      } else {
        top.printUntilStopped();
      }
      return 0;
    } catch (Failure e) {
      err.println(e.getMessage());
      return e.exitCode;
    }
  }

  /** From Java 22 on there may be a console without a terminal. */
  @SuppressWarnings("SystemConsoleNull")
  private static boolean isOnTerminal() throws ReflectiveOperationException {
    Console console = System.console();
    return console != null
        && (Runtime.version().feature() < 22
            || (boolean) Console.class.getMethod("isTerminal").invoke(console));
  }

  private void printOnce() throws Failure, InterruptedException {
    // The first answer is from when somebody last asked, which may be days ago.
    List<RunningJob> jobs = RunningJob.read(api, request.job);
    int attempt = 0;
    do {
      Thread.sleep(COLLECTION_MS);
      jobs = RunningJob.read(api, request.job);
    } while (++attempt < COLLECTION_ATTEMPTS
        && jobs.stream().anyMatch(job -> job.operators.isEmpty()));
    if (jobs.stream().allMatch(job -> job.operators.isEmpty())) {
      throw new Failure(
          Failure.UNABLE,
          jobs.stream().map(RunningJob::whyEmpty).collect(Collectors.joining("\n")));
    }
    out.print(
        request.json
            ? new GsonBuilder()
                    .disableHtmlEscaping()
                    .setPrettyPrinting()
                    .create()
                    .toJson(Map.of("jobs", jobs))
                + "\n"
            : TopTable.of(jobs));
  }

  /** Once the cluster has answered, it outlasts restarts of the job and of the JobManager. */
  private void printUntilStopped() throws Failure, InterruptedException {
    String screen = TopTable.of(RunningJob.read(api, request.job));
    while (!out.checkError()) {
      LocalTime now = LocalTime.now(ZoneId.systemDefault()).truncatedTo(ChronoUnit.SECONDS);
      out.print(CLEAR_SCREEN + api.url + " at " + now + ". Ctrl-C ends.\n\n" + screen);
      Thread.sleep(REFRESH_MS);
      try {
        screen = TopTable.of(RunningJob.read(api, request.job));
      } catch (Failure e) {
        screen = e.getMessage() + "\n";
      }
    }
  }
}
