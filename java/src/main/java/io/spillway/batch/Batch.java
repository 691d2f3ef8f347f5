package io.spillway.batch;

import java.util.Collections;
import java.util.List;

/** The records of one send. */
final class Batch<T> {
  final List<T> records;
  final long bytes;

  /** Whether it was cut by its records or bytes, and not by time or by a flush. */
  final boolean full;

  Batch(List<T> records, long bytes, boolean full) {
    this.records = Collections.unmodifiableList(records);
    this.bytes = bytes;
    this.full = full;
  }
}
