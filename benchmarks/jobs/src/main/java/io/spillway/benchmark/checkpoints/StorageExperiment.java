package io.spillway.benchmark.checkpoints;

import static java.util.Objects.requireNonNull;

import io.spillway.benchmark.runner.Machine;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import org.apache.flink.core.execution.CheckpointType;
import org.apache.flink.runtime.checkpoint.CompletedCheckpointStats;

/**
 * What a job's state takes on the disk and in a full checkpoint, and how soon it is back at work.
 */
final class StorageExperiment {
  private static final int STEPS_AFTER_RESTORE = 1_000_000;

  private StorageExperiment() {}

  /**
   * Fills the state, and takes a full checkpoint to the local disk and one to the object store. The
   * second is left for {@link #restore}.
   */
  static String fill(DrivenJob job, int keys, Path checkpointName) throws Exception {
    long idleBytes = Machine.diskBytes(job.workingDirectory);
    long peakBytes = 0;
    for (int tenth = 1; tenth <= 10; tenth++) {
      job.runTo((long) keys * tenth / 10);
      peakBytes = Math.max(peakBytes, Machine.diskBytes(job.workingDirectory) - idleBytes);
    }
    CompletedCheckpointStats local = job.checkpoint(CheckpointType.FULL);
    peakBytes = Math.max(peakBytes, Machine.diskBytes(job.workingDirectory) - idleBytes);
    ObjectStore.switchOn();
    CompletedCheckpointStats remote = job.checkpoint(CheckpointType.FULL);
    Files.writeString(checkpointName, requireNonNull(remote.getExternalPath()));
    return String.format(
        Locale.ROOT,
        "checkpoint of %.0f MB in %.1f s, or %.1f s to the object store; synchronous phase %d ms;"
            + " peak of local disk %.0f MB",
        local.getStateSize() / 1e6,
        local.getEndToEndDuration() / 1e3,
        remote.getEndToEndDuration() / 1e3,
        Experiment.synchronousMillis(local),
        peakBytes / 1e6);
  }

  static String restore(DrivenJob job, int keys) throws Exception {
    int steps = Math.min(keys, STEPS_AFTER_RESTORE);
    Driver.allow(steps);
    double firstSeconds = job.secondsToFirstStep();
    job.runTo(steps);
    return String.format(
        Locale.ROOT,
        "first step after %.2f s, and %,d after %.1f s",
        firstSeconds,
        steps,
        job.seconds());
  }

  /** Fills the state, warms up, and times random updates. */
  static String rate(DrivenJob job, int keys, long millis) throws Exception {
    job.runTo(keys);
    Driver.allow(Long.MAX_VALUE);
    job.rateOver(millis / 2);
    return String.format(Locale.ROOT, "%,.0f steps/s", job.rateOver(millis));
  }
}
