package io.spillway.benchmark.checkpoints;

import io.spillway.benchmark.runner.MemoryTaker;
import io.spillway.jobs.harness.Arguments;
import io.spillway.jobs.harness.Backend;
import io.spillway.jobs.harness.Command;
import io.spillway.jobs.harness.Scratch;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.util.FileUtils;

/**
 * Measures checkpoints, restores and rescales beside hashmap and RocksDB, each run in a fresh JVM.
 */
public final class CheckpointBenchmark {
  private static final List<String> OPTIONS =
      List.of(
          "parts",
          "contenders",
          "workloads",
          "keys",
          "seconds",
          "checkpoints",
          "free-mb",
          "jvm-flags");
  private static final List<String> PARTS =
      List.of("storage", "compression", "upload", "barrier", "throughput", "takeover");

  /** All of hashmap's checkpoints are full ones, so a few are enough. */
  private static final int HASHMAP_CHECKPOINTS = 10;

  private final Arguments arguments;
  private final List<Backend> contenders;
  private final int keys;
  private final Path directory;

  private CheckpointBenchmark(Arguments arguments, Path directory) {
    this.arguments = arguments;
    this.directory = directory;
    keys = arguments.positive("keys").orElse(20_000_000);
    contenders = list("contenders", Backend::named).orElse(List.of(Backend.values()));
  }

  /** Runs the parts that {@code --parts} names, or all. */
  public static void main(String[] args) throws Exception {
    Arguments arguments = new Arguments(OPTIONS, args);
    List<String> parts =
        arguments.text("parts").map(names -> List.of(names.split(","))).orElse(PARTS);
    if (!PARTS.containsAll(parts)) {
      throw new IllegalArgumentException("--parts takes some of " + PARTS + ", not " + parts);
    }
    for (String part : parts) {
      try (Scratch scratch = new Scratch()) {
        CheckpointBenchmark benchmark = new CheckpointBenchmark(arguments, scratch.root());
        if (part.equals("storage")) {
          benchmark.storage();
        } else if (part.equals("compression")) {
          benchmark.compression();
        } else if (part.equals("upload")) {
          benchmark.upload();
        } else if (part.equals("barrier")) {
          benchmark.barrier();
        } else if (part.equals("takeover")) {
          benchmark.takeover();
        } else {
          benchmark.throughputAndRestore();
        }
      }
    }
  }

  private void storage() throws Exception {
    for (Workload workload :
        list("workloads", Workload::named)
            .orElse(
                List.of(
                    Workload.EVENTS,
                    Workload.ORDERS,
                    Workload.COUNTERS,
                    Workload.MAPS,
                    Workload.TIMERS))) {
      int entries =
          (int)
              (keys
                  * (workload == Workload.COUNTERS
                      ? 0.5
                      : workload == Workload.EVENTS || workload == Workload.ORDERS ? 0.3 : 0.15));
      System.out.printf(Locale.ROOT, "Storage: %,d %s%n", entries, workload);
      List<String> options =
          List.of("--workload=" + workload, "--keys=" + entries, "--managed-mb=512");
      runOnDisk(options, "--kind=fill");
      System.out.println(" Restore from the local disk");
      runOnDisk(options, "--kind=restore-local");
      System.out.println(" Restore from the object store");
      runOnDisk(options, "--kind=restore-remote");
      System.out.println(" Rescale to two subtasks from the object store");
      runOnDisk(options, "--kind=restore-remote", "--subtasks=2");
      FileUtils.cleanDirectory(directory.toFile());
    }
  }

  /** Each JVM ends without a word, so its working files are deleted here. */
  private void runOnDisk(List<String> common, String... options) throws Exception {
    for (Backend backend : contenders) {
      if (backend != Backend.HASHMAP) {
        run(
            backend,
            512,
            Stream.concat(common.stream(), Stream.of(options)).toArray(String[]::new));
        deleteWorkingFiles();
      }
    }
  }

  private void deleteWorkingFiles() throws IOException {
    try (DirectoryStream<Path> jobs = Files.newDirectoryStream(directory, "job*")) {
      for (Path job : jobs) {
        FileUtils.deleteDirectory(job.toFile());
      }
    }
  }

  /** Runs with, without, without and with compression, so that a drift favours neither. */
  @SuppressWarnings("try")
  private void compression() throws Exception {
    OptionalInt freeMegabytes = arguments.positive("free-mb");
    try (MemoryTaker taker =
        freeMegabytes.isPresent() ? new MemoryTaker(freeMegabytes.getAsInt()) : null) {
      for (Workload workload :
          list("workloads", Workload::named)
              .orElse(List.of(Workload.EVENTS, Workload.ORDERS, Workload.NOISE))) {
        int entries = (int) (keys * 0.3);
        System.out.printf(
            Locale.ROOT, "Compression: %,d %s; on, off, off and on%n", entries, workload);
        for (boolean isOn : List.of(true, false, false, true)) {
          run(
              Backend.SPILLWAY,
              512,
              "--kind=rate",
              "--workload=" + workload,
              "--keys=" + entries,
              "--managed-mb=512",
              "--seconds=" + arguments.positive("seconds").orElse(10),
              "-Dstate.backend.spillable.compression=" + isOn);
          deleteWorkingFiles();
        }
      }
    }
  }

