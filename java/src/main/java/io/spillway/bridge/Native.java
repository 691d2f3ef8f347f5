package io.spillway.bridge;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * The native methods, which {@code rust/jni} implements and documents.
 *
 * <p>A handle has one owner in this package. The owner makes its calls one at a time, and none
 * after closing. Any call may throw {@link StoreException}.
 */
final class Native {
  private Native() {}

  static native void startLog(boolean debug);

  static native @Nullable String nextLogLine();

  static native long openMonitor(long max, long tenuredMax, long used);

  static native void closeMonitor(long monitor);

  static native void checkHeap(long monitor, String[] beans, long[] readings);

  static native void collected(
      long monitor,
      String bean,
      String cause,
      long endedMs,
      long durationMs,
      long used,
      boolean oldMarked,
      boolean hasGenerations);

  static native boolean isHeapPressed(long monitor);

  static native long[] meetNeighbours(long monitor, long[] summaries);

  static native long guardBusErrors();

  static native void closeGuard(long guard);

  static native long openMemory(long bytes);

  static native void closeMemory(long memory);

  static native long openBackend(
      long memory,
      long monitor,
      ByteBuffer buffer,
      String name,
      String mode,
      String[] dirs,
      long quotaBytes,
      boolean mapsFiles,
      boolean compresses,
      boolean isIncremental,
      boolean advises,
      double spillShare,
      double loadShare,
      long gcTimeMs,
      long resourceCheckIntervalMs,
      long seed);

  static native void closeBackend(long backend);

  static native long[] report(
      long backend,
      long hotBytes,
      long unmovableBytes,
      long frozenBytes,
      long droppedBytes,
      long hotEntries,
      long accesses,
      long hits,
      long misses,
      long nanos);

  static native long[] plan(long backend, long[] accounts);

  static native byte[] survey(long backend, String[] names, long[] counts, long freeDiskBytes);

  static native byte[] rankedKeys(long backend, int state, boolean byUse);

  static native int sampleKey(long backend, int state, int keyLength, int accesses);

  static native long[] planCensus(long backend, long[] sizes);

  static native long countEntry(long backend, int keyLength, long bytes);

  static native int countStored(
      long backend, int partition, int fromExtent, boolean areParts, boolean hasHeads);

  static native void finishCount(long backend, int partition);

  static native long get(long backend, int partition, int keyLength);

  static native void put(long backend, int partition, int keyLength, int length, int stamp);

  static native void expectSearch(long backend, int partition, int keyLength, boolean isDeferred);

  static native boolean prefetch(long backend, int partition, long lengths, int need, int round);

  static native long take(long backend, int partition, int keyLength);

  static native long remove(long backend, int partition, int keyLength);

  static native long entries(long backend, int state);

  static native boolean addTimer(long backend, int partition, int length, int stamp);

  static native boolean removeTimer(long backend, int partition, int length);

  static native void declareTimers(long backend, int state, boolean tiesByKeyGroup);

  static native byte[] takeFirstTimers(long backend, int state);

  static native boolean listKey(long backend, int partition, int length);

  static native void unlistKey(long backend, int partition, int length);

  static native byte[] listedKeys(long backend, int partition, int length, int limit);

  static native void declareCollections(long backend, int state, boolean areMaps);

  static native long reserveCollectionNumbers(long backend, long least);

  static native long putCollection(long backend, int partition, long lengths, int stamp);

  static native long clearCollection(
      long backend, int partition, long lengths, boolean staysReadable);

  static native long takeCollection(long backend, int partition, long lengths);

  static native long markOversize(
      long backend, int partition, long lengths, long fittingBytes, long fittingHeapBytes);

  static native long append(long backend, int partition, long lengths, boolean alone);

  static native long scanList(
      long backend, int partition, long lengths, long number, long from, int limit, boolean opens);

  static native long replaceChunk(
      long backend, int partition, long lengths, long chunk, boolean staysReadable);

  static native long mapGet(
      long backend, int partition, long lengths, boolean withElement, boolean isUse);

  static native long mapPut(long backend, int partition, long lengths, boolean isUse);

  static native long mapRemove(long backend, int partition, long lengths, boolean isUse);

  static native long scanMap(
      long backend, int partition, long lengths, long number, int limit, int options);

  static native long readInlineMap(long backend, int partition, long lengths);

  static native long keysWithHash(long backend, int partition, long lengths, int hash);

  static native long noteKeyHash(long backend, int partition, long lengths, int hash);

  static native byte[] loadableCollections(long backend, int partition);

  static native boolean purgeCleared(long backend, boolean releases);

  static native int raiseEpoch(long backend);

  static native void logDeletions(long backend);

  static native void noteDeletion(long backend, int partition, int length, int stamp);

  static native void forgetChangesBefore(long backend, int epoch);

  static native int changesKnownFrom(long backend);

  static native long[] snapshotBytes(long backend, long[] hotBytes);

  static native long[] planSnapshot(
      long @Nullable [] links, long[] groupBytes, int knownFrom, boolean isFine);

  static native byte @Nullable [] compressBlock(byte[] block, int length);

  static native long openRestorer(long backend);

  static native void closeRestorer(long restorer);

  static native void addDictionary(long restorer, int state, int number, byte[] bytes);

  static native boolean loadBlock(
      long restorer, int partition, int kind, byte[] payload, int length, int plainLength);

  static native boolean endFile(long restorer);

  static native void writeAll(
      long backend, int partition, boolean deletes, byte[] records, int length);

  static native byte[] expire(long backend, int partition, long cutoffMs, long[] cursor);

  static native void stageLongRequest(long backend, byte[] key, byte[] rest, int restLength);

  static native byte[] takeLongReply(long backend);

  static native byte[] peek(long backend, int partition);

  static native long[] markLoadable(long backend, int state);

  static native boolean clean(long backend);

  static native long openView(long backend, long[] states, int since, int from, int to);

  static native void narrowView(long view, int since, int from, int to);

  static native void useDigests(long view, int barrier);

  static native long longestExtentBytes(long view);

  static native byte @Nullable [] nextTagged(long view, int partition);

  static native byte[] tag(
      long view, int partition, byte[] batch, int length, boolean mayBeUnchanged);

  static native byte[] dictionary(long view, int state, int number);

  static native void verifyView(long view);

  static native void closeView(long view);

  static native byte @Nullable [] nextBatch(long view, int partition);

  static native byte @Nullable [] nextDeletions(long view, int partition);

  static native byte[] drops(long view, int partition);

  static native boolean keep(long view, int group, byte[] key, byte[] value);

  static native byte @Nullable [] recall(long view, int group, byte[] key);

  static native void park(
      long view, int partition, byte[] batch, int length, boolean mayBeUnchanged);

  static native long openTuner(String name, int capacity, long[] tuning);

  static native void closeTuner(long tuner);

  static native int endLap(long tuner, long[] lap, boolean heapPressed);

  static native long[] takeTable(long tuner);
}
