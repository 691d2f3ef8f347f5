package io.spillway.collection;

import static java.util.Objects.requireNonNull;

import io.spillway.bridge.NativeCollections;
import io.spillway.bridge.Reply;
import io.spillway.codec.HeapMap;
import io.spillway.codec.MapCodec;
import io.spillway.codec.RecordBatch;
import io.spillway.codec.ValueInput;
import io.spillway.key.KeyForm;
import io.spillway.limits.Limit;
import io.spillway.table.Entry;
import io.spillway.table.GuardedCodec;
import io.spillway.table.StateTable;
import io.spillway.table.TableContext;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.BiPredicate;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.jspecify.annotations.Nullable;

/** One state's maps in the store. A part is an element, under its key in normal form. */
final class StoredMaps extends StoredCollections<HeapMap, Object> {
  /** The keys in a page of a map that is read as a whole. */
  private static final int LOADED_KEYS = 512;

  /** What a {@link HeapMap} takes for an entry. */
  private static final int NODE_BYTES = 44;

  final MapCodec maps;

  private final DataInputDeserializer in = new ValueInput();

  /** Only a record's first call on a map counts as a use of it. */
  private @Nullable Entry used;

  private int usedInRecord;

  StoredMaps(TableContext<HeapMap> context) {
    super(context, ((MapCodec) context.codec.values).elements);
    maps = (MapCodec) context.codec.values;
  }

  /** The element under a key, or null. */
  @Nullable Object get(Entry entry, Object mapKey) {
    HeldParts<Object>.Part part = sharesElements ? held.find(entry, mapKey) : null;
    if (part != null) {
      return part.get();
    } else if (sharesElements) {
      // Writing an older element back fills the wait for the index.
      tiers.store.expectSearch(entry.partition.id, entry.keyBytes);
      held.trim();
    }
    Reply reply = fetch(entry, mapKey, true, isUse(entry));
    return reply == null ? null : hold(entry, mapKey, decode(reply.bytes), reply.bytes);
  }

  /** The same for an entry of a page that has its element, and is up to date. */
  Object get(Entry entry, MapPage page, int index) {
    if (!sharesElements) {
      return page.element(index);
    }
    HeldParts<Object>.Part part = held.find(entry, page.key(index));
    return part != null
        ? part.get()
        : hold(entry, page.key(index), page.element(index), page.elementBytes(index));
  }

  /** Whether an element is held, or the job may have its object. */
  boolean isHeld(Entry entry, MapPage page, int index) {
    HeldParts<Object>.Holding holding = held.of(entry);
    return holding != null && holding.placed.containsKey(page.key(index));
  }

  boolean contains(Entry entry, Object mapKey) {
    HeldParts<Object>.Holding holding = held.of(entry);
    HeldParts<Object>.Part part = holding == null ? null : holding.placed.get(mapKey);
    return (part != null && part.value != null)
        || fetch(entry, mapKey, false, isUse(entry)) != null;
  }

  boolean isEmpty(Entry entry) {
    MapPage first = page(entry, NativeCollections.NO_NUMBER, null, 1, false);
    return first == null || first.size() == 0;
  }

  /** An element that the job may go on to change waits on the heap. */
  void put(Entry entry, Object mapKey, Object element) {
    if (!sharesElements) {
      store(entry, mapKey, element, null, isUse(entry));
      return;
    }
    long bytes = weigher.estimateElement(mapKey, element);
    HeldParts<Object>.Holding holding = held.of(entry);
    HeldParts<Object>.Part part = holding == null ? null : holding.placed.get(mapKey);
    if (part != null && held.use(part)) {
      part.value = element;
      held.grow(part, Math.max(0, bytes - part.bytes));
      held.markUnwritten(part);
    } else {
      prefetcher.expectWrite(entry);
      held.addUnwritten(entry, mapKey, element, bytes);
    }
    entry.maybeStored = true;
  }

  void remove(Entry entry, Object mapKey) {
    held.drop(entry, mapKey);
    DataOutputSerializer key = storedKey(entry, mapKey);
    if (key != null) {
      noteChange(entry);
      noteWrite(entry, natives.mapRemove(entry.partition.id, entry.keyBytes, key, isUse(entry)));
    }
  }

  /** Null if there is no such map. With a number, it may have been cleared in this record. */
  @Nullable MapPage page(
      Entry entry, long number, byte @Nullable [] after, int limit, boolean withElements) {
    held.write(entry, false);
    Reply reply =
        note(
            entry,
            natives.scanMap(
                entry.partition.id,
                entry.keyBytes,
                number,
                after,
                limit,
                withElements,
                isUse(entry)));
    return reply.found() ? new MapPage(reply, version(entry.hash), maps, codec.failures) : null;
  }

