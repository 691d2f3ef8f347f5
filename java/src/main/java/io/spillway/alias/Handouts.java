package io.spillway.alias;

import io.spillway.codec.JobObjects;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.function.Consumer;
import org.apache.flink.runtime.state.ttl.TtlValue;
import org.jspecify.annotations.Nullable;

/** The places of the objects and lists that one backend has handed out in the current record. */
final class Handouts {
  private static final int MAX_PLACES = 1 << 16;
  private static final long MAX_BYTES = Runtime.getRuntime().maxMemory() / 64;

  /** An index pays only if many places are searched many times. */
  private static final int SEARCHES_WITHOUT_INDEX = 8;

  private final List<Place> places = new ArrayList<>();
  private final List<Place> lists = new ArrayList<>();
  private @Nullable IdentityHashMap<Object, Place> index;
  private long bytes;
  private int searches;
  private int record;

  void add(Place place, boolean isList, int currentRecord) {
    if (record != currentRecord
        || places.size() + lists.size() == MAX_PLACES
        || bytes > MAX_BYTES) {
      clear(currentRecord);
    }
    bytes += place.bytes;
    (isList ? lists : places).add(place);
    if (index != null) {
      addToIndex(index, place, isList);
    }
  }

  /** The place of this very object, or of the list that has it. */
  @Nullable Place find(Object object, int currentRecord) {
    if (record != currentRecord) {
      clear(currentRecord);
      return null;
    } else if (!places.isEmpty() && places.get(places.size() - 1).object == object) {
      return places.get(places.size() - 1);
    } else if (++searches > SEARCHES_WITHOUT_INDEX) {
      return index().get(object);
    }
    for (int i = places.size() - 1; i >= 0; i--) {
      if (places.get(i).object == object) {
        return places.get(i);
      }
    }
    for (int i = lists.size() - 1; i >= 0; i--) {
      for (Object element : (List<?>) lists.get(i).object) {
        if (element == object
            || (element instanceof TtlValue && JobObjects.in(element) == object)) {
          return lists.get(i);
        }
      }
    }
    return null;
  }

  void forEach(Consumer<Place> visitor) {
    places.forEach(visitor);
    lists.forEach(visitor);
  }

  private IdentityHashMap<Object, Place> index() {
    if (index == null) {
      IdentityHashMap<Object, Place> made = new IdentityHashMap<>();
      lists.forEach(place -> addToIndex(made, place, true));
      places.forEach(place -> addToIndex(made, place, false));
      index = made;
    }
    return index;
  }

  private static void addToIndex(
      IdentityHashMap<Object, Place> index, Place place, boolean isList) {
    for (Object element : isList ? (List<?>) place.object : List.of(place.object)) {
      index.put(JobObjects.in(element), place);
    }
  }

  private void clear(int currentRecord) {
    record = currentRecord;
    places.clear();
    lists.clear();
    index = null;
    bytes = 0;
    searches = 0;
  }
}
