package io.spillway.checkpoint;

import static java.util.Objects.requireNonNull;

import io.spillway.codec.RecordBatch;
import io.spillway.format.CollectionHead;
import io.spillway.snapshot.FrozenView;
import io.spillway.snapshot.RecordCursor;
import java.io.IOException;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.jspecify.annotations.Nullable;

/**
 * Maps. The canonical format has a record for each element, whose key starts with the map's own.
 */
final class MapSource extends CanonicalSource {
  private final FrozenView view;
  private final FrozenTable maps;
  private final FrozenTable elements;
  private final DataInputDeserializer in = new DataInputDeserializer();
  private @Nullable RecordCursor mapRecords;
  private @Nullable RecordCursor elementRecords;
  private byte[] prefix = NO_BYTES;
  private int group;

  /** The start of the keys of the map that is being written. */
  private byte[] mapPrefix = NO_BYTES;

  private RecordBatch whole = new RecordBatch(NO_BYTES);
  private long lastId;

  MapSource(FrozenView view, FrozenTable maps, FrozenTable elements) {
    this.view = view;
    this.maps = maps;
    this.elements = elements;
  }

  @Override
  void open(int newGroup, byte[] groupPrefix) {
    group = newGroup;
    prefix = groupPrefix;
    mapRecords = maps.cursor(view, group);
    elementRecords = elements.cursor(view, group);
    lastId = -1;
  }

  /** The elements of split maps come last, when all their heads have been seen. */
  @Override
  boolean next() throws IOException {
    while (!whole.next()) {
      RecordBatch record = requireNonNull(mapRecords).next();
      if (record == null) {
        return nextOfSplitMap();
      }
      mapPrefix = record.keyAfter(prefix, 0);
      CollectionHead head = CollectionHead.read(record.value(in));
      if (head != null) {
        view.keep(group, CollectionHead.keyPrefix(head.id), mapPrefix);
      } else {
        whole = new RecordBatch(rest(in));
      }
    }
    key = whole.keyAfter(mapPrefix, 0);
    value = whole.copyValue();
    return true;
  }

  private boolean nextOfSplitMap() throws IOException {
    RecordBatch element = requireNonNull(elementRecords).next();
    if (element == null) {
      return false;
    }
    long id = element.key(in).readLong();
    if (id != lastId) {
      lastId = id;
      mapPrefix =
          requireNonNull(
              view.recall(group, CollectionHead.keyPrefix(id)), "Every element has a head.");
    }
    key = element.keyAfter(mapPrefix, Long.BYTES);
    value = element.copyValue();
    return true;
  }
}