  @Override
  public @Nullable Object read(Entry entry, Object place) {
    Reply reply = fetch(entry, place, true, false);
    return reply == null ? null : decode(reply.bytes);
  }

  @Override
  public Object write(
      Entry entry,
      @Nullable Object place,
      Object element,
      byte @Nullable [] readBytes,
      boolean apart) {
    store(entry, requireNonNull(place), element, readBytes, false);
    return place;
  }

  @Override
  public HeapMap peek(Entry entry, GuardedCodec<HeapMap> ownCodec) {
    // A scan might split the map, and a query must change nothing.
    Reply inline = natives.readInlineMap(entry.partition.id, entry.keyBytes);
    HeapMap map = decodeInline((MapCodec) ownCodec.values, inline);
    if (!inline.found()) {
      walk(
          entry,
          (MapCodec) ownCodec.values,
          true,
          (page, index) -> {
            map.set(page.key(index), page.element(index));
            return true;
          });
    }
    HeldParts<Object>.Holding holding = held.of(entry);
    if (holding != null) {
      holding.placed.forEach(
          (key, part) -> {
            if (part.value != null) {
              map.set(key, part.value);
            }
          });
    }
    return map;
  }

  @Override
  @Nullable HeapMap assemble(Entry entry, long maxBytes) {
    Reply inline = note(entry, natives.readInlineMap(entry.partition.id, entry.keyBytes));
    HeapMap map = decodeInline(maps, inline);
    if (inline.found()) {
      entry.bytes = inline.bytes.length;
    } else if ((entry.oversize && maxBytes != StateTable.ANY_SIZE)
        || (inline.exists() && !readParts(entry, map, maxBytes))) {
      return null;
    }
    HeldParts<Object>.Holding holding = held.of(entry);
    for (Object mapKey : holding == null ? List.of() : new ArrayList<>(holding.placed.keySet())) {
      HeldParts<Object>.Part part = held.find(entry, mapKey);
      if (part != null) {
        map.set(mapKey, part.get());
      }
    }
    return map.isEmpty() ? null : map;
  }

  @Override
  void writeInParts(Entry entry, HeapMap map, long heapBytes) {
    DataOutputSerializer batch = codec.buffer();
    int left = map.size();
    for (Map.Entry<Object, Object> each : map.entrySet()) {
      encode(each.getKey(), each.getValue(), batch);
      if (--left == 0 || batch.length() > BATCH_BYTES) {
        counters.writtenBytes += batch.length();
        noteWrite(entry, natives.mapPut(entry.partition.id, entry.keyBytes, batch, false));
        batch = codec.buffer();
      }
    }
    noteChange(entry);
    if (sharesElements) {
      map.forEach((key, element) -> held.add(entry, key, element, heapBytes / map.size(), null));
    }
  }

  /** False if the map takes more heap than {@code maxBytes}. */
  private boolean readParts(Entry entry, HeapMap map, long maxBytes) {
    long readBefore = counters.readBytes;
    walk(
        entry,
        maps,
        true,
        (page, index) -> {
          Object element = page.element(index);
          map.set(page.key(index), element);
          counters.readBytes += page.length(index);
          entry.bytes +=
              NODE_BYTES
                  + Math.max(weigher.estimateElement(page.key(index), element), page.length(index));
          return entry.bytes <= maxBytes;
        });
    if (entry.bytes > maxBytes) {
      markOversize(entry, counters.readBytes - readBefore, entry.bytes);
    }
    return entry.bytes <= maxBytes;
  }

  /**
   * Passes the entries of a map to {@code visitor} for as long as it returns true. It changes
   * nothing on the heap.
   */
  private void walk(
      Entry entry, MapCodec reader, boolean withElements, BiPredicate<MapPage, Integer> visitor) {
    for (byte[] after = null; ; ) {
      Reply reply =
          natives.scanMap(
              entry.partition.id,
              entry.keyBytes,
              NativeCollections.NO_NUMBER,
              after,
              LOADED_KEYS,
              withElements,
              false);
      MapPage page = reply.found() ? new MapPage(reply, 0, reader, codec.failures) : null;
      int index = 0;
      for (;
          page != null && index < page.size() && (!withElements || page.hasElement(index));
          index++) {
        if (!visitor.test(page, index)) {
          return;
        }
      }
      if (page == null || (index == page.size() && !page.hasMore)) {
        return;
      }
      after = page.keyBytes(index - 1);
    }
  }

