package io.spillway.metrics;

import java.nio.LongBuffer;

/** What one state, or all of a backend's, has lately done each second. */
final class Rates {
  final double hitRate;
  final double accesses;
  final double spillBytes;
  final double loadBytes;

  Rates(LongBuffer fields) {
    hitRate = Double.longBitsToDouble(fields.get());
    accesses = Double.longBitsToDouble(fields.get());
    spillBytes = Double.longBitsToDouble(fields.get());
    loadBytes = Double.longBitsToDouble(fields.get());
  }
}
