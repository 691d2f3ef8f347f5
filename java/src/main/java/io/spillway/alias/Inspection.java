package io.spillway.alias;

import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Looks inside some of one state's writes for a part that the job refills, such as a buffer in a
 * new tuple or the input that an accumulator keeps. A state's first places are all looked at. After
 * that two in a row are, often enough that those in between are still {@link RecentWrites}.
 */
final class Inspection {
  private static final int FIRST_PLACES = 64;
  private static final int LATER_PLACES = 2;
  private static final long MAX_BYTES = 1 << 20;

  /** A round waits so long for a job that stays with one key. A large write counts as several. */
  private static final int MAX_WRITES = 4096;

  private static final int BYTES_PER_WRITE = 32 << 10;

  private static final int CREDIT_PER_ROUND = 4096;

  /** A write of the entry's own object gains one. */
  private static final int CREDIT_PER_NEW_OBJECT = 128;

  private final ObjectParts parts;

  /** The writes of this round, the latest last. */
  private final List<Write> seen = new ArrayList<>();

  private boolean firstRound = true;
  private int placesLeft = FIRST_PLACES;
  private long writes;
  private long bytes;
  private int credit;

  Inspection(ObjectParts parts) {
    this.parts = parts;
  }

  /** Counts a write, and tells whether it belongs to a round. */
  boolean isDue(boolean isNewObject) {
    if (placesLeft == 0) {
      credit += isNewObject ? CREDIT_PER_NEW_OBJECT : 1;
      if (credit >= CREDIT_PER_ROUND) {
        credit = 0;
        placesLeft = LATER_PLACES;
      }
    } else if (!firstRound && !isNewObject) {
      // Such a write needs no copy outside a round, so the round does not wait for it.
      writes += MAX_WRITES / LATER_PLACES;
    }
    return placesLeft > 0;
  }

  boolean isFirstRound() {
    return firstRound;
  }

  /**
   * A part of the object that has changed since it was written as part of another, or null.
   *
   * @param matters whether that other write's place is one that the change must not reach
   */
  @Nullable Object refilledPartOf(Object object, Predicate<Place> matters) {
    IdentityHashMap<Object, Long> now = null;
    for (Write write : seen) {
      now = now != null ? now : parts.of(object);
      for (Map.Entry<Object, Long> part : now.entrySet()) {
        Long before = write.prints.get(part.getKey());
        if (before != null
            && !before.equals(part.getValue())
            && matters.test(write.place)
            && parts.of(write.place.object).containsKey(part.getKey())) {
          return part.getKey();
        }
      }
    }
    return null;
  }

  /** Whether the round's last write went to this place too. There is nothing to compare then. */
  boolean isAt(Place place) {
    return !seen.isEmpty() && seen.get(seen.size() - 1).place.isSameAs(place);
  }

  void add(Place place) {
    if (isAt(place)) {
      seen.get(seen.size() - 1).place = place;
      writes += place.bytes / BYTES_PER_WRITE;
    } else {
      seen.removeIf(write -> write.place.isSameAs(place));
      seen.add(new Write(place, parts.of(place.object)));
      bytes += place.bytes;
      placesLeft--;
    }
    if (placesLeft == 0
        || ++writes > MAX_WRITES
        || (bytes > MAX_BYTES && seen.size() >= LATER_PLACES)) {
      end();
    }
  }

  void end() {
    seen.clear();
    firstRound = false;
    placesLeft = 0;
    writes = 0;
    bytes = 0;
  }

  void forEach(Consumer<Place> visitor) {
    seen.forEach(write -> visitor.accept(write.place));
  }

  /** A place, and the fingerprints that its parts had when the round first came to it. */
  private static final class Write {
    Place place;
    final IdentityHashMap<Object, Long> prints;

    Write(Place place, IdentityHashMap<Object, Long> prints) {
      this.place = place;
      this.prints = prints;
    }
  }
}