  private void upload() throws Exception {
    int checkpoints = arguments.positive("checkpoints").orElse(500);
    for (Workload workload :
        list("workloads", Workload::named)
            .orElse(List.of(Workload.COUNTERS, Workload.MAP, Workload.ROWS, Workload.POJOS))) {
      boolean resident = workload == Workload.ROWS || workload == Workload.POJOS;
      int entries = keys / (resident ? 400 : 20);
      System.out.printf(
          Locale.ROOT,
          "Upload: %,d %s, 1%% changed between checkpoints%n",
          entries,
          workload == Workload.MAP ? "entries of one map" : workload);
      for (Backend backend : contenders) {
        run(
            backend,
            backend == Backend.HASHMAP || resident ? 1024 : 128,
            "--kind=upload",
            "--workload=" + workload,
            "--keys=" + entries,
            "--checkpoints="
                + (backend == Backend.HASHMAP
                    ? Math.min(checkpoints, HASHMAP_CHECKPOINTS)
                    : checkpoints));
      }
    }
  }

  private void barrier() throws Exception {
    System.out.printf(
        Locale.ROOT,
        "Barrier: %,d counters on a 4 GB heap, a quarter changed between checkpoints%n",
        keys);
    for (Backend backend : contenders) {
      // RocksDB keeps nothing on the heap. Its barriers are in the next part.
      if (backend != Backend.ROCKSDB) {
        run(backend, 4096, "--kind=barrier", "--keys=" + keys, "--checkpoints=4");
      }
    }
  }

  private void throughputAndRestore() throws Exception {
    int seconds = arguments.positive("seconds").orElse(40);
    System.out.printf(Locale.ROOT, "Throughput: %,d counters, a checkpoint every 10 s%n", keys);
    for (Backend backend : contenders) {
      run(backend, heapFor(backend), "--kind=throughput", "--keys=" + keys, "--seconds=" + seconds);
    }
    for (int subtasks = 1; subtasks <= 2; subtasks++) {
      System.out.println(
          subtasks == 1
              ? "Restore from the last of those checkpoints"
              : "Rescale it to two subtasks");
      for (Backend backend : contenders) {
        run(
            backend,
            heapFor(backend),
            "--kind=restore",
            "--keys=" + keys,
            "--subtasks=" + subtasks,
            "--seconds=" + Math.max(2, seconds * 3 / 4));
      }
    }
  }

  private void takeover() throws Exception {
    int events = keys / 3;
    System.out.printf(Locale.ROOT, "Takeover: %,d JSON events from RocksDB%n", events);
    String[] options = {
      "--kind=source", "--workload=events", "--keys=" + events, "--managed-mb=512"
    };
    run(Backend.ROCKSDB, 512, options);
    for (String kind : List.of("from-savepoint", "from-checkpoint")) {
      options[0] = "--kind=" + kind;
      run(Backend.SPILLWAY, 512, options);
    }
  }

  private <T> Optional<List<T>> list(String option, Function<String, T> parse) {
    return arguments
        .text(option)
        .map(names -> Stream.of(names.split(",")).map(parse).collect(Collectors.toList()));
  }

  private static int heapFor(Backend backend) {
    return backend == Backend.HASHMAP ? 6144 : 512;
  }

  private void run(Backend backend, int heapMegabytes, String... options) throws Exception {
    List<String> args = new ArrayList<>(List.of(options));
    args.addAll(List.of("--backend=" + backend, "--directory=" + directory));
    arguments.flinkSettings().forEach((key, value) -> args.add("-D" + key + "=" + value));
    List<String> flags =
        new ArrayList<>(
            List.of(
                "-Djava.io.tmpdir=" + directory, "-Dorg.slf4j.simpleLogger.log.io.spillway=warn"));
    arguments
        .text("jvm-flags")
        .ifPresent(given -> flags.addAll(List.of(given.strip().split("\\s+"))));
    ProcessBuilder command =
        Command.java(
            heapMegabytes, flags, System.getProperty("java.class.path"), Experiment.class, args);
    if (Command.run(command.inheritIO(), Duration.ofHours(1)) != 0) {
      throw new IllegalStateException("The experiment " + args + " failed");
    }
  }
}
