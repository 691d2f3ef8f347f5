package io.spillway.benchmark.checkpoints;

import static java.util.Objects.requireNonNull;

import io.spillway.jobs.harness.Arguments;
import io.spillway.jobs.harness.Backend;
import io.spillway.jobs.harness.Gauges;
import io.spillway.size.Sizes;
import io.spillway.tool.Tool;
import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.checkpoint.Checkpoints;
import org.apache.flink.runtime.checkpoint.CompletedCheckpointStats;
import org.apache.flink.runtime.state.IncrementalKeyedStateHandle;
import org.slf4j.LoggerFactory;

/** One measurement of one backend, in a JVM of its own. It prints its figures. */
public final class Experiment {
  private static final List<String> OPTIONS =
      List.of(
          "kind",
          "backend",
          "workload",
          "keys",
          "subtasks",
          "managed-mb",
          "checkpoints",
          "seconds",
          "directory");
  private static final int MANAGED_MEGABYTES = 1536;
  private static final long INTERVAL_MILLIS = 10_000;
  private static final long SAMPLE_MILLIS = 100;
  private static final int SAMPLES_PER_WINDOW = 10;

  private final Arguments arguments;
  private final Backend backend;
  private final Workload workload;
  private final int keys;
  private final Path directory;

  /** Names the checkpoint that the throughput experiment leaves for the restore experiment. */
  private final Path lastCheckpoint;

  private Experiment(Arguments arguments) {
    this.arguments = arguments;
    backend = Backend.named(arguments.text("backend").orElseThrow());
    workload = Workload.named(arguments.text("workload").orElse("counters"));
    keys = arguments.positive("keys").orElseThrow();
    directory = Path.of(arguments.text("directory").orElseThrow());
    lastCheckpoint = directory.resolve(backend + ".checkpoint");
  }

  /** Ends the JVM, since a cluster would take long to dispose of this much state. */
  public static void main(String[] args) {
    int status = 1;
    try {
      new Experiment(new Arguments(OPTIONS, args)).run();
      status = 0;
    } catch (Exception e) {
      LoggerFactory.getLogger(Experiment.class).error("The experiment failed.", e);
    } finally {
      Runtime.getRuntime().halt(status);
    }
  }

  private void run() throws Exception {
    String kind = arguments.text("kind").orElseThrow();
    boolean takesOver = kind.startsWith("from-");
    Optional<String> restored =
        kind.startsWith("restore") || takesOver
            ? Optional.of(Files.readString(takesOver ? directory.resolve(kind) : lastCheckpoint))
            : Optional.empty();
    if (kind.equals("restore-remote")) {
      ObjectStore.switchOn();
    }
    DrivenJob job =
        new DrivenJob(
            backend,
            workload,
            keys,
            arguments.positive("subtasks").orElse(1),
            arguments.positive("managed-mb").orElse(MANAGED_MEGABYTES),
            directory,
            restored,
            arguments.flinkSettings());
    if (takesOver) {
      takeOver(job, kind, restored.orElseThrow());
      return;
    } else if (kind.equals("restore")) {
      restore(job);
      return;
    } else if (restored.isPresent()) {
      print("%s", StorageExperiment.restore(job, keys));
      return;
    } else if (kind.equals("fill")) {
      print("%s", StorageExperiment.fill(job, keys, lastCheckpoint));
      return;
    } else if (kind.equals("rate")) {
      print(
          "%s",
          StorageExperiment.rate(job, keys, 1000L * arguments.positive("seconds").orElseThrow()));
      return;
    }
    job.runTo(keys);
    if (kind.equals("upload")) {
      upload(job);
    } else if (kind.equals("source")) {
      leaveSnapshots(job);
    } else if (kind.equals("barrier")) {
      barrier(job);
    } else {
      throughput(job);
    }
  }

