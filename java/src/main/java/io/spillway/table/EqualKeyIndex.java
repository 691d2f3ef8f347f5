package io.spillway.table;

import io.spillway.bridge.NativeStore;
import io.spillway.bridge.NativeView;
import io.spillway.bridge.Selection;
import io.spillway.codec.RecordBatch;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * Finds the bytes under which the store has a key that equals a given one. The store itself goes by
 * bytes, so this is a sorted set beside it, of each such key's hash code and then its bytes.
 *
 * <p>Hash codes need not outlast a JVM, so no snapshot has this index. It is built when its table
 * first meets a key that goes by equals, which most never do. Used under the lock of {@link Tiers}.
 */
@Internal
public final class EqualKeyIndex {
  /** A scan of a sorted set keeps to the keys that share these first bytes. */
  private static final int PREFIX_BYTES = Long.BYTES;

  private static final int KEYS_PER_SCAN = 16;
  private static final int NOT_BUILT = -1;

  private final Tiers tiers;
  private final String name;
  private final int table;
  private int number = NOT_BUILT;

  public EqualKeyIndex(Tiers tiers, String name, int table) {
    this.tiers = tiers;
    this.name = name;
    this.table = table;
  }

  /** The bytes of the stored key that equals this one, or null. */
  public byte @Nullable [] find(int group, EntryKey key, Reader reader) {
    byte[] from = entryOf(key, new byte[0]);
    while (true) {
      RecordBatch entries =
          new RecordBatch(tiers.store.listedKeys(partition(group, reader), from, KEYS_PER_SCAN));
      if (!entries.next()) {
        return null;
      }
      do {
        byte[] bytes = entries.keyAfter(new byte[0], PREFIX_BYTES);
        if (key.equals(reader.read(bytes))) {
          return bytes;
        }
        from = Arrays.copyOf(entries.copyKey(), entries.keyLength() + 1);
      } while (entries.next());
    }
  }

  public void add(int group, EntryKey key, byte[] bytes, Reader reader) {
    tiers.store.listKey(partition(group, reader), entryOf(key, bytes));
  }

  public void remove(int group, EntryKey key, byte[] bytes) {
    if (isBuilt()) {
      tiers.store.unlistKey(NativeStore.partition(number, group), entryOf(key, bytes));
    }
  }

  /** From then on, it must hear of each record that leaves the store. */
  boolean isBuilt() {
    return number != NOT_BUILT;
  }

  private int partition(int group, Reader reader) {
    if (!isBuilt()) {
      number = tiers.numbers.take(name, 1);
      listStoredKeys(reader);
    }
    return NativeStore.partition(number, group);
  }

  private void listStoredKeys(Reader reader) {
    try (NativeView view = tiers.store.freeze(new long[] {table}, Selection.ALL)) {
      for (int group = 0; group < tiers.groups(); group++) {
        int partition = NativeStore.partition(table, group);
        for (byte[] batch = view.nextBatch(partition);
            batch != null;
            batch = view.nextBatch(partition)) {
          for (RecordBatch records = new RecordBatch(batch); records.next(); ) {
            byte[] bytes = records.copyKey();
            EntryKey key = reader.read(bytes);
            if (key != null) {
              add(group, key, bytes, reader);
            }
          }
        }
      }
    } catch (RuntimeException | Error e) {
      tiers.store.poison.set(e);
      throw e;
    }
  }

  private static byte[] entryOf(EntryKey key, byte[] bytes) {
    return ByteBuffer.allocate(PREFIX_BYTES + bytes.length)
        .putLong(key.hashCode())
        .put(bytes)
        .array();
  }

  /** Reads the keys of the table's records, with the calling thread's serializers. */
  public interface Reader {
    /** Null for a key that does not go by equals. */
    @Nullable EntryKey read(byte[] bytes);
  }
}
