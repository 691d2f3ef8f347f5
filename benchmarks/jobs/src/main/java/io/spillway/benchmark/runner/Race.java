package io.spillway.benchmark.runner;

/** The start and the finish of a {@link BoundedWorkload}. Any thread may call it. */
public final class Race {
  // Flink serializes functions on the way to their task, so the trial can only meet them here.
  private static volatile boolean running;

  private Race() {}

  /** Lets the source emit. */
  public static void start() {
    running = true;
  }

  /** Says that the job has done all its work. */
  public static void finish() {
    running = false;
  }

  /** Tells whether the race has started and not yet finished. */
  public static boolean isRunning() {
    return running;
  }
}
