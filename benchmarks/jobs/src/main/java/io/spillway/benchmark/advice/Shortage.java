package io.spillway.benchmark.advice;

/** A job that lacks one thing, and the word by which the gauge {@code bottleneck} should say so. */
enum Shortage {
  /** Objects that have spilled, and fit managed memory. */
  HEAP("heap", 128, 1024, 500_000),
  /** Counters whose index alone is larger than managed memory. */
  MANAGED_MEMORY("managed memory", 128, 32, 6_000_000),
  /** Values of 4 KB that are only read, on a machine with 4 GB free. */
  PAGE_CACHE("page cache", 256, 256, 1_600_000),
  /** Values of 64 KB that are only written, to a disk that other processes keep busy. */
  DISK("disk", 256, 128, 30_000),
  /** A spilled graph of small objects that Kryo serializes. */
  SERIALIZER("serializer", 128, 512, 100_000),
  /** Two subtasks, with most records on one key. */
  HOT_KEY("hot key", 512, 128, 10_000),
  /** A function that computes for 20 microseconds. */
  NOTHING("none", 512, 128, 10_000);

  final String bottleneck;
  final int heapMegabytes;
  final int managedMegabytes;
  final int keys;

  Shortage(String bottleneck, int heapMegabytes, int managedMegabytes, int keys) {
    this.bottleneck = bottleneck;
    this.heapMegabytes = heapMegabytes;
    this.managedMegabytes = managedMegabytes;
    this.keys = keys;
  }
}
