package io.spillway.bridge;

import io.spillway.config.Settings;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.function.LongConsumer;
import java.util.function.LongFunction;
import org.apache.flink.annotation.Internal;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.jspecify.annotations.Nullable;

/**
 * The store and the controller of one keyed backend. Callers take turns under a lock of their own.
 *
 * <p>A <i>partition</i> is one state in one key group: see {@link #partition}.
 */
@Internal
public final class NativeStore implements AutoCloseable {
  private static final int HALF_BYTES = 32 << 10;
  private static final byte[] NO_BYTES = {};

  /** Any call that fails sets it. */
  public final Poison poison = new Poison();

  public final Activity activity = new Activity();

  /** Requests go in the first half of this buffer, and replies come back in the second. */
  private final ByteBuffer exchange = ByteBuffer.allocateDirect(2 * HALF_BYTES);

  private final byte[] reply = new byte[HALF_BYTES];
  private final Handle handle;

  /** The hashes of keys and all random choices of the engine follow from {@code seed}. */
  public NativeStore(
      String name,
      Settings settings,
      List<Path> dirs,
      NativeMemory memory,
      NativeMonitor monitor,
      long seed) {
    Settings.Triggers triggers = settings.triggers;
    BusErrorGuard guard = settings.mapsFiles ? new BusErrorGuard() : null;
    try {
      synchronized (memory) {
        synchronized (monitor) {
          long address =
              Native.openBackend(
                  memory.address(),
                  monitor.address(),
                  exchange,
                  name,
                  settings.mode,
                  dirs.stream().map(Path::toString).toArray(String[]::new),
                  settings.diskQuotaBytes,
                  settings.mapsFiles,
                  settings.compresses,
                  settings.incremental,
                  settings.observation.hasInsights,
                  triggers.spillShare,
                  triggers.loadShare,
                  triggers.gcTimeMs,
                  triggers.resourceCheckIntervalMs,
                  seed);
          handle = new Handle(address, store -> Closer.close(name, () -> close(store, guard)));
        }
      }
    } catch (Throwable e) {
      try (guard) {
        throw e;
      }
    }
  }

  /** Names a partition by its state's number and its key group's position in the range. */
  public static int partition(int state, int group) {
    return state << 16 | group;
  }

  public static int stateOf(int partition) {
    return partition >>> 16;
  }

  public static int groupOf(int partition) {
    return partition & 0xffff;
  }

  /** If the key has a value, points {@code value} at it until the next call. */
  public Found get(int partition, byte[] key, DataInputDeserializer value) {
    long answer;
    activity.setInStore(true);
    try {
      answer = Native.get(address(), partition, send(key, key.length));
    } catch (Throwable e) {
      poison.set(e);
      throw e;
    } finally {
      activity.setInStore(false);
    }
    if (answer < 0) {
      return Found.NOTHING;
    }
    int length = (int) answer;

    if (length > HALF_BYTES) {
      value.setBuffer(call(Native::takeLongReply));
    } else {
      exchange.position(HALF_BYTES).get(reply, 0, length);
      value.setBuffer(reply, 0, length);
    }
    return answer >> 32 == 1 ? Found.HOT_VALUE : Found.VALUE;
  }

  /**
   * Stores {@code record}, which is a key of {@code keyLength} bytes and then its value. The {@code
   * stamp} must be negative unless the store is known to lack the key.
   */
  public void put(int partition, DataOutputSerializer record, int keyLength, int stamp) {
    activity.setInStore(true);
    try {
      Native.put(address(), partition, keyLength, send(record), stamp);
    } catch (Throwable e) {
      poison.set(e);
      throw e;
    } finally {
      activity.setInStore(false);
    }
  }

  /** Starts to fetch the key's place in the index, for a read, write or deletion that is near. */
  public void expectSearch(int partition, byte[] key) {
    expect(partition, key, false);
  }

  /** Fetches the key's record too, for a write that waits behind others in the write-back cache. */
  public void expectWrite(int partition, byte[] key) {
    expect(partition, key, true);
  }

