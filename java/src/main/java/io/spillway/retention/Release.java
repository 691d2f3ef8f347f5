package io.spillway.retention;

import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/** A value that has gone to the store, with weak references to the objects that it had. */
@Internal
public final class Release {
  final Tracker owner;
  final Home home;
  final List<Tracked> objects = new ArrayList<>(1);

  /** Whether it was picked at random, and so speaks for values that were let go untracked. */
  boolean isSample;

  @Nullable Cohort cohort;

  /** The value, for as long as it is in the {@link ReleaseQueue}. */
  @Nullable Object value;

  long bytes;
  int uncollected;
  boolean ended;

  Release(Tracker owner, Home home) {
    this.owner = owner;
    this.home = home;
  }

  /** Whether any of its objects is alive and wanted. */
  public boolean has(Predicate<Object> isWanted) {
    return objects.stream().map(Tracked::get).filter(Objects::nonNull).anyMatch(isWanted);
  }

  /** A place in the store: an entry, an element of a map or a chunk of a list. */
  public interface Home {
    ValueComparer comparer();

    /** What the store has there. */
    @Nullable Object read();

    void write(Object value);

    /** Tells it of its release, or with null that this has ended. */
    void setRelease(@Nullable Release release);
  }

  /** What has made a release. */
  interface Tracker {
    /** Stores what the job has changed in its objects. */
    void saveChanges(Release release);

    /** Notes that the collector has taken one of them. */
    void noteCollected(Release release);
  }

  /** Objects that were released one after another. */
  static final class Cohort {
    int objects;
    int tracked;
    int collected;
  }

  /** One object of the value's. */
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
