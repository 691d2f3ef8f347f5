package io.spillway.tier;

import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** An entry that has gone to the store, with weak references to the objects that it had. */
final class Release {
  final ReleasedObjects<?> owner;
  final Partition partition;
  final int hash;
  final Object key;
  final Object namespace;
  final List<Tracked> objects = new ArrayList<>(1);

  /** Whether it was picked at random, and so speaks for entries that were let go untracked. */
  boolean isSample;

  ReleasedObjects.@Nullable Cohort cohort;
  @Nullable Release nextWithHash;

  /** The entry's value, for as long as it is in the {@link ReleaseQueue}. */
  @Nullable Object value;

  long bytes;
  int uncollected;
  boolean ended;

  Release(ReleasedObjects<?> owner, RingEntry entry) {
    this.owner = owner;
    this.partition = entry.partition;
    this.hash = entry.hash;
    this.key = entry.key;
    this.namespace = entry.namespace;
  }

  boolean isOf(RingEntry entry) {
    return partition == entry.partition
        && key.equals(entry.key)
        && namespace.equals(entry.namespace);
  }

  /** One object of the entry's. */
  static final class Tracked extends WeakReference<Object> {
    final Release release;

    /** Where the value has it, or null for a list itself. */
    final @Nullable Object place;

    final long digest;

    Tracked(
        Release release,
        Object object,
        @Nullable Object place,
        long digest,
        ReferenceQueue<Object> queue) {
      super(object, queue);
      this.release = release;
      this.place = place;
      this.digest = digest;
    }
  }
}
