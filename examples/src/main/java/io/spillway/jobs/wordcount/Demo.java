package io.spillway.jobs.wordcount;

import static io.spillway.jobs.harness.Reading.megabytes;

import io.spillway.jobs.harness.Arguments;
import io.spillway.jobs.harness.Backend;
import io.spillway.jobs.harness.EmbeddedJob;
import io.spillway.jobs.harness.Reading;
import io.spillway.jobs.wordcount.Script.Phase;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Takes the word count through its phases on an embedded cluster, and shows where its state is. */
public final class Demo {
  private static final List<String> OPTIONS =
      List.of("words", "letters", "update-passes", "backend", "managed-mb");
  private static final Duration PHASE_PATIENCE = Duration.ofMinutes(30);
  private static final Duration LOAD_PATIENCE = Duration.ofMinutes(1);

  private final Script script;
  private final EmbeddedJob job;
  private final LiveLine line;

  private Demo(Script script, EmbeddedJob job) throws Exception {
    this.script = script;
    this.job = job;
    this.line = new LiveLine(job.read());
  }

  /** Runs the demo. A wrong count ends it with an exception. */
  public static void main(String[] args) throws Exception {
    run(args);
  }

  static Summary run(String... args) throws Exception {
    Arguments arguments = new Arguments(OPTIONS, args);
    Script script = WordCount.script(arguments);
    Backend backend = Backend.named(arguments.text("backend").orElse("spillway"));
    int managedMegabytes = arguments.positive("managed-mb").orElse(128);
    Map<String, String> settings = new HashMap<>();
    settings.put("execution.checkpointing.interval", "10 s");
    settings.put("execution.checkpointing.min-pause", "5 s");
    settings.putAll(arguments.flinkSettings());

    long maxHeapBytes = Runtime.getRuntime().maxMemory();
    System.out.printf(
        "Counting %d words on %s, with a heap of %d MB and %d MB of managed memory.%n"
            + "The three columns between the bars show where the state is.%n",
        script.words(), backend, megabytes(maxHeapBytes), managedMegabytes);
    try (EmbeddedJob job = WordCount.embed(script, backend, managedMegabytes, settings)) {
      Summary summary = new Demo(script, job).play();
      if (backend == Backend.SPILLWAY) {
        System.out.println(summary.describe(maxHeapBytes));
      }
      return summary;
    }
  }

  private Summary play() throws Exception {
    play(Phase.GROW);
    Reading full = play(Phase.UPDATE);
    int spillFilesWhenFull = job.spillFiles();
    play(Phase.SHRINK);
    // No record flows now, so whatever returns to the heap does so by itself.
    job.await(
        "the remaining state to return to the heap",
        LOAD_PATIENCE,
        reading -> {
          line.offer("load back", reading);
          return reading.spilledEntries == 0 && reading.fileBytes == 0 && job.spillFiles() == 0;
        });
    Reading last = play(Phase.VERIFY);
    line.show("done", last);
    Summary summary = new Summary(full, spillFilesWhenFull, last, job.spillFiles());
    WordCount.confirm(script, job.finish());
    return summary;
  }

  private Reading play(Phase phase) throws Exception {
    String name = phase.name().toLowerCase(Locale.ROOT);
    long end = script.endOf(phase);
    job.gate().allow(end);
    return job.await(
        "the end of the phase '" + name + "'",
        PHASE_PATIENCE,
        reading -> {
          line.offer(name, reading);
          return reading.records >= end;
        });
  }

  /** The state at its largest, and at the end of the input. */
  static final class Summary {
    final Reading full;
    final int spillFilesWhenFull;
    final Reading last;
    final int spillFilesAtLast;

    Summary(Reading full, int spillFilesWhenFull, Reading last, int spillFilesAtLast) {
      this.full = full;
      this.spillFilesWhenFull = spillFilesWhenFull;
      this.last = last;
      this.spillFilesAtLast = spillFilesAtLast;
    }

    String describe(long maxHeapBytes) {
      return String.format(
          Locale.ROOT,
          "At its largest, %d MB of serialized state was spilled: %.1f times the heap.%n"
              + "Spill files served %d reads and managed memory %d; %d checkpoints completed.%n"
              + "At the end, %d words were on the heap, %d were spilled, and %d files were left.",
          megabytes(full.spilledBytes),
          (double) full.spilledBytes / maxHeapBytes,
          last.fileReads,
          last.managedMemoryReads,
          last.completedCheckpoints,
          last.heapEntries,
          last.spilledEntries,
          spillFilesAtLast);
    }
  }
}
