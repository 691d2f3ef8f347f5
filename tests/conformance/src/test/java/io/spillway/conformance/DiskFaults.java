package io.spillway.conformance;

/**
 * Controls {@code rust/faults}, which the task {@code testDiskFaults} preloads. With it, half of
 * the pages of spill files seem not to be cached, and their reads, writes and syncs can fail.
 */
final class DiskFaults {
  static {
    System.load(System.getenv("LD_PRELOAD"));
  }

  private DiskFaults() {}

  /**
   * Lets so many calls pass, and so many fail after them. Returns how many calls there have been
   * since it was last called. They are counted only while there are failures to come.
   */
  static native long failAfter(long calls, long failures);
}