  private void expect(int partition, byte[] key, boolean isDeferred) {
    activity.setInStore(true);
    try {
      Native.expectSearch(address(), partition, send(key, key.length), isDeferred);
    } catch (Throwable e) {
      poison.set(e);
      throw e;
    } finally {
      activity.setInStore(false);
    }
  }

  /** See {@code Store::prefetch}. */
  public boolean prefetch(int partition, byte[] key, Need need, byte[] mapKey, int round) {
    return call(
        store ->
            Native.prefetch(store, partition, send(key, mapKey, mapKey.length), need.code, round));
  }

  /**
   * Takes out an entry that moves to the heap. The lower half of the result is its stamp, or -1 if
   * there was none, and the upper half is zero if the partition is now empty.
   */
  public long take(int partition, byte[] key) {
    return call(store -> Native.take(store, partition, send(key, key.length)));
  }

  /** True if the partition has entries left. */
  public boolean remove(int partition, byte[] key) {
    return call(store -> Native.remove(store, partition, send(key, key.length)) > 0);
  }

  /** Stores the records of a batch or deletes their keys. */
  public void writeAll(int partition, boolean deletes, byte[] batch, int length) {
    run(store -> Native.writeAll(store, partition, deletes, batch, length));
  }

  public long entries(int state) {
    return call(store -> Native.entries(store, state));
  }

  /** Makes a state a timer queue. */
  public void declareTimers(int state, boolean tiesByKeyGroup) {
    run(store -> Native.declareTimers(store, state, tiesByKeyGroup));
  }

  /** Adds a timer of the partition's key group to its queue. False if it was there. */
  public boolean addTimer(int partition, DataOutputSerializer timer, int stamp) {
    return call(store -> Native.addTimer(store, partition, send(timer), stamp));
  }

  /** False if the queue lacks the timer. */
  public boolean removeTimer(int partition, DataOutputSerializer timer) {
    return call(store -> Native.removeTimer(store, partition, send(timer)));
  }

  /** Takes the first few timers out, as a batch. A value is a stamp and a 16-bit key group. */
  public byte[] takeFirstTimers(int state) {
    return call(store -> Native.takeFirstTimers(store, state));
  }

  /** Adds a key to a sorted set. False if it was there. */
  public boolean listKey(int partition, byte[] key) {
    return call(store -> Native.listKey(store, partition, send(key, key.length)));
  }

  public void unlistKey(int partition, byte[] key) {
    run(store -> Native.unlistKey(store, partition, send(key, key.length)));
  }

  /** A batch of keys from {@code from} on that share its first eight bytes. */
  public byte[] listedKeys(int partition, byte[] from, int limit) {
    return call(store -> Native.listedKeys(store, partition, send(from, from.length), limit));
  }

  /** Returns the new epoch. */
  public int raiseEpoch() {
    return call(Native::raiseEpoch);
  }

  public void logDeletions() {
    run(Native::logDeletions);
  }

  /** Logs the deletion of an entry that was on the heap. */
  public void noteDeletion(int partition, DataOutputSerializer key, int stamp) {
    run(store -> Native.noteDeletion(store, partition, send(key), stamp));
  }

  public void forgetChangesBefore(int epoch) {
    run(store -> Native.forgetChangesBefore(store, epoch));
  }

  /** The first epoch from which on all changes are known. */
  public int changesKnownFrom() {
    return call(Native::changesKnownFrom);
  }

  /** What each key group would take in a full checkpoint, given that for its hot entries. */
  public long[] snapshotBytes(long[] hotBytes) {
    return call(store -> Native.snapshotBytes(store, hotBytes));
  }

  /** A way for one thread of a restore to add records, beside other such threads. */
  public NativeRestorer openRestorer() {
    return call(store -> new NativeRestorer(Native.openRestorer(store)));
  }

