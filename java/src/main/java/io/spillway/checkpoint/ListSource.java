package io.spillway.checkpoint;

import static java.util.Objects.requireNonNull;

import io.spillway.codec.RecordBatch;
import io.spillway.format.CollectionHead;
import io.spillway.snapshot.FrozenView;
import io.spillway.snapshot.RecordCursor;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Objects;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.jspecify.annotations.Nullable;

/** Lists. The canonical format has each as one array, so a split one's chunks are joined. */
final class ListSource extends CanonicalSource {
  /** Flink's writer holds two values at a time, beside state that may fill most of the heap. */
  private static final long MAX_BYTES =
      Math.min(Runtime.getRuntime().maxMemory() / 8, Integer.MAX_VALUE - 16L);

  private final FrozenView view;
  private final FrozenTable lists;
  private final FrozenTable chunks;
  private final DataInputDeserializer in = new DataInputDeserializer();
  private @Nullable RecordCursor records;
  private byte[] prefix = NO_BYTES;
  private int group;

  ListSource(FrozenView view, FrozenTable lists, FrozenTable chunks) {
    this.view = view;
    this.lists = lists;
    this.chunks = chunks;
  }

  @Override
  void open(int newGroup, byte[] groupPrefix) throws IOException {
    group = newGroup;
    prefix = groupPrefix;
    records = lists.cursor(view, group);
    // A view can only be read from end to end, so the chunks are put where they can be looked up.
    RecordCursor all = chunks.cursor(view, group);
    for (RecordBatch chunk = all.next(); chunk != null; chunk = all.next()) {
      view.keep(group, chunk.copyKey(), chunk.copyValue());
    }
  }

  @Override
  boolean next() throws IOException {
    RecordCursor cursor = requireNonNull(records);
    for (RecordBatch record = cursor.next(); record != null; record = cursor.next()) {
      CollectionHead head = CollectionHead.read(record.value(in));
      byte[] elements = head == null ? rest(in) : join(head);
      if (elements != null) {
        key = record.keyAfter(prefix, 0);
        value = elements;
        return true;
      }
    }
    return false;
  }

  /** Null if all chunks are gone. The first byte of each makes room for the comma before it. */
  private byte @Nullable [] join(CollectionHead head) throws IOException {
    long length = -1;
    for (long number = head.firstChunk; number < head.endChunk; number++) {
      length += chunk(head, number).length;
    }
    if (length < 0) {
      return null;
    } else if (length > MAX_BYTES) {
      throw new IOException(
          String.format(
              "State '%s' has a list of %d MiB. A canonical savepoint holds a list as one array,"
                  + " for which this heap allows %d MiB. Take a native savepoint with 'flink"
                  + " savepoint --type native'.",
              lists.description.name, length >> 20, MAX_BYTES >> 20));
    }
    ByteBuffer joined = ByteBuffer.allocate((int) length);
    int skipped = 1;
    for (long number = head.firstChunk; number < head.endChunk; number++) {
      byte[] chunk = chunk(head, number);
      if (chunk.length > 0) {
        chunk[0] = ',';
        joined.put(chunk, skipped, chunk.length - skipped);
        skipped = 0;
      }
    }
    return joined.array();
  }

  private byte[] chunk(CollectionHead head, long number) {
    return Objects.requireNonNullElse(view.recall(group, head.chunkKey(number)), NO_BYTES);
  }
}
