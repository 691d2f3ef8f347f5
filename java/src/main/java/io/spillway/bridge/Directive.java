package io.spillway.bridge;

import org.apache.flink.annotation.Internal;

/**
 * Rust's answer to a report: what to do until the next one, and the store's figures. The fields are
 * described in {@code tiering::Directive} and {@code store::Stats}.
 */
@Internal
public final class Directive {
  public final Work work;
  public final long owedBytes;
  public final long admitBelowBytes;
  public final long reportAfterBytes;
  public final int reportAfterAccesses;
  public final int cacheEntries;

  public final long heapBudgetBytes;
  public final long spilledEntries;
  public final long spilledBytes;
  public final long memoryBytes;
  public final long fileBytes;
  public final long memoryReads;
  public final long fileReads;
  public final long maxCollectionBytes;

  /** In memory and in files. */
  public final long indexBytes;

  public final long garbageBytes;
  public final long heapBudgetCause;
  public final long recordPinBytes;
  public final long maxMapBytes;
  public final int keptPartitions;
  public final boolean meetsDisk;

  Directive(long[] fields) {
    work = Work.values()[(int) fields[0]];
    owedBytes = fields[1];
    admitBelowBytes = fields[2];
    reportAfterBytes = fields[3];
    reportAfterAccesses = (int) fields[4];
    cacheEntries = (int) fields[5];
    heapBudgetBytes = fields[6];
    spilledEntries = fields[7];
    spilledBytes = fields[8];
    memoryBytes = fields[9];
    fileBytes = fields[10];
    memoryReads = fields[11];
    fileReads = fields[12];
    maxCollectionBytes = fields[13];

    indexBytes = fields[14];
    garbageBytes = fields[15];
    heapBudgetCause = fields[16];
    recordPinBytes = fields[17];
    maxMapBytes = fields[18];
    keptPartitions = (int) fields[19];
    meetsDisk = fields[20] != 0;
  }

  /** What to spend the next slice on, in the order of Rust's numbers. */
  public enum Work {
    REST,
    PARK,
    EVICT,
    LOAD
  }
}
