package io.spillway.bridge;

import io.spillway.config.Settings;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import org.apache.flink.annotation.Internal;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;

/**
 * The store and the controller of one keyed backend. Callers take turns under a lock of their own.
 *
 * <p>A <i>partition</i> is one state in one key group: see {@link #partition}. Each write of a
 * record returns whether its partition still has entries.
 */
@Internal
public final class NativeStore implements AutoCloseable {
  private static final int HALF_BYTES = 32 << 10;

  /** Requests go in the first half of this buffer, and replies come back in the second. */
  private final ByteBuffer exchange = ByteBuffer.allocateDirect(2 * HALF_BYTES);

  private final byte[] reply = new byte[HALF_BYTES];
  private final Handle handle;
  private boolean provedHot;

  public NativeStore(
      String name, Settings settings, List<Path> dirs, NativeMemory memory, NativeMonitor monitor) {
    Settings.Triggers triggers = settings.triggers;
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
                triggers.spillShare,
                triggers.loadShare,
                triggers.gcTimeMs,
                triggers.resourceCheckIntervalMs);
        handle = new Handle(address, Native::closeBackend);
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

  /** If the key has a value, points {@code value} at it until the next call and returns true. */
  public boolean get(int partition, byte[] key, DataInputDeserializer value) {
    send(key, key.length);
    long answer = Native.get(handle.get(), partition, key.length);
    provedHot = answer >> 32 == 1;
    if (answer < 0) {
      return false;
    }
    int length = (int) answer;
    if (length > HALF_BYTES) {
      value.setBuffer(Native.takeLongReply(handle.get()));
    } else {
      exchange.position(HALF_BYTES).get(reply, 0, length);
      value.setBuffer(reply, 0, length);
    }
    return true;
  }

  /** Whether the entry of the last {@link #get} deserves the heap even when that has no room. */
  public boolean provedHot() {
    return provedHot;
  }

  /** Stores {@code record}, which is a key of {@code keyLength} bytes and then its value. */
  public boolean put(int partition, DataOutputSerializer record, int keyLength) {
    send(record.getSharedBuffer(), record.length());
    return Native.put(handle.get(), partition, keyLength, record.length()) > 0;
  }

  /** As {@link #put}, but adds the value to the end of the one that the key has. */
  public boolean append(int partition, DataOutputSerializer record, int keyLength) {
    send(record.getSharedBuffer(), record.length());
    return Native.append(handle.get(), partition, keyLength, record.length()) > 0;
  }

  public boolean remove(int partition, byte[] key) {
    send(key, key.length);
    return Native.remove(handle.get(), partition, key.length) > 0;
  }

  /** Adds a key of the partition's key group to its state's sorted set. False if it was there. */
  public boolean insertSorted(int partition, DataOutputSerializer key) {
    send(key.getSharedBuffer(), key.length());
    return Native.insertSorted(handle.get(), partition, key.length()) > 0;
  }

  /** False if the state's sorted set lacks the key. */
  public boolean removeSorted(int partition, DataOutputSerializer key) {
    send(key.getSharedBuffer(), key.length());
    return Native.removeSorted(handle.get(), partition, key.length()) > 0;
  }

  /** Removes the first few keys of a sorted set, and returns them as a batch. */
  public byte[] takeFirstSorted(int state) {
    return Native.takeFirstSorted(handle.get(), state);
  }

  /**
   * Removes what has expired from one extent.
   *
   * @param cursor brings the extent to start at; takes back the next one, or -1 at the end, and the
   *     count of entries left
   * @return the lists that begin with an expired element, as a batch
   */
  public byte[] expire(int partition, String stateType, long cutoffMs, long[] cursor) {
    return Native.expire(handle.get(), partition, stateType, cutoffMs, cursor);
  }

  /** Some of the partition's records as a batch, empty if it has none. */
  public byte[] peek(int partition) {
    return Native.peek(handle.get(), partition);
  }

  /** Lets the state's records load, and returns the groups that have any. */
  public long[] markLoadable(int state) {
    return Native.markLoadable(handle.get(), state);
  }

  /** Reclaims a little garbage, and tells whether there may be more. */
  public boolean clean() {
    return Native.clean(handle.get());
  }

  /** Tells the controller where the backend stands. */
  public Directive report(long hotBytes, long pinnedBytes, long hotEntries, long accesses) {
    return new Directive(Native.report(handle.get(), hotBytes, pinnedBytes, hotEntries, accesses));
  }

  /**
   * Plans the work of the last directive.
   *
   * @param accounts triples of partition, heap bytes and accesses since the last plan
   * @return pairs of partition and bytes to move
   */
  public long[] plan(long[] accounts) {
    return Native.plan(handle.get(), accounts);
  }

  /** The records that the states have now. */
  public NativeView freeze(long[] states) {
    return new NativeView(Native.openView(handle.get(), states));
  }

  @Override
  public void close() {
    handle.close();
  }

  private void send(byte[] request, int length) {
    if (length > HALF_BYTES) {
      Native.stageLongRequest(handle.get(), request, length);
    } else {
      exchange.position(0).put(request, 0, length);
    }
  }
}
