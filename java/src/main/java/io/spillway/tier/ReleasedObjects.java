package io.spillway.tier;

import static java.util.Objects.requireNonNull;

import io.spillway.codec.Head;
import io.spillway.codec.JobObjects;
import io.spillway.codec.ValueCodec;
import io.spillway.codec.ValueKind;
import io.spillway.hot.Stamps;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SplittableRandom;
import org.apache.flink.runtime.state.ttl.TtlValue;
import org.jspecify.annotations.Nullable;

/**
 * The objects of one table's spilled entries that the job may still hold and change, as it may on
 * hashmap. A read of such an entry gets the same objects back, and a snapshot first stores what has
 * changed in them.
 *
 * <p>That takes a weak reference for each object, so all are tracked only until the collector has
 * shown that the job lets go of them. The table is then <i>trusted</i>, and only samples are. If
 * these turn out to be changed after all, others were too, and the task fails.
 *
 * <p>Used under the lock of {@link Tiers}.
 */
final class ReleasedObjects<V> {
  /** This many objects in a row must be collected for a table to be trusted. */
  private static final int COHORT_OBJECTS = 1024;

  private static final int ENTRIES_PER_SAMPLE = 64;

  /** The chance that all of a job's changed objects were samples is then four in a million. */
  private static final int CHANGED_SAMPLES_THAT_PROVE_LOSS = 3;

  /** About what tracking one object takes. */
  private static final int TRACKING_BYTES = 200;

  /**
   * Evicted objects are old, and die late. Tracking them must not take the heap that eviction is
   * meant to free, but must outlast the {@link ReleaseQueue} by a cohort.
   */
  private static final long MAX_EVICTED_OBJECTS =
      Math.max(16 * COHORT_OBJECTS, Runtime.getRuntime().maxMemory() / 64 / TRACKING_BYTES);

  private final ReleaseQueue queue;
  private final ColdEntries<V> cold;
  private final ValueCodec<V> values;
  private final ValueComparer<V> comparer;
  private final RecentEntries recent;
  private final SplittableRandom random = new SplittableRandom(0);

  private final Map<Integer, Release> byHash = new HashMap<>();
  private final Map<Class<?>, Boolean> changeableClasses = new HashMap<>();
  private Cohort cohort = new Cohort();
  private long trackedObjects;

  private boolean hasTtl;
  private boolean trusted;
  private boolean changeSeen;
  private boolean anyUntracked;
  private int changedSamples;

  ReleasedObjects(
      ReleaseQueue queue,
      ColdEntries<V> cold,
      ValueCodec<V> values,
      ValueComparer<V> comparer,
      RecentEntries recent) {
    this.queue = queue;
    this.cold = cold;
    this.values = values;
    this.comparer = comparer;
    this.recent = recent;
  }

  /**
   * False while evictions wait for the collector. If the job holds those objects, that is for good.
   */
  boolean allowsEviction() {
    return trusted || trackedObjects < MAX_EVICTED_OBJECTS;
  }

  /** A packed collection has no places to put objects back in. */
  boolean allowsPacking(int hash) {
    return trackedObjects == 0 || !byHash.containsKey(hash);
  }

  /** Ends the trust for good, since the job changes objects long after it got them. */
  void distrust() {
    changeSeen = true;
    trusted = false;
  }

  /** Takes an entry whose value has just been stored, and leaves the heap. */
  @SuppressWarnings("unchecked")
  void release(RingEntry entry, boolean wasHot) {
    if (!entry.exposed && values.elementSerializer.isImmutableType()) {
      return;
    }
    boolean sampled = trusted && random.nextInt(ENTRIES_PER_SAMPLE) == 0;
    boolean tracked =
        !trusted || recent.contains(entry.hash) || (wasHot && trackedObjects < MAX_EVICTED_OBJECTS);
    if (!tracked && !sampled) {
      anyUntracked = true;
      return;
    }
    queue.forgetCollected();
    entry.value = cold.unpack((V) requireNonNull(entry.value));
    track(entry, !tracked, true);
    queue.trim();
  }

  /** Puts the objects that are still alive into an entry that has just been read from the store. */
  void recall(RingEntry entry) {
    Release release = find(entry);
    if (release != null) {
      restore(release, aliveObjects(release), entry);
    }
  }

  /** Takes an entry that was recalled, and has gone straight back to the store. */
  void keepTracking(RingEntry entry) {
    track(entry, false, false);
  }

  /** Says that an entry is written or deleted without having been read. */
  void forget(RingEntry entry) {
    Release release = find(entry);
    if (release != null) {
      end(release);
    }
  }

  /** Stores what the job has changed in any of the objects. */
  void saveChanges() {
    queue.forgetCollected();
    List<Release> all = new ArrayList<>();
    for (Release first : byHash.values()) {
      for (Release each = first; each != null; each = each.nextWithHash) {
        all.add(each);
      }
    }
    all.forEach(this::saveChanges);
  }

  @SuppressWarnings("unchecked")
  void saveChanges(Release release) {
    List<@Nullable Object> alive = release.ended ? List.of() : aliveObjects(release);
    if (!looksChanged(release, alive)) {
      return;
    }
    RingEntry entry = cold.entry(release.partition, release.hash, release.key, release.namespace);
    entry.value = cold.read(entry.partition, entry.keyBytes, 0);
    entry.indexed = true;
    entry.bytes = release.bytes;
    boolean changed = restore(release, alive, entry);

    if (entry.value != null) {
      cold.write(entry, (V) entry.value, Stamps.NONE);
      track(entry, release.isSample && !changed, changed);
    }
  }

