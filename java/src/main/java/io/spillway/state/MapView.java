package io.spillway.state;

import static java.util.Objects.requireNonNull;
import static org.apache.flink.util.Preconditions.checkState;

import io.spillway.collection.OpenMap;
import java.util.Iterator;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The entries, keys or values of one key's map. */
final class MapView<U, V, T> implements Iterable<T> {
  private final Owner<U, V> state;
  private final OpenMap map;
  private final Part part;

  MapView(Owner<U, V> state, OpenMap map, Part part) {
    this.state = state;
    this.map = map;
    this.part = part;
  }

  @Override
  public Iterator<T> iterator() {
    return new Items();
  }

  /** What {@code T} is of each entry. */
  enum Part {
    ENTRY,
    KEY,
    VALUE
  }

  /** The state that has the map. Keys are in their normal form. */
  interface Owner<U, V> {
    OpenMap.Slice sliceAfter(OpenMap map, OpenMap.@Nullable Slice last);

    @Nullable U keyFor(Object mapKey);

    /** What the job gets for an element. */
    @Nullable V valueFor(OpenMap map, OpenMap.Slice slice, int index);

    void setValue(OpenMap map, Object mapKey, @Nullable V value);

    void remove(OpenMap map, Object mapKey);
  }

  private final class Items implements Iterator<T> {
    private OpenMap.Slice slice = state.sliceAfter(map, null);
    private int position;
    private boolean isShown;

    /** Where the entry that came last is, until it is removed. */
    private OpenMap.@Nullable Slice lastSlice;

    private int lastIndex;

    @Override
    public boolean hasNext() {
      while (!isShown) {
        if (position < slice.size()) {
          isShown = slice.shows(position);
          position += isShown ? 0 : 1;
        } else if (slice.isLast()) {
          return false;
        } else {
          slice = state.sliceAfter(map, slice);
          position = 0;
        }
      }
      return true;
    }

    @Override
    @SuppressWarnings("unchecked")
    public @Nullable T next() {
      if (!hasNext()) {
        throw new NoSuchElementException();
      }
      isShown = false;
      lastSlice = slice;
      lastIndex = position++;
      if (part == Part.ENTRY) {
        return (T) new WritableEntry(slice, lastIndex);
      }
      return (T)
          (part == Part.KEY
              ? state.keyFor(slice.key(lastIndex))
              : state.valueFor(map, slice, lastIndex));
    }

    @Override
    public void remove() {
      OpenMap.Slice passed = lastSlice;
      checkState(passed != null, "remove() must follow a call to next().");
      lastSlice = null;
      if (!map.isCleared()) {
        Object mapKey = requireNonNull(passed).key(lastIndex);
        map.changePassed(passed, () -> state.remove(map, mapKey));
      }
    }
  }

  /** Keeps its key and value after a removal, and writes through to the live map. */
  private final class WritableEntry implements Map.Entry<U, V> {
    private final OpenMap.Slice slice;
    private final int index;
    private @Nullable U key;
    private @Nullable V value;
    private boolean hasValue;

    WritableEntry(OpenMap.Slice slice, int index) {
      this.slice = slice;
      this.index = index;
      if (!slice.isLazy(index)) {
        readValue();
      }
    }

    @Override
    public @Nullable U getKey() {
      if (key == null) {
        key = state.keyFor(slice.key(index));
      }
      return key;
    }

    @Override
    public @Nullable V getValue() {
      if (!hasValue) {
        readValue();
      }
      return value;
    }

    @Override
    public @Nullable V setValue(@Nullable V newValue) {
      V old = getValue();
      map.changePassed(slice, () -> state.setValue(map, slice.key(index), newValue));
      value = newValue;
      return old;
    }

    @Override
    public boolean equals(@Nullable Object other) {
      return other instanceof Map.Entry
          && Objects.equals(getKey(), ((Map.Entry<?, ?>) other).getKey())
          && Objects.equals(getValue(), ((Map.Entry<?, ?>) other).getValue());
    }

    @Override
    public int hashCode() {
      return Objects.hashCode(getKey()) ^ Objects.hashCode(getValue());
    }

    @Override
    public String toString() {
      return getKey() + "=" + getValue();
    }

    private void readValue() {
      value = state.valueFor(map, slice, index);
      hasValue = true;
    }
  }
}
