package io.spillway.foreign;

import static io.spillway.foreign.Role.KEY_SERIALIZER;
import static io.spillway.foreign.Role.NAMESPACE_SERIALIZER;
import static io.spillway.foreign.Role.VALUE_SERIALIZER;
import static java.util.Objects.requireNonNull;

import io.spillway.format.StoredState;
import java.io.IOException;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.base.ListSerializer;
import org.apache.flink.api.common.typeutils.base.MapSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.runtime.state.CompositeKeySerializationUtils;
import org.jspecify.annotations.Nullable;

/**
 * What is known of how one state or timer queue was written. Its serializers only tell where things
 * end: bytes are passed on as they came, since a restored serializer need not write what it reads.
 */
@Internal
public final class Schema {
  public final StoredState state;

  /** Whether ForSt has written it through State V2. */
  final boolean isV2;

  private final Function<Role, @Nullable TypeSerializer<?>> restorer;
  private final Map<Role, Optional<TypeSerializer<?>>> restored = new EnumMap<>(Role.class);

  /** {@code restorer} is asked only for what is needed, and gives null for what it lacks. */
  public Schema(
      StoredState state, boolean isV2, Function<Role, @Nullable TypeSerializer<?>> restorer) {
    this.state = state;
    this.isV2 = isV2;
    this.restorer = restorer;
  }

  /** Whether it can be told where a map's key starts. Otherwise each element is an entry. */
  public boolean knowsKeys() {
    return find(KEY_SERIALIZER) != null && find(NAMESPACE_SERIALIZER) != null;
  }

  public boolean knowsValues() {
    return find(VALUE_SERIALIZER) != null;
  }

  /** Whether a snapshot that has no lengths can be read. */
  public boolean knowsAll() {
    return knowsValues() && (state.kind == StoredState.Kind.TIMERS || knowsKeys());
  }

  /** Returns where the key and the namespace that begin at {@code start} end. */
  int endOfEntryKey(byte[] bytes, int start) throws IOException {
    DataInputDeserializer in = new DataInputDeserializer(bytes, start, bytes.length - start);
    for (TypeSerializer<?> part : List.of(keys(), namespaces())) {
      int before = in.available();
      part.deserialize(in);
      if (hasLengths()) {
        CompositeKeySerializationUtils.readVariableIntBytes(in, before - in.available());
      }
    }
    return in.getPosition();
  }

  /** Flink puts its length after a key and after a namespace if both vary in size. */
  boolean hasLengths() {
    return CompositeKeySerializationUtils.isAmbiguousKeyPossible(keys(), namespaces());
  }

  public TypeSerializer<?> keys() {
    return requireNonNull(find(KEY_SERIALIZER));
  }

  public TypeSerializer<?> namespaces() {
    return requireNonNull(find(NAMESPACE_SERIALIZER));
  }

  /** That of a whole value, list or map, or of a timer. */
  TypeSerializer<?> values() {
    return requireNonNull(find(VALUE_SERIALIZER));
  }

  TypeSerializer<?> listElements() {
    return ((ListSerializer<?>) values()).getElementSerializer();
  }

  MapSerializer<?, ?> maps() {
    return (MapSerializer<?, ?>) values();
  }

  private @Nullable TypeSerializer<?> find(Role role) {
    return restored
        .computeIfAbsent(role, absent -> Optional.ofNullable(restorer.apply(absent)))
        .orElse(null);
  }
}
