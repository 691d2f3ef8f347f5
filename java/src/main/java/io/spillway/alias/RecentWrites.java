package io.spillway.alias;

import static java.util.Objects.requireNonNull;

import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The places of the objects that the job has stored last, in any of one backend's states. */
final class RecentWrites {
  private static final int CAPACITY = 64;
  private static final long MAX_BYTES = 1 << 20;

  /** Side by side with the places, so that a search follows no pointer. */
  private final @Nullable Object[] objects = new Object[CAPACITY];

  private final @Nullable Place[] places = new Place[CAPACITY];
  private int oldest;
  private int count;
  private long bytes;

  /**
   * It takes over from an earlier write of its object, or from the last if that was to this place.
   *
   * @param isNew whether {@link #find} has just missed its object
   */
  void add(Place place, boolean isNew) {
    int earlier = isNew ? -1 : positionOf(place.object);
    int last = (oldest + count - 1) & (CAPACITY - 1);
    if (earlier < 0 && count > 0 && requireNonNull(places[last]).isReplacedBy(place)) {
      earlier = last;
    }
    if (earlier >= 0) {
      objects[earlier] = place.object;
      bytes += place.bytes - requireNonNull(places[earlier]).bytes;
      places[earlier] = place;
      return;
    }
    while (count == CAPACITY || (count > 0 && bytes + place.bytes > MAX_BYTES)) {
      dropOldest();
    }
    int position = (oldest + count++) & (CAPACITY - 1);
    objects[position] = place.object;
    places[position] = place;
    bytes += place.bytes;
  }

  /** The place of this very object. */
  @Nullable Place find(Object object) {
    int position = positionOf(object);
    return position < 0 ? null : places[position];
  }

  void forEach(Consumer<Place> visitor) {
    for (int i = oldest; i < oldest + count; i++) {
      visitor.accept(requireNonNull(places[i & (CAPACITY - 1)]));
    }
  }

  /** Lets the places age while the job stores no new objects, so that searches cost nothing. */
  void dropOldest() {
    if (count > 0) {
      bytes -= requireNonNull(places[oldest]).bytes;
      objects[oldest] = null;
      places[oldest] = null;
      oldest = (oldest + 1) & (CAPACITY - 1);
      count--;
    }
  }

  private int positionOf(Object object) {
    // Free positions are null, so a ring that wraps is searched as a plain array.
    boolean wraps = oldest + count > CAPACITY;
    int end = wraps ? CAPACITY : oldest + count;
    for (int position = wraps ? 0 : oldest; position < end; position++) {
      if (objects[position] == object) {
        return position;
      }
    }
    return -1;
  }
}
