package io.spillway.retention;

import static java.util.Objects.requireNonNull;

import io.spillway.codec.JobObjects;
import io.spillway.codec.ValueKind;
import io.spillway.limits.Failures;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.SplittableRandom;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.runtime.state.ttl.TtlValue;
import org.jspecify.annotations.Nullable;

/**
 * The objects of one state's spilled values that the job may still hold and change, as it may on
 * hashmap. A read of such a value gets the same objects back, and a snapshot first stores what has
 * changed in them.
 *
 * <p>That takes a weak reference for each object, so all are tracked only until the collector has
 * shown that the job lets go of them. The state is then <i>trusted</i>, and only samples are. If
 * these turn out to be changed after all, others were too, and the task fails.
 */
@Internal
public final class ReleasedObjects implements Release.Tracker {
  /** This many objects in a row must be collected for a table to be trusted. */
  private static final int COHORT_OBJECTS = 1024;

  private static final int ENTRIES_PER_SAMPLE = 64;

  /** The chance that all of a job's changed objects were samples is then four in a million. */
  private static final int CHANGED_SAMPLES_THAT_PROVE_LOSS = 3;

  /** About what tracking one object takes. */
  private static final int TRACKING_BYTES = 400;

  /**
   * Evicted objects are old, and die late. Tracking them must not take the heap that eviction is
   * meant to free, but must outlast the {@link ReleaseQueue} by a cohort.
   */
  private static final long MAX_EVICTED_OBJECTS =
      Math.max(6 * COHORT_OBJECTS, Runtime.getRuntime().maxMemory() / 64 / TRACKING_BYTES);

  private final ReleaseQueue queue;
  private final Failures failures;
  private final TypeSerializer<Object> elements;
  private final SplittableRandom random;
  private final Set<Release> live = new LinkedHashSet<>();
  private final Map<Class<?>, Boolean> changeableClasses = new HashMap<>();
  private Release.Cohort cohort = new Release.Cohort();
  private long trackedObjects;
  private boolean hasTtl;
  private boolean trusted;
  private boolean changeSeen;
  private boolean anyUntracked;
  private int changedSamples;

  public ReleasedObjects(
      ReleaseQueue queue,
      Failures failures,
      TypeSerializer<Object> elements,
      SplittableRandom random) {
    this.queue = queue;
    this.failures = failures;
    this.elements = elements;
    this.random = random;
  }

  /**
   * False while evictions wait for the collector. If the job holds those objects, that is for good.
   */
  public boolean allowsEviction() {
    return trusted || trackedObjects < MAX_EVICTED_OBJECTS;
  }

  /** Ends the trust for good, since the job changes objects long after it got them. */
  public void distrust() {
    changeSeen = true;
    trusted = false;
  }

  /**
   * Decides for a value that is about to leave the heap. Jobs often keep a recent one in a field.
   */
  public Tracking trackingFor(boolean isRecent, boolean wasHot) {
    if (!trusted || isRecent || (wasHot && trackedObjects < MAX_EVICTED_OBJECTS)) {
      return Tracking.FULL;
    } else if (random.nextInt(ENTRIES_PER_SAMPLE) == 0) {
      return Tracking.SAMPLE;
    }
    anyUntracked = true;
    return Tracking.NONE;
  }

  /** Takes a value that has been stored, and leaves the heap. Its home must have no release. */
  public void release(HeldValue held, Release.Home home, Tracking tracking) {
    queue.forgetCollected();
    track(held, home, tracking == Tracking.SAMPLE, true);
    queue.trim();
  }

  /** Ends a release, and puts its objects that are still alive into the value that its home has. */
  public void recall(Release release, HeldValue read) {
    restore(release, aliveObjects(release), read);
  }

  /** Takes a value that was recalled, and has gone straight back to the store. */
  public void keepTracking(HeldValue held, Release.Home home) {
    track(held, home, false, false);
  }

  /** Ends a release, since its home is written or deleted without having been read. */
  public void end(Release release) {
    live.remove(release);
    release.ended = true;
    release.value = null;
    release.home.setRelease(null);
    trackedObjects -= release.objects.size();
    Release.Cohort own = requireNonNull(release.cohort);
    own.tracked -= release.objects.size();
    // Objects that were read or written again say nothing, so they must be few.
    trusted |=
        !changeSeen
            && own.objects >= COHORT_OBJECTS
            && own.tracked == 0
            && own.collected > own.objects / 4;
  }

  /** Stores what the job has changed in any of the objects. */
  public void saveChanges() {
    queue.forgetCollected();
    new ArrayList<>(live).forEach(this::saveChanges);
  }

  @Override
  public void saveChanges(Release release) {
    List<@Nullable Object> alive = release.ended ? List.of() : aliveObjects(release);
    if (!looksChanged(release, alive)) {
      return;
    }
    HeldValue held = new HeldValue();
    held.value = release.home.read();
    held.bytes = release.bytes;
    boolean changed = restore(release, alive, held);
    if (held.value != null) {
      release.home.write(held.value);
      track(held, release.home, release.isSample && !changed, changed);
    }
  }

