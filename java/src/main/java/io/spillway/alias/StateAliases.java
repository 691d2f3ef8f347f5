package io.spillway.alias;

import io.spillway.codec.JobObjects;
import io.spillway.codec.ValueKind;
import io.spillway.jit.OutOfLine;
import io.spillway.limits.Copies;
import io.spillway.size.ObjectSizer;
import io.spillway.table.StateTable;
import io.spillway.table.Tiers;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.jspecify.annotations.Nullable;

/**
 * Keeps one state's places from sharing an object with any other place.
 *
 * <p>State must hold the very object that it is given, since the job may go on to change it. But
 * the job may instead refill it and store it elsewhere, which shows only once the first value is
 * gone. So a write of a new object keeps a copy for a while. If the object is then stored again,
 * the first place gets that copy, and all later ones get copies at once.
 */
@Internal
public final class StateAliases<T> {
  /**
   * A larger value is most often a new wrapper around the old one, and costly to copy each time.
   */
  private static final long MAX_ROUTINE_COPY_BYTES = 4 << 10;

  private static final long MAX_COPY_BYTES = Runtime.getRuntime().maxMemory() / 64;

  /** A state may go unused for long, and must not keep more than this from the collector. */
  private static final long MAX_LASTING_BYTES = 256 << 10;

  private static final int REWRITES_PER_AGEING = 4;

  final boolean isList;

  /** Outlasts the {@link RecentWrites}, for a state that is seldom written. */
  @Nullable Place lastWrite;

  private final Aliases all;
  private final Tiers tiers;
  private final StateTable<?> table;
  private final TypeSerializer<T> serializer;
  private final Holder<T> holder;
  private final Inspection inspection;

  /** Outlasts the record, for a job that carries an object over to the next key. */
  private @Nullable Place lastRead;

  private boolean storesAgain;
  private boolean refillsParts;
  private int rewrites;

  public StateAliases(
      Aliases all,
      Tiers tiers,
      StateTable<?> table,
      TypeSerializer<T> serializer,
      Holder<T> holder) {
    this.all = all;
    this.tiers = tiers;
    this.table = table;
    this.serializer = serializer;
    this.holder = holder;
    this.isList = table.codec.values.kind == ValueKind.LIST;
    this.inspection = new Inspection(all.parts);
    all.add(this);
  }

  /** Notes that the job gets an element. */
  public void read(T element, int group, Object key, Object namespace, @Nullable Object mapKey) {
    Object object = JobObjects.in(element);
    if (object != null) {
      Place place = new Place(this, object, group, key, namespace, mapKey);
      place.bytes =
          object instanceof byte[] ? ((byte[]) object).length : table.weigher.elementBytes();
      all.handouts.add(place, false, tiers.record());
      lastRead = place.bytes <= MAX_LASTING_BYTES ? place : null;
    }
  }

  /** Notes that the job gets these elements of a list. */
  public void readList(List<T> elements, int group, Object key, Object namespace) {
    Place place = new Place(this, elements, group, key, namespace, null);
    place.bytes = table.weigher.elementBytes() * elements.size();
    all.handouts.add(place, true, tiers.record());
  }

  /** Notes that a list loses its elements, which the job is then free to store elsewhere. */
  public void vacateList(int group, Object key, Object namespace) {
    forEachIn(group, key, namespace, place -> place.vacated = true);
  }

  /** Notes that a list's elements move to the key's list in another namespace. */
  public void moveList(int group, Object key, Object source, Object target) {
    Object kept = table.codec.ownNamespace(target);
    forEachIn(group, key, source, place -> place.namespace = kept);
  }

  /** Comes before the job's function sees an input and the state's value, which may hold it. */
  public void beforeFold(Object input) {
    Object object = JobObjects.in(input);
    if (object == null || refillsParts) {
      return;
    }
    Place earlier = all.lastWriteOf(object);
    if (earlier != null && !earlier.reused && lastReadOf(object, false) == null) {
      separate(earlier);
    }
    copyFromNowIfRefilled(object, null);
  }

  /**
   * Returns what to store: the element itself, or a copy.
   *
   * @param remembers false for all but the last few of many elements that are stored at once
   */
  public T write(
      T element,
      int group,
      Object key,
      Object namespace,
      @Nullable Object mapKey,
      boolean remembers) {
    Object object = JobObjects.in(element);
    if (object == null) {
      return element;
    } else if (refillsParts) {
      return copy(element);
    }
    Place place = new Place(this, object, group, key, namespace, mapKey);
    Place written = all.lastWriteOf(object);
    if (written != null && written.reused) {
      keepInMind(written);
      return copy(element);
    }
    Place read = lastReadOf(object, written == null);
    Place earlier = read != null ? read : written;
    if (read != null && read.isSameAs(place)) {
      return rewrite(element, place, read, written);
    } else if (read != null && read.state.isList) {
      // Finding the element in its list would take long, so here the list keeps it.
      return copy(element);
    } else if (earlier != null
        && !earlier.isSameAs(place)
        && separate(earlier)
        && earlier == written) {
      keepInMind(written);
      return copy(element);
    }
    if (written != null) {
      written.vacated = true;
    }
    boolean staysRecent = remembers || written != null;
    boolean inspects = (staysRecent || inspection.isFirstRound()) && inspection.isDue(true);
    return inspects || staysRecent
        ? remember(element, place, written, inspects, staysRecent)
        : element;
  }

