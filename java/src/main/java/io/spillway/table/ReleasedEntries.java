package io.spillway.table;

import io.spillway.hot.Stamps;
import io.spillway.retention.Release;
import io.spillway.retention.ReleasedObjects;
import io.spillway.retention.ValueComparer;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The spilled entries of one table that have {@link ReleasedObjects}. Used under the lock of {@link
 * Tiers}.
 */
final class ReleasedEntries<V> {
  private static final byte[] NO_BYTES = {};

  final ReleasedObjects objects;
  private final SpilledValues<V> spilled;
  private final ValueComparer comparer;
  private final RecentEntries recent;
  private final boolean elementsCanChange;
  private final Map<Entry, Release> releases = new HashMap<>();

  ReleasedEntries(
      ReleasedObjects objects,
      SpilledValues<V> spilled,
      GuardedCodec<V> codec,
      RecentEntries recent) {
    this.objects = objects;
    this.spilled = spilled;
    this.comparer = new ValueComparer(codec.values, codec.failures);
    this.recent = recent;
    this.elementsCanChange = !codec.values.elementSerializer.isImmutableType();
  }

  boolean isEmpty() {
    return releases.isEmpty();
  }

  boolean has(Partition partition, int hash, Object key, Object namespace) {
    return !releases.isEmpty()
        && releases.containsKey(new Entry(partition, hash, key, namespace, NO_BYTES));
  }

  /** Takes an entry whose value has just been stored, and leaves the heap. */
  void release(Entry entry, boolean wasHot) {
    ReleasedObjects.Tracking tracking =
        entry.exposed || elementsCanChange
            ? objects.trackingFor(recent.contains(entry.hash), wasHot)
            : ReleasedObjects.Tracking.NONE;
    forget(entry);
    if (tracking != ReleasedObjects.Tracking.NONE) {
      objects.release(entry, new Home(entry.bare()), tracking);
    }
  }

  /** Puts the objects that are still alive into an entry that has just been read from the store. */
  void recall(Entry entry) {
    Release release = releases.isEmpty() ? null : releases.get(entry);
    if (release != null) {
      objects.recall(release, entry);
    }
  }

  /** Takes an entry that was recalled, and has gone straight back to the store. */
  void keepTracking(Entry entry) {
    objects.keepTracking(entry, new Home(entry.bare()));
  }

  /** Says that an entry is written or deleted without having been read. */
  void forget(Entry entry) {
    Release release = releases.isEmpty() ? null : releases.get(entry);
    if (release != null) {
      objects.end(release);
    }
  }

  private final class Home implements Release.Home {
    private final Entry entry;

    Home(Entry entry) {
      this.entry = entry;
    }

    @Override
    public ValueComparer comparer() {
      return comparer;
    }

    @Override
    public @Nullable Object read() {
      return spilled.read(entry.bare(), false, true).value;
    }

    @Override
    @SuppressWarnings("unchecked")
    public void write(Object value) {
      spilled.write(entry, (V) value, Stamps.NONE);
    }

    @Override
    public void setRelease(@Nullable Release release) {
      releases.compute(entry, (same, old) -> release);
    }
  }
}
