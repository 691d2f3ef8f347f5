package io.spillway.conformance;

import org.apache.flink.runtime.state.ttl.TtlTimeProvider;

/** What stays the same about an operator from one restore to the next. */
final class Shape {
  static final Shape USUAL = new Shape(KeyType.TEXT, 128, 32 << 20, TtlTimeProvider.DEFAULT, false);

  final KeyType keyType;
  final int maxParallelism;
  final long managedBytes;
  final TtlTimeProvider clock;
  final boolean compressed;

  private Shape(
      KeyType keyType,
      int maxParallelism,
      long managedBytes,
      TtlTimeProvider clock,
      boolean compressed) {
    this.compressed = compressed;
    this.keyType = keyType;
    this.maxParallelism = maxParallelism;
    this.managedBytes = managedBytes;
    this.clock = clock;
  }

  Shape withKeys(KeyType type) {
    return new Shape(type, maxParallelism, managedBytes, clock, compressed);
  }

  Shape withMaxParallelism(int keyGroups) {
    return new Shape(keyType, keyGroups, managedBytes, clock, compressed);
  }

  Shape withManagedBytes(long bytes) {
    return new Shape(keyType, maxParallelism, bytes, clock, compressed);
  }

  Shape withClock(TtlTimeProvider time) {
    return new Shape(keyType, maxParallelism, managedBytes, time, compressed);
  }

  Shape withCompression() {
    return new Shape(keyType, maxParallelism, managedBytes, clock, true);
  }
}