  /** Changes a hundredth of the entries between checkpoints. */
  private void upload(DrivenJob job) throws Exception {
    double fullBytes = job.checkpoint().getStateSize();
    DoubleSummaryStatistics uploads = new DoubleSummaryStatistics();
    double largest = 1;
    long mostFiles = 0;
    for (int round = 1; round <= arguments.positive("checkpoints").orElseThrow(); round++) {
      job.runTo(keys + round * workload.stepsPerPercent(keys));
      CompletedCheckpointStats checkpoint = job.checkpoint();
      uploads.accept(checkpoint.getCheckpointedSize() / fullBytes);
      largest = Math.max(largest, checkpoint.getStateSize() / fullBytes);
      mostFiles = Math.max(mostFiles, dataFiles(checkpoint));
    }
    print(
        "full %.1f MB; over %d checkpoints the mean upload is %.2f%% of that and the largest"
            + " %.1f%%, the largest checkpoint %.2fx, the most files %d",
        fullBytes / 1e6,
        uploads.getCount(),
        100 * uploads.getAverage(),
        100 * uploads.getMax(),
        largest,
        mostFiles);
  }

  /**
   * Takes steps as many as 30% of the keys between checkpoints, which changes a quarter of them.
   */
  private void barrier(DrivenJob job) throws Exception {
    List<Long> millis = new ArrayList<>();
    for (int round = 0; round <= arguments.positive("checkpoints").orElseThrow(); round++) {
      job.runTo(keys + round * 30L * workload.stepsPerPercent(keys));
      millis.add(synchronousMillis(job.checkpoint()));
    }
    print("synchronous phases of %s ms", millis);
  }

  /** Runs with checkpoints between two runs without, each half as long. */
  private void throughput(DrivenJob job) throws Exception {
    long phaseMillis = 1000L * arguments.positive("seconds").orElseThrow();
    List<Long> millis = new ArrayList<>(List.of(synchronousMillis(job.checkpoint())));
    Driver.allow(Long.MAX_VALUE);
    job.rateOver(phaseMillis / 4);
    double before = job.rateOver(phaseMillis / 2);
    job.checkpoint();
    long startNanos = System.nanoTime();
    long startSteps = job.progress();
    CompletedCheckpointStats last;
    long uploadedBytes = 0;
    long lastMillis = 0;
    do {
      Thread.sleep(Math.max(0, Math.min(INTERVAL_MILLIS, phaseMillis) - lastMillis));
      last = job.checkpoint();
      lastMillis = last.getEndToEndDuration();
      uploadedBytes += last.getCheckpointedSize();
      millis.add(synchronousMillis(last));
    } while (secondsSince(startNanos) * 1000 < phaseMillis - INTERVAL_MILLIS / 2);
    double with = (job.progress() - startSteps) / secondsSince(startNanos);
    double without = (before + job.rateOver(phaseMillis / 2)) / 2;
    Files.writeString(lastCheckpoint, requireNonNull(last.getExternalPath()));
    print(
        "%,.0f steps/s with checkpoints and %,.0f without: %.2fx; synchronous phases of %s ms; %.0f"
            + " MB a checkpoint; the last has %.0f MB in %d files",
        with,
        without,
        with / without,
        millis,
        uploadedBytes / 1e6 / (millis.size() - 1),
        last.getStateSize() / 1e6,
        dataFiles(last));
  }

  /** The steady rate is that of the run's last third. A second must reach 90% of it. */
  private void restore(DrivenJob job) throws Exception {
    Driver.allow(Long.MAX_VALUE);
    double firstSeconds = job.secondsToFirstStep();
    List<double[]> samples = new ArrayList<>();
    while (secondsSince(job.startNanos)
        < firstSeconds + arguments.positive("seconds").orElseThrow()) {
      samples.add(new double[] {secondsSince(job.startNanos), job.progress()});
      Thread.sleep(SAMPLE_MILLIS);
    }
    double steady = rate(samples.get(samples.size() * 2 / 3), samples.get(samples.size() - 1));
    int start = 0;
    while (start + SAMPLES_PER_WINDOW + 1 < samples.size()
        && rate(samples.get(start), samples.get(start + SAMPLES_PER_WINDOW)) < 0.9 * steady) {
      start++;
    }
    print(
        "first step after %.1f s, and 90%% of %,.0f steps/s after %.1f s",
        firstSeconds, steady, samples.get(start)[0]);
  }

