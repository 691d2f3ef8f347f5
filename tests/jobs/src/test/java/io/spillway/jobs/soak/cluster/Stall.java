package io.spillway.jobs.soak.cluster;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Arrays;
import java.util.function.BooleanSupplier;

/**
 * Stops one stream of a {@link StallingFileSystem} until it is cancelled. The test and the
 * TaskManager share one file, whose name says how far that has come: armed, reached or cancelled.
 */
final class Stall {
  private static final long POLL_MILLIS = 10;

  private final Path armed;
  private final Path reached;
  private final Path cancelled;

  private Stall(Path directory, String name) {
    armed = directory.resolve(name + ".armed");
    reached = directory.resolve(name + ".reached");
    cancelled = directory.resolve(name + ".cancelled");
  }

  static Stall ofReads(Path directory) {
    return new Stall(directory, "read");
  }

  static Stall ofWrites(Path directory) {
    return new Stall(directory, "write");
  }

  /**
   * Of the streams that are opened from now on, the first to get this far will stall. Reads are
   * added up.
   */
  void arm(long afterBytes) throws IOException {
    Path draft = Files.writeString(armed.resolveSibling("draft"), Long.toString(afterBytes));
    Files.move(draft, armed, StandardCopyOption.ATOMIC_MOVE);
  }

  boolean isReached() {
    return Files.exists(reached);
  }

  /** True once for each stalled stream that was closed or interrupted. */
  boolean takeCancellation() throws IOException {
    return Files.deleteIfExists(cancelled);
  }

  /** Where a stream that is opened now should stall. */
  long position() throws IOException {
    try {
      return Long.parseLong(Files.readString(armed));
    } catch (NoSuchFileException e) {
      return Long.MAX_VALUE;
    }
  }

  /** Ends in an exception, or returns at once if another stream has come first. */
  void suffer(BooleanSupplier isClosed) throws IOException {
    if (!armed.toFile().renameTo(reached.toFile())) {
      return;
    }
    try {
      while (!isClosed.getAsBoolean() && !blocksAnotherThread()) {
        Thread.sleep(POLL_MILLIS);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    Files.move(reached, cancelled);
    throw new InterruptedIOException("The stalled stream was cancelled.");
  }

  /** Flink's checkpoint streams write and close under one lock, so a close cannot get through. */
  private static boolean blocksAnotherThread() {
    ThreadMXBean threads = ManagementFactory.getThreadMXBean();
    long self = Thread.currentThread().getId();
    return Arrays.stream(threads.getThreadInfo(threads.getAllThreadIds()))
        .anyMatch(
            other ->
                other != null
                    && other.getLockOwnerId() == self
                    && other.getLockName().contains("CheckpointStateOutputStream"));
  }
}
