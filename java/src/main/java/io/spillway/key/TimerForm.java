package io.spillway.key;

import static java.util.Objects.requireNonNull;
import static org.apache.flink.util.Preconditions.checkArgument;

import io.spillway.config.Semantics;
import java.io.IOException;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.runtime.state.Keyed;
import org.apache.flink.streaming.api.operators.TimerHeapInternalTimer;
import org.apache.flink.streaming.api.operators.TimerSerializer;
import org.apache.flink.util.MathUtils;
import org.jspecify.annotations.Nullable;

/**
 * The normal form of a queue's timers: timers whose keys and namespaces are in {@linkplain KeyForm
 * theirs}, and that know their key groups. Elements that are no timers of Flink's stay as they are.
 *
 * <p>For one thread.
 */
@Internal
@SuppressWarnings("unchecked")
public final class TimerForm<T> {
  public final TypeSerializer<T> serializer;

  private final KeyScope<?> scope;

  /** Null if every timer is its own normal form. */
  private final @Nullable Parts parts;

  private final boolean copiesBinary;

  /** See {@link KeyForm#fromNormal} for {@code copiesBinary}. */
  public TimerForm(TypeSerializer<T> serializer, KeyScope<?> scope, boolean copiesBinary) {
    this.serializer = serializer;
    this.scope = scope;
    this.copiesBinary = copiesBinary;
    Parts forms =
        serializer instanceof TimerSerializer
            ? new Parts((TimerSerializer<Object, Object>) serializer, scope.semantics)
            : null;
    parts = forms == null || (forms.keys.isPlain && forms.namespaces.isPlain) ? null : forms;
  }

  /** Whether every timer is its own normal form. */
  public boolean isPlain() {
    return parts == null;
  }

  /** A form with which another thread can write timers. */
  public TimerForm<T> duplicate() {
    return new TimerForm<>(serializer.duplicate(), scope, copiesBinary);
  }

  /** The position of the key group of a timer that the job hands in. */
  public int groupOf(T timer) {
    Object key = ((Keyed<?>) timer).getKey();
    int group =
        parts != null && scope.isCurrent(key) ? scope.group() : scope.groups.positionOf(key);
    checkArgument(
        scope.groups.isInRange(group),
        "A timer's key belongs to another subtask. Check that the key's hashCode is the same in"
            + " every JVM.");
    return group;
  }

  public int groupOfNormal(T normal) {
    Object key = ((Keyed<?>) normal).getKey();
    return key instanceof PlacedKey ? ((PlacedKey) key).group : scope.groups.positionByHash(key);
  }

  /** A form that may be kept, which the timer itself may not. */
  public T toNormal(T timer, int group) throws IOException {
    if (parts == null) {
      return timer;
    }
    TimerHeapInternalTimer<?, ?> given = (TimerHeapInternalTimer<?, ?>) timer;
    Object key =
        scope.isCurrent(given.getKey()) ? scope.normalKey() : parts.keys.toNormal(given.getKey());
    Object namespace = parts.namespaces.toNormal(given.getNamespace());
    return copiesBinary
        ? with(given, placed(parts.keys.copy(key), group), parts.namespaces.copy(namespace))
        : with(given, placed(key, group), namespace);
  }

  /** The timer for the job, whose key {@link KeyGroups} can place. */
  public T fromNormal(T normal) throws IOException {
    if (parts == null) {
      return normal;
    }
    TimerHeapInternalTimer<?, ?> timer = (TimerHeapInternalTimer<?, ?>) normal;
    Object key = requireNonNull(parts.keys.fromNormal(keyOf(normal), copiesBinary));
    if (key != timer.getKey()) {
      scope.groups.handOut(key, groupOfNormal(normal));
    }
    return with(
        timer,
        key,
        requireNonNull(parts.namespaces.fromNormal(timer.getNamespace(), copiesBinary)));
  }

  /** Whether a timer with other bytes may be the same as this one. */
  public boolean goesByEquals(T normal) {
    return parts != null
        && (KeyForm.goesByEquals(keyOf(normal))
            || KeyForm.goesByEquals(((TimerHeapInternalTimer<?, ?>) normal).getNamespace()));
  }

  /** The normal form of its key. */
  public static Object keyOf(Object normal) {
    Object key = ((Keyed<?>) normal).getKey();
    return key instanceof PlacedKey ? ((PlacedKey) key).key : key;
  }

  public void write(T normal, DataOutputSerializer out) throws IOException {
    if (parts == null) {
      serializer.serialize(normal, out);
      return;
    }
    TimerHeapInternalTimer<?, ?> timer = (TimerHeapInternalTimer<?, ?>) normal;
    out.writeLong(MathUtils.flipSignBit(timer.getTimestamp()));
    parts.keys.write(keyOf(normal), out);
    parts.namespaces.write(timer.getNamespace(), out);
  }

  public T read(DataInputDeserializer in, int group) throws IOException {
    if (parts == null) {
      return serializer.deserialize(in);
    }
    long timestamp = MathUtils.flipSignBit(in.readLong());
    Object key = placed(parts.keys.read(in), group);
    return (T) new TimerHeapInternalTimer<>(timestamp, key, parts.namespaces.read(in));
  }

  private Object placed(Object key, int group) {
    return scope.groups.positionByHash(key) == group ? key : new PlacedKey(key, group);
  }

  private T with(TimerHeapInternalTimer<?, ?> timer, Object key, Object namespace) {
    return (T)
        (key == timer.getKey() && namespace == timer.getNamespace()
            ? timer
            : new TimerHeapInternalTimer<>(timer.getTimestamp(), key, namespace));
  }

  private static final class Parts {
    final KeyForm<Object> keys;
    final KeyForm<Object> namespaces;

    Parts(TimerSerializer<Object, Object> timers, Semantics semantics) {
      keys = new KeyForm<>(timers.getKeySerializer(), semantics);
      namespaces = new KeyForm<>(timers.getNamespaceSerializer(), semantics);
    }
  }

  /** A key whose normal form has a hash code that does not tell its key group. */
  private static final class PlacedKey {
    final Object key;
    final int group;

    PlacedKey(Object key, int group) {
      this.key = key;
      this.group = group;
    }

    @Override
    public boolean equals(@Nullable Object other) {
      return other instanceof PlacedKey && key.equals(((PlacedKey) other).key);
    }

    @Override
    public int hashCode() {
      return key.hashCode();
    }
  }
}
