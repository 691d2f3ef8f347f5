package io.spillway.conformance;

/** What stays the same about an operator from one restore to the next. */
final class Shape {
  static final Shape USUAL = new Shape(KeyType.TEXT, 128, 32 << 20);

  final KeyType keyType;
  final int maxParallelism;
  final long managedBytes;

  private Shape(KeyType keyType, int maxParallelism, long managedBytes) {
    this.keyType = keyType;
    this.maxParallelism = maxParallelism;
    this.managedBytes = managedBytes;
  }

  Shape withKeys(KeyType type) {
    return new Shape(type, maxParallelism, managedBytes);
  }

  Shape withMaxParallelism(int keyGroups) {
    return new Shape(keyType, keyGroups, managedBytes);
  }

  Shape withManagedBytes(long bytes) {
    return new Shape(keyType, maxParallelism, bytes);
  }
}
