package io.spillway.large;

import io.spillway.codec.ElementKeyCodec;
import io.spillway.codec.Head;
import io.spillway.codec.RecordBatch;
import io.spillway.tier.Directory;
import io.spillway.tier.Guard;
import java.util.Arrays;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.jspecify.annotations.Nullable;

/**
 * Walks a large map's keys in the order of their bytes. It resumes by key, so the map may change.
 */
final class KeyCursor {
  private static final int MAX_BATCH_KEYS = 256;

  private final Directory directory;
  private final int group;
  private final Head head;
  private final ElementKeyCodec<?> codec;
  private final Guard guard;
  private final DataInputDeserializer in = new DataInputDeserializer();
  private @Nullable RecordBatch batch;

  /** Small at first, since many callers want only the first key. */
  private int batchKeys = 4;

  private boolean ended;

  KeyCursor(Directory directory, int group, Head head, ElementKeyCodec<?> codec, Guard guard) {
    this.guard = guard;
    this.directory = directory;
    this.group = group;
    this.head = head;
    this.codec = codec;
  }

  /** The next key in its normal form, or null at the end. It may have been removed by now. */
  @Nullable Object next() {
    if (ended) {
      return null;
    }
    if (batch == null || !batch.next()) {
      // The least key after the last is that one with a zero byte more.
      byte[] from =
          batch == null ? head.keyPrefix() : Arrays.copyOf(batch.copyKey(), batch.keyLength() + 1);
      batch = directory.keys(group, from, batchKeys);
      batchKeys = Math.min(4 * batchKeys, MAX_BATCH_KEYS);
      ended = !batch.next();
    }
    return ended ? null : read(batch, codec, in, guard);
  }

  static Object read(
      RecordBatch record, ElementKeyCodec<?> codec, DataInputDeserializer in, Guard guard) {
    try {
      codec.readKey(record.key(in));
      return codec.readNamespace(in);
    } catch (Throwable e) {
      throw guard.failure("deserialize a map key", e);
    }
  }
}
