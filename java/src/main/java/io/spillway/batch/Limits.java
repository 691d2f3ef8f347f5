package io.spillway.batch;

import java.io.Serializable;
import org.apache.flink.annotation.Internal;

/** What cuts a batch, and how often it is tried. */
@Internal
public final class Limits implements Serializable {
  private static final long serialVersionUID = 1L;

  public final int capacity;
  final long maxBytes;
  final long lingerNanos;
  final int retries;
  final long firstWaitNanos;

  public Limits(int capacity, long maxBytes, long lingerNanos, int retries, long firstWaitNanos) {
    this.capacity = capacity;
    this.maxBytes = maxBytes;
    this.lingerNanos = lingerNanos;
    this.retries = retries;
    this.firstWaitNanos = firstWaitNanos;
  }
}
