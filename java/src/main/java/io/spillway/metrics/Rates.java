package io.spillway.metrics;

import java.nio.LongBuffer;

/** What one state, or all of a backend's, has lately done each second. */
final class Rates {
  final double hitRate;
  final double accesses;
  final double spillBytes;
  final double loadBytes;

  /** Its share of the task's time, and then the parts of that. */
  final double time;

  final double heapTime;
  final double serializerTime;
  final double storeTime;
  final double diskTime;
  final double moveTime;

  Rates(LongBuffer fields) {
    hitRate = Double.longBitsToDouble(fields.get());
    accesses = Double.longBitsToDouble(fields.get());
    spillBytes = Double.longBitsToDouble(fields.get());
    loadBytes = Double.longBitsToDouble(fields.get());
    time = Double.longBitsToDouble(fields.get());
    heapTime = Double.longBitsToDouble(fields.get());
    serializerTime = Double.longBitsToDouble(fields.get());
    storeTime = Double.longBitsToDouble(fields.get());
    diskTime = Double.longBitsToDouble(fields.get());
    moveTime = Double.longBitsToDouble(fields.get());
  }
}