  void noteCollected(Release release) {
    if (!release.ended && --release.uncollected == 0) {
      requireNonNull(release.cohort).collected += release.objects.size();
      end(release);
    }
  }

  @SuppressWarnings("unchecked")
  private void track(RingEntry entry, boolean isSample, boolean keptAlive) {
    V value = (V) requireNonNull(entry.value);
    forget(entry);
    if (value instanceof Head || values.isEmpty(value)) {
      return;
    }
    Release release = new Release(this, entry);
    if (values.kind == ValueKind.LIST && entry.exposed) {
      release.objects.add(
          new Release.Tracked(release, value, null, comparer.digestOf(value), queue.collected));
    }
    values.forEachElement(
        value,
        (place, element) -> {
          Object object = JobObjects.in(element);
          if (object != null && canChange(object, element)) {
            hasTtl = element instanceof TtlValue;
            release.objects.add(
                new Release.Tracked(release, object, place, digestOf(object), queue.collected));
          }
        });
    int objects = release.objects.size();
    if (objects == 0) {
      return;
    }
    release.isSample = isSample;
    release.uncollected = objects;
    release.bytes = entry.bytes + (long) objects * TRACKING_BYTES;
    release.nextWithHash = byHash.put(entry.hash, release);
    trackedObjects += objects;
    cohort = cohort.objects < COHORT_OBJECTS ? cohort : new Cohort();
    cohort.objects += objects;
    cohort.tracked += objects;
    release.cohort = cohort;
    if (keptAlive) {
      release.value = value;
      queue.add(release);
    }
  }

  /** Ends the release, and tells whether its objects have certainly changed. */
  @SuppressWarnings("unchecked")
  private boolean restore(Release release, List<@Nullable Object> alive, RingEntry entry) {
    end(release);
    V value = (V) entry.value;
    if (value == null) {
      return false;
    }
    byte[] stored = looksChanged(release, alive) ? comparer.bytesOf(value) : null;
    for (int i = 0; i < alive.size(); i++) {
      Object object = alive.get(i);
      Object place = release.objects.get(i).place;
      if (object != null && place == null) {
        value = (V) object;
        entry.exposed = true;
        break;
      } else if (object != null) {
        entry.recalled = true;
        value =
            values.replaceElement(
                value, requireNonNull(place), element -> JobObjects.rewrap(element, object));
      }
    }
    entry.value = value;
    entry.recalled |= entry.exposed;
    entry.dirty |= stored != null;
    if (stored == null || !comparer.differs(stored, value)) {
      return false;
    }
    distrust();
    if (release.isSample && anyUntracked && ++changedSamples >= CHANGED_SAMPLES_THAT_PROVE_LOSS) {
      throw cold.guard.refusal(lossOf(alive));
    }
    return true;
  }

  private static List<@Nullable Object> aliveObjects(Release release) {
    List<@Nullable Object> alive = new ArrayList<>(release.objects.size());
    release.objects.forEach(object -> alive.add(object.get()));
    return alive;
  }

  @SuppressWarnings("unchecked")
  private boolean looksChanged(Release release, List<@Nullable Object> alive) {
    for (int i = 0; i < alive.size(); i++) {
      Object object = alive.get(i);
      Release.Tracked tracked = release.objects.get(i);
      if (object != null && tracked.place == null) {
        return comparer.digestOf((V) object) != tracked.digest;
      } else if (object != null && digestOf(object) != tracked.digest) {
        return true;
      }
    }
    return false;
  }

  /** The JVM's own constants are never collected, and would be tracked for ever. */
  private boolean canChange(Object object, Object element) {
    return !values.elementSerializer.isImmutableType()
        && changeableClasses.computeIfAbsent(
            object.getClass(),
            type ->
                !type.getName().startsWith("java.")
                    || JobObjects.in(cold.guard.copy(values.elementSerializer, element)) != object);
  }

  private long digestOf(Object object) {
    return comparer.digestOfElement(hasTtl ? new TtlValue<>(object, 0) : object);
  }

  private @Nullable Release find(RingEntry entry) {
    Release release = trackedObjects == 0 ? null : byHash.get(entry.hash);
    while (release != null && !release.isOf(entry)) {
      release = release.nextWithHash;
    }
    return release;
  }

  private void end(Release release) {
    Release before = requireNonNull(byHash.get(release.hash));
    if (before == release) {
      byHash.compute(release.hash, (hash, first) -> release.nextWithHash);
    } else {
      while (before.nextWithHash != release) {
        before = requireNonNull(before.nextWithHash);
      }
      before.nextWithHash = release.nextWithHash;
    }
    release.ended = true;
    release.value = null;
    release.nextWithHash = null;
    trackedObjects -= release.objects.size();
    Cohort own = requireNonNull(release.cohort);
    own.tracked -= release.objects.size();
    if (!trusted && !changeSeen && own.provesTrust()) {
      trusted = true;
    }
  }

  private String lossOf(List<@Nullable Object> alive) {
    Object example = alive.stream().filter(Objects::nonNull).reduce(this, (first, last) -> last);
    return String.format(
        "The job has begun to change objects of %s long after it got them from state '%s' or put"
            + " them there, without writing them back. Some had spilled, and their changes are"
            + " lost. Restart from the last checkpoint with state.backend.spillable.mode: never,"
            + " which keeps all state on the heap, or write each change back to state.",
        example.getClass().getTypeName(), cold.guard.state);
  }

  /** Objects that were released one after another. */
  static final class Cohort {
    private int objects;
    private int tracked;
    private int collected;

    /** Those that were read or written again say nothing, so they must be few. */
    private boolean provesTrust() {
      return objects >= COHORT_OBJECTS && tracked == 0 && collected > objects / 4;
    }
  }
}