  /**
   * Removes what has expired from one extent.
   *
   * @param cursor brings the position to start at; takes back the next one, or -1 at the end, the
   *     count of entries left and the bytes removed
   * @return a batch of one record. Its key is a batch of the removed keys, and its value one of the
   *     keys of lists that begin with an expired element.
   */
  public byte[] expire(int partition, long cutoffMs, long[] cursor) {
    return call(store -> Native.expire(store, partition, cutoffMs, cursor));
  }

  /** Some of the partition's records as a batch, empty if it has none. */
  public byte[] peek(int partition) {
    return call(store -> Native.peek(store, partition));
  }

  /** Lets the state's records load, and returns the groups that have any. */
  public long[] markLoadable(int state) {
    return call(store -> Native.markLoadable(store, state));
  }

  /** Reclaims a little garbage, and tells whether there may be more. */
  public boolean clean() {
    return call(Native::clean);
  }

  /** Tells the controller where the backend stands. */
  public Directive report(
      long hotBytes,
      long unmovableBytes,
      long frozenBytes,
      long droppedBytes,
      long hotEntries,
      long accesses,
      long hits,
      long misses,
      long nanos) {

    return call(
        store ->
            new Directive(
                Native.report(
                    store,
                    hotBytes,
                    unmovableBytes,
                    frozenBytes,
                    droppedBytes,
                    hotEntries,
                    accesses,
                    hits,
                    misses,
                    nanos)));
  }

  /**
   * Plans the work of the last directive.
   *
   * @param accounts triples of state, heap bytes and accesses since the last plan
   * @return pairs of state and bytes to move
   */
  public long[] plan(long[] accounts) {
    return call(store -> Native.plan(store, accounts));
  }

  /** The selected records of the states, as they are now. */
  public NativeView freeze(long[] states, Selection selection) {
    return call(
        store ->
            new NativeView(
                Native.openView(store, states, selection.since, selection.from, selection.to)));
  }

  @Override
  public void close() {
    handle.close();
  }

  /** The store's threads may read through a mapping until they have ended. */
  private static void close(long store, @Nullable BusErrorGuard guard) {
    try (guard) {
      Native.closeBackend(store);
    }
  }

  long address() {
    poison.check();
    return handle.get();
  }

  /** The calls that any access may make do the same by hand, so that they never allocate. */
  <T> T call(LongFunction<T> method) {
    activity.setInStore(true);
    try {
      return method.apply(address());
    } catch (Throwable e) {
      poison.set(e);
      throw e;
    } finally {
      activity.setInStore(false);
    }
  }

  void run(LongConsumer method) {
    call(
        store -> {
          method.accept(store);
          return true;
        });
  }

  int send(DataOutputSerializer request) {
    return send(request.getSharedBuffer(), request.length());
  }

  /** Sends a key and what follows it. Returns the lengths of the key and of both, side by side. */
  long send(byte[] key, byte[] rest, int restLength) {
    int length = key.length + restLength;
    if (length > HALF_BYTES) {
      Native.stageLongRequest(handle.get(), key, rest, restLength);
    } else {
      exchange.position(0).put(key).put(rest, 0, restLength);
    }
    return (long) key.length << 32 | length;
  }

  /** The reply whose flags and length a call has returned. */
  Reply receive(long answer) {
    int length = (int) answer;
    byte[] bytes = NO_BYTES;
    if (length > HALF_BYTES) {
      bytes = Native.takeLongReply(handle.get());
    } else if (length > 0) {
      bytes = new byte[length];
      exchange.position(HALF_BYTES).get(bytes);
    }
    return new Reply((int) (answer >> 32), bytes);
  }

  /** Returns the length. */
  private int send(byte[] request, int length) {
    if (length > HALF_BYTES) {
      Native.stageLongRequest(handle.get(), NO_BYTES, request, length);
    } else {
      exchange.position(0).put(request, 0, length);
    }
    return length;
  }

  /** What a read has found. */
  public enum Found {
    NOTHING,
    VALUE,
    /** Its entry deserves the heap even when that has no room. */
    HOT_VALUE
  }
}
