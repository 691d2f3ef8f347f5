package io.spillway.codec;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.jspecify.annotations.Nullable;

/** A map that finds keys by their bytes. It takes no null key, and none that goes by equals. */
final class PackedMap implements Packed, MapElements {
  private final MapCodec codec;
  private final byte[] stored;
  private final Failures failures;

  /** The keys that have been used, in the order of their places. */
  private final List<Place> places = new ArrayList<>(1);

  private int uses;

  /** How many more entries it has than were stored. */
  private int growth;

  PackedMap(MapCodec codec, byte[] stored, Failures failures) {
    this.codec = codec;
    this.stored = stored;
    this.failures = failures;
  }

  @Override
  public @Nullable Object find(Object key) {
    return use(key).element;
  }

  @Override
  public void set(Object key, Object element) {
    replaceElement(use(key), element);
  }

  @Override
  public void delete(Object key) {
    replaceElement(use(key), null);
  }

  /** No stored map is empty. */
  @Override
  public boolean isEmpty() {
    return growth < 0 && size() == 0;
  }

  private int size() {
    int size = growth;
    for (RecordBatch entries = new RecordBatch(stored); entries.next(); ) {
      size++;
    }
    return size;
  }

  @Override
  public int storedBytes() {
    return stored.length;
  }

  @Override
  public int uses() {
    return uses;
  }

  @Override
  public void write(DataOutputSerializer out) throws IOException {
    int copied = 0;
    for (Place place : places) {
      out.write(stored, copied, place.start - copied);
      copied = place.end;
      if (place.element != null) {
        Limit.MAP_KEY.check(place.key.length);
        RecordBatch.writeField(out, place.key, 0, place.key.length);
        codec.writeElement(place.element, out);
      }
    }
    out.write(stored, copied, stored.length - copied);
  }

  /** The whole map, with the values that have been used. The codec may be another thread's. */
  HeapMap unpack(MapCodec own) throws IOException {
    DataInputDeserializer in = new DataInputDeserializer();
    HeapMap map = own.readEntries(stored, in);
    for (Place place : places.toArray(new Place[0])) {
      in.setBuffer(place.key);
      Object key = own.keys.read(in);
      if (place.element == null) {
        map.delete(key);
      } else {
        map.set(key, place.element);
      }
    }
    return map;
  }

  private void replaceElement(Place place, @Nullable Object element) {
    Object old = place.element;
    place.element = element;
    growth += (element == null ? 0 : 1) - (old == null ? 0 : 1);
  }

  private Place use(Object key) {
    uses++;
    byte[] keyBytes;
    try {
      keyBytes = codec.keys.bytesOf(key);
    } catch (Throwable e) {
      throw failures.failure("serialize a map key", e);
    }
    for (Place place : places) {
      if (Arrays.equals(place.key, keyBytes)) {
        return place;
      }
    }

    Place found = locate(keyBytes);
    int before = places.size();
    while (before > 0 && places.get(before - 1).start > found.start) {
      before--;
    }
    places.add(before, found);
    return found;
  }

  private Place locate(byte[] key) {
    try {
      RecordBatch entries = new RecordBatch(stored);
      for (int start = 0; entries.next(); start = entries.position()) {
        if (entries.hasKey(key)) {
          return new Place(key, start, entries.position(), codec.readElement(entries));
        }
      }
      return new Place(key, stored.length, stored.length, null);
    } catch (Throwable e) {
      throw failures.failure("deserialize a value", e);
    }
  }

  /** A key, and the range of its entry in the stored bytes. A new key's range is at their end. */
  private static final class Place {
    final byte[] key;
    final int start;
    final int end;

    /** Null if the map lacks the key. */
    @Nullable Object element;

    Place(byte[] key, int start, int end, @Nullable Object element) {
      this.key = key;
      this.start = start;
      this.end = end;
      this.element = element;
    }
  }
}