  @Override
  public void noteCollected(Release release) {
    if (!release.ended && --release.uncollected == 0) {
      requireNonNull(release.cohort).collected += release.objects.size();
      end(release);
    }
  }

  private void track(HeldValue held, Release.Home home, boolean isSample, boolean keptAlive) {
    Object value = requireNonNull(held.value);
    ValueComparer comparer = home.comparer();
    if (comparer.values.isEmpty(value)) {
      return;
    }
    Release release = new Release(this, home);
    if (comparer.values.kind == ValueKind.LIST && held.exposed) {
      release.objects.add(
          new Release.Tracked(release, value, null, comparer.digestOf(value), queue.collected));
    }
    if (!elements.isImmutableType()) {
      comparer.values.forEachElement(
          value,
          (place, element) -> {
            Object object = JobObjects.in(element);
            if (object != null && canChange(object, element)) {
              hasTtl = element instanceof TtlValue;
              release.objects.add(
                  new Release.Tracked(
                      release, object, place, digestOf(comparer, object), queue.collected));
            }
          });
    }
    int objects = release.objects.size();
    if (objects == 0) {
      return;
    }
    release.isSample = isSample;
    release.uncollected = objects;
    release.bytes = held.bytes + (long) objects * TRACKING_BYTES;
    live.add(release);
    home.setRelease(release);
    trackedObjects += objects;
    queue.noteTracking(release.bytes);
    cohort = cohort.objects < COHORT_OBJECTS ? cohort : new Release.Cohort();
    cohort.objects += objects;
    cohort.tracked += objects;
    release.cohort = cohort;
    if (keptAlive) {
      release.value = value;
      queue.add(release);
    }
  }

  /** Ends the release, and tells whether its objects have certainly changed. */
  private boolean restore(Release release, List<@Nullable Object> alive, HeldValue held) {
    end(release);
    Object value = held.value;
    if (value == null) {
      return false;
    }
    ValueComparer comparer = release.home.comparer();
    byte[] stored = looksChanged(release, alive) ? comparer.bytesOf(value) : null;
    for (int i = 0; i < alive.size(); i++) {
      Object object = alive.get(i);
      Object place = release.objects.get(i).place;
      if (object != null && place == null) {
        value = object;
        held.exposed = true;
        break;
      } else if (object != null) {
        held.recalled = true;
        value =
            comparer.values.replaceElement(
                value, requireNonNull(place), element -> JobObjects.rewrap(element, object));
      }
    }
    held.value = value;
    held.recalled |= held.exposed;
    held.dirty |= stored != null;
    if (stored == null || !comparer.differs(stored, value)) {
      return false;
    }
    distrust();
    if (release.isSample && anyUntracked && ++changedSamples >= CHANGED_SAMPLES_THAT_PROVE_LOSS) {
      throw failures.refusal(lossOf(alive));
    }
    return true;
  }

  private static List<@Nullable Object> aliveObjects(Release release) {
    List<@Nullable Object> alive = new ArrayList<>(release.objects.size());
    release.objects.forEach(object -> alive.add(object.get()));
    return alive;
  }

  private boolean looksChanged(Release release, List<@Nullable Object> alive) {
    ValueComparer comparer = release.home.comparer();
    for (int i = 0; i < alive.size(); i++) {
      Object object = alive.get(i);
      Release.Tracked tracked = release.objects.get(i);
      if (object != null && tracked.place == null) {
        return comparer.digestOf(object) != tracked.digest;
      } else if (object != null && digestOf(comparer, object) != tracked.digest) {
        return true;
      }
    }
    return false;
  }

  /** The JVM's own constants are never collected, and would be tracked for ever. */
  private boolean canChange(Object object, Object element) {
    return changeableClasses.computeIfAbsent(
        object.getClass(),
        type ->
            !type.getName().startsWith("java.")
                || JobObjects.in(failures.copy(elements, element)) != object);
  }

  private long digestOf(ValueComparer comparer, Object object) {
    return comparer.digestOfElement(hasTtl ? new TtlValue<>(object, 0) : object);
  }

  private String lossOf(List<@Nullable Object> alive) {
    Object example = alive.stream().filter(Objects::nonNull).reduce(this, (first, last) -> last);
    return String.format(
        "The job has begun to change objects of %s long after it got them from state '%s' or put"
            + " them there, without writing them back. Some had spilled, and their changes are"
            + " lost. Restart from the last checkpoint with state.backend.spillable.mode: never,"
            + " which keeps state on the heap, or write each change back to state.",
        example.getClass().getTypeName(), failures.state);
  }

  /** Whether a value's objects are followed once it has left the heap. */
  public enum Tracking {
    NONE,
    /** At random, to check on those that are not. */
    SAMPLE,
    FULL
  }
}
