package io.spillway.alias;

import io.spillway.codec.JobObjects;
import java.util.Objects;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/** Where one state has an object of the job's, as of a read or a write. */
@Internal
public final class Place {
  public final int group;
  public final Object key;

  /** It changes when windows merge. */
  public Object namespace;

  /** The key in the entry's map. Null in other kinds of state. */
  public final @Nullable Object mapKey;

  final StateAliases<?> state;
  final Object object;

  /** A copy of the element as it was written, or null. */
  @Nullable Object asWritten;

  /** About how much heap this keeps alive. */
  long bytes;

  /** Set once the state no longer has the object there. */
  boolean vacated;

  /** Set once the object has been stored again. State then takes only copies of it. */
  boolean reused;

  Place(
      StateAliases<?> state,
      Object object,
      int group,
      Object key,
      Object namespace,
      @Nullable Object mapKey) {
    this.state = state;
    this.object = object;
    this.group = group;
    this.key = key;
    this.namespace = namespace;
    this.mapKey = mapKey;
  }

  /** Whether an element of the state is this very object, with or without a TTL. */
  public boolean isHeldBy(@Nullable Object element) {
    return JobObjects.in(element) == object;
  }

  boolean isInEntry(
      StateAliases<?> otherState, int otherGroup, Object otherKey, Object otherNamespace) {
    return state == otherState
        && group == otherGroup
        && (key == otherKey || key.equals(otherKey))
        && (namespace == otherNamespace || namespace.equals(otherNamespace));
  }

  /** One whose object is reused must be kept in mind all the same. */
  boolean isReplacedBy(Place other) {
    return !reused && isSameAs(other);
  }

  /** No two elements of a list are in the same place. */
  boolean isSameAs(Place other) {
    return !state.isList
        && isInEntry(other.state, other.group, other.key, other.namespace)
        && Objects.equals(mapKey, other.mapKey);
  }
}