  /** Changes a tenth of the entries, so that the checkpoint has some that are out of date. */
  private void leaveSnapshots(DrivenJob job) throws Exception {
    job.checkpoint();
    job.runTo(keys + 10 * workload.stepsPerPercent(keys));
    CompletedCheckpointStats checkpoint = job.checkpoint();
    Files.writeString(
        directory.resolve("from-checkpoint"), requireNonNull(checkpoint.getExternalPath()));
    long startNanos = System.nanoTime();
    Files.writeString(directory.resolve("from-savepoint"), job.canonicalSavepoint(directory));
    print(
        "a checkpoint of %.0f MB; a canonical savepoint took %.1f s",
        checkpoint.getStateSize() / 1e6, secondsSince(startNanos));
  }

  /**
   * From a checkpoint, it also sets the tool's forecast beside the gauges after a tenth of the
   * keys.
   */
  private void takeOver(DrivenJob job, String kind, String snapshot) throws Exception {
    Driver.allow(keys / 10);
    print("%s, first step after %.1f s", kind.replace("-", " the "), job.secondsToFirstStep());
    if (kind.equals("from-checkpoint")) {
      while (job.progress() < keys / 10) {
        Thread.sleep(SAMPLE_MILLIS);
      }
      Thread.sleep(INTERVAL_MILLIS / 10);
      print(
          "gauges of heap %s, budget %s, managed memory %s, disk %s",
          Stream.of("heapBytes", "heapBudgetBytes", "managedMemoryBytes", "fileBytes")
              .map(gauge -> Sizes.format(Gauges.total(gauge)))
              .toArray());
      String heap = (Runtime.getRuntime().maxMemory() >> 20) + "m";
      String managed = arguments.text("managed-mb").orElseThrow() + "m";
      List<String> inspect =
          List.of("inspect", snapshot, "--top=1", "--heap", heap, "--managed", managed);
      if (Tool.run(inspect, new Configuration(), System.out, System.err) != 0) {
        throw new IOException("The checkpoint could not be inspected");
      }
    }
  }

  private static double rate(double[] from, double[] to) {
    return (to[1] - from[1]) / (to[0] - from[0]);
  }

  private static double secondsSince(long nanos) {
    return (System.nanoTime() - nanos) / 1e9;
  }

  static long synchronousMillis(CompletedCheckpointStats checkpoint) {
    return checkpoint.getAllTaskStateStats().stream()
        .mapToLong(task -> task.getSummaryStats().getSyncCheckpointDurationStats().getMaximum())
        .max()
        .orElseThrow();
  }

  /**
   * The shared files that the checkpoint's metadata lists, or one for each subtask that shares
   * none.
   */
  private static long dataFiles(CompletedCheckpointStats checkpoint) throws IOException {
    String path = requireNonNull(checkpoint.getExternalPath());
    try (DataInputStream in =
        new DataInputStream(
            new BufferedInputStream(
                Files.newInputStream(Path.of(URI.create(path)).resolve("_metadata"))))) {
      return Checkpoints.loadCheckpointMetadata(in, Experiment.class.getClassLoader(), path)
          .getOperatorStates()
          .stream()
          .flatMap(operator -> operator.getStates().stream())
          .flatMap(subtask -> subtask.getManagedKeyedState().stream())
          .mapToLong(
              handle ->
                  handle instanceof IncrementalKeyedStateHandle
                      ? ((IncrementalKeyedStateHandle) handle).getSharedStateHandles().size()
                      : 1)
          .sum();
    }
  }

  @SuppressWarnings("AnnotateFormatMethod") // The annotation is not on the class path.
  private void print(String format, Object... figures) {
    System.out.println("  " + backend + ": " + String.format(Locale.ROOT, format, figures));
  }
}
