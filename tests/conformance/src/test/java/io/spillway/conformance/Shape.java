package io.spillway.conformance;

import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.runtime.state.ttl.TtlTimeProvider;

/** What stays the same about an operator from one restore to the next. */
final class Shape {
  static final Shape USUAL =
      new Shape(
          KeyType.TEXT, KeyType.TEXT.serializer, 128, 32 << 20, TtlTimeProvider.DEFAULT, false);

  final KeyType keyType;
  final TypeSerializer<Object> keySerializer;
  final int maxParallelism;
  final long managedBytes;
  final TtlTimeProvider clock;
  final boolean compressed;

  private Shape(
      KeyType keyType,
      TypeSerializer<Object> keySerializer,
      int maxParallelism,
      long managedBytes,
      TtlTimeProvider clock,
      boolean compressed) {
    this.compressed = compressed;
    this.keyType = keyType;
    this.keySerializer = keySerializer;
    this.maxParallelism = maxParallelism;
    this.managedBytes = managedBytes;
    this.clock = clock;
  }

  Shape withKeys(KeyType type) {
    return new Shape(type, type.serializer, maxParallelism, managedBytes, clock, compressed);
  }

  /** For a test that makes its own keys. */
  Shape withKeySerializer(TypeSerializer<Object> serializer) {
    return new Shape(keyType, serializer, maxParallelism, managedBytes, clock, compressed);
  }

  Shape withMaxParallelism(int keyGroups) {
    return new Shape(keyType, keySerializer, keyGroups, managedBytes, clock, compressed);
  }

  Shape withManagedBytes(long bytes) {
    return new Shape(keyType, keySerializer, maxParallelism, bytes, clock, compressed);
  }

  Shape withClock(TtlTimeProvider time) {
    return new Shape(keyType, keySerializer, maxParallelism, managedBytes, time, compressed);
  }

  Shape withCompression() {
    return new Shape(keyType, keySerializer, maxParallelism, managedBytes, clock, true);
  }
}