  /** Stores what was read from the same place. That needs no copy, unless the job refills it. */
  private T rewrite(T element, Place place, Place read, @Nullable Place written) {
    boolean mayBeRefilled = storesAgain || (written != null && written == lastWrite);
    boolean inspects = inspection.isDue(false);
    if (written != null) {
      written.vacated = true;
    }
    if (mayBeRefilled || inspects) {
      read.vacated = true;
      return remember(element, place, written, inspects, true);
    }
    if (lastWrite != null) {
      lastWrite = null;
    }
    if (++rewrites % REWRITES_PER_AGEING == 0) {
      all.writes.dropOldest();
    }
    return element;
  }

  private T remember(
      T element, Place given, @Nullable Place written, boolean inspects, boolean staysRecent) {
    if (inspects
        && !inspection.isAt(given)
        && OutOfLine.get(() -> copyFromNowIfRefilled(given.object, given))) {
      return copy(element);
    }
    Place place =
        new Place(
            this,
            given.object,
            given.group,
            table.codec.ownKey(given.key),
            table.codec.ownNamespace(given.namespace),
            given.mapKey);
    long flatBytes = ObjectSizer.flatBytes(place.object);
    long bytes = flatBytes > 0 ? flatBytes : table.weigher.elementBytes();
    boolean firstWrites = inspects && inspection.isFirstRound();
    bytes = firstWrites && flatBytes == 0 ? all.sizer.sizeOf(place.object) : bytes;
    boolean wanted = bytes <= MAX_ROUTINE_COPY_BYTES || flatBytes > 0 || firstWrites || storesAgain;
    if (bytes > MAX_COPY_BYTES) {
      inspection.end();
      return element;
    }
    place.asWritten = wanted ? tryCopy(element) : null;
    place.bytes = 2 * bytes;
    if (staysRecent) {
      all.writes.add(place, written == null);
      lastWrite = place.bytes <= MAX_LASTING_BYTES ? place : null;
    }
    if (inspects) {
      OutOfLine.run(() -> inspection.add(place));
    }
    return element;
  }

  /** Gives a place a value of its own, because its object goes elsewhere. False if it had left. */
  @SuppressWarnings("unchecked")
  private boolean separate(Place place) {
    if (place.state != this) {
      return place.state.separate(place);
    }
    T held = place.vacated ? null : holder.find(place);
    if (held == null) {
      return false;
    }
    T asWritten = (T) place.asWritten;
    holder.replace(place, asWritten != null ? asWritten : copy(held));
    place.asWritten = null;
    place.vacated = true;
    place.reused = true;
    // An object that was only read is copied in time, whereas one that was written may be refilled.
    storesAgain |= asWritten != null || place == lastWrite;
    return true;
  }

  private void forEachIn(int group, Object key, Object namespace, Consumer<Place> action) {
    Consumer<Place> ifInEntry =
        place -> {
          if (place.isInEntry(this, group, key, namespace)) {
            action.accept(place);
          }
        };
    all.writes.forEach(ifInEntry);
    all.handouts.forEach(ifInEntry);
    inspection.forEach(ifInEntry);
    if (lastWrite != null) {
      ifInEntry.accept(lastWrite);
    }
  }

  private void keepInMind(Place reused) {
    if (lastWrite != reused) {
      lastWrite = reused;
    }
  }

  /** Where the object has been read from in this record or, if wanted, in the state's last read. */
  private @Nullable Place lastReadOf(Object object, boolean inAnyRecord) {
    Place read = all.handouts.find(object, tiers.record());
    if (read == null && inAnyRecord && lastRead != null && lastRead.object == object) {
      read = lastRead;
    }
    return read == null || read.vacated ? null : read;
  }

  /** {@code current} is the place that is being written, whose old value no longer matters. */
  private boolean copyFromNowIfRefilled(Object object, @Nullable Place current) {
    Predicate<Place> matters =
        place ->
            place.state == this
                && !place.vacated
                && (current == null || !place.isSameAs(current))
                && holder.find(place) != null;
    Object part = inspection.refilledPartOf(object, matters);
    if (part == null) {
      return false;
    }
    refillsParts = true;
    List<Place> writes = new ArrayList<>();
    inspection.forEach(writes::add);
    inspection.end();
    all.writes.forEach(writes::add);
    for (Place write : writes) {
      if (write.asWritten != null && matters.test(write)) {
        // Also those without this part, since the job may refill several objects in turn.
        separate(write);
      } else if (matters.test(write) && all.parts.of(write.object).containsKey(part)) {
        throw table.codec.failures.refusal(lossOf(part));
      }
    }
    return true;
  }

  private String lossOf(Object part) {
    return String.format(
        "The job has begun to refill one %s and to store it in large values of state '%s' under"
            + " several keys, and an earlier value is lost. Restart from the last checkpoint with"
            + " state.backend.spillable.values: copied.",
        part.getClass().getTypeName(), table.codec.failures.state);
  }

  private T copy(T element) {
    return table.codec.failures.copy(serializer, element);
  }

  /** A job that never takes a snapshot may store what its serializer can neither copy nor write. */
  private @Nullable T tryCopy(T element) {
    table.codec.failures.activity.setSerializing(true);
    try {
      return Copies.of(serializer, element);
    } catch (RuntimeException e) {
      return null;
    } catch (Error e) {
      throw table.codec.failures.failure("copy an object", e);
    } finally {
      table.codec.failures.activity.setSerializing(false);
    }
  }

  /** The state whose places these are. */
  public interface Holder<T> {
    /** The element that has the place's object, or null if the place has another by now. */
    @Nullable T find(Place place);

    /** Replaces the element that {@link #find} has just found. */
    void replace(Place place, T element);
  }
}