  private Object hold(Entry entry, Object mapKey, Object element, byte[] bytes) {
    if (sharesElements) {
      long heapBytes = Math.max(bytes.length, weigher.estimateElement(mapKey, element));
      held.add(entry, codec.own(maps.keys, mapKey), element, heapBytes, bytes);
    }
    return element;
  }

  /** Null if the map lacks the key. */
  private @Nullable Reply fetch(Entry entry, Object mapKey, boolean withElement, boolean isUse) {
    DataOutputSerializer key = storedKey(entry, mapKey);
    Reply reply =
        key == null
            ? null
            : note(
                entry, natives.mapGet(entry.partition.id, entry.keyBytes, key, withElement, isUse));
    return reply != null && reply.found() ? reply : null;
  }

  private void store(
      Entry entry, Object mapKey, Object element, byte @Nullable [] readBytes, boolean isUse) {
    Object key = equalKeyIn(entry, mapKey);
    DataOutputSerializer out = codec.buffer();
    int start = encode(key, element, out);
    counters.writtenBytes += out.length();
    if (!GuardedCodec.isUnchanged(out, start, readBytes)) {
      noteChange(entry);
      noteWrite(entry, natives.mapPut(entry.partition.id, entry.keyBytes, out, isUse));
      noteHash(entry, key);
    }
  }

  /**
   * The bytes under which the map has a key, or would. Null for a null that the serializer does not
   * take.
   */
  private @Nullable DataOutputSerializer storedKey(Entry entry, Object mapKey) {
    Object key = equalKeyIn(entry, mapKey);
    DataOutputSerializer out = codec.buffer();
    try {
      maps.keys.write(key, out);
      return out;
    } catch (Throwable e) {
      if (mapKey == KeyForm.NULL && !(e instanceof Error)) {
        return null;
      }
      throw codec.failures.failure("serialize a map key", e);
    }
  }

  /** The map's key that equals this one, or else this one. */
  private Object equalKeyIn(Entry entry, Object mapKey) {
    if (!KeyForm.goesByEquals(mapKey)) {
      return mapKey;
    }
    Reply reply = natives.keysWithHash(entry.partition.id, entry.keyBytes, mapKey.hashCode());
    if (!reply.found()) {
      walk(
          entry,
          maps,
          false,
          (page, index) -> {
            noteHash(entry, page.key(index));
            return true;
          });
      return equalKeyIn(entry, mapKey);
    }
    for (RecordBatch candidates = new RecordBatch(reply.bytes); candidates.next(); ) {
      Object candidate;
      try {
        candidate = maps.keys.read(candidates.key(in));
      } catch (Throwable e) {
        throw codec.failures.failure("deserialize a map key", e);
      }
      if (mapKey.equals(candidate)) {
        return candidate;
      }
    }
    return mapKey;
  }

  private void noteHash(Entry entry, Object mapKey) {
    if (KeyForm.goesByEquals(mapKey)) {
      natives.noteKeyHash(entry.partition.id, entry.keyBytes, bytesOf(mapKey), mapKey.hashCode());
    }
  }

  byte[] bytesOf(Object mapKey) {
    try {
      return maps.keys.bytesOf(mapKey);
    } catch (Throwable e) {
      throw codec.failures.failure("serialize a map key", e);
    }
  }

  /** Returns where the element starts. */
  private int encode(Object mapKey, Object element, DataOutputSerializer out) {
    codec.failures.activity.setSerializing(true);
    try {
      int start = maps.writeEntry(mapKey, element, out);
      Limit.checkRecordValue(out.length() - start);
      return start;
    } catch (Throwable e) {
      throw codec.failures.failure("serialize a value", e);
    } finally {
      codec.failures.activity.setSerializing(false);
    }
  }

  private HeapMap decodeInline(MapCodec reader, Reply inline) {
    codec.failures.activity.setSerializing(true);
    try {
      return reader.readEntries(inline.bytes, new ValueInput());
    } catch (Throwable e) {
      throw codec.failures.failure("deserialize a value", e);
    } finally {
      codec.failures.activity.setSerializing(false);
    }
  }

  private Object decode(byte[] element) {
    codec.failures.activity.setSerializing(true);
    try {
      return maps.elements.read(new ValueInput(element, element.length));
    } catch (Throwable e) {
      throw codec.failures.failure("deserialize a value", e);
    } finally {
      codec.failures.activity.setSerializing(false);
    }
  }

  @SuppressWarnings("ReferenceEquality")
  private boolean isUse(Entry entry) {
    boolean isFirst = usedInRecord != tiers.record() || (used != entry && !entry.equals(used));
    used = entry;
    usedInRecord = tiers.record();
    return isFirst;
  }
}
