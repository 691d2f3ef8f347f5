package io.spillway.large;

import io.spillway.codec.ElementCodec;
import io.spillway.codec.ElementKeyCodec;
import io.spillway.codec.Head;
import io.spillway.codec.MapCodec;
import io.spillway.codec.RecordBatch;
import io.spillway.codec.ValueCodec;
import io.spillway.tier.Access;
import io.spillway.tier.Directory;
import io.spillway.tier.StateTable;
import io.spillway.tier.Tiers;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.BooleanSupplier;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.state.StateDescriptor;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.base.MapSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.runtime.state.ttl.TtlTimeProvider;
import org.jspecify.annotations.Nullable;

/** One state's maps. A large one has an entry for each element, and their keys in a directory. */
@Internal
public final class Maps<K, N, U, V> extends LargeCollections<K, N, Map<U, V>> {
  private static final int REMOVALS_PER_STEP = 4;

  /** Higher than for lists, since a map that has been spread stays so. */
  private static final int USES_PER_USE_OF_WHOLE = 16;

  public final MapCodec<U, V> codec;
  final Directory directory;
  final ElementKeyCodec<U> keys;

  /** How values are read for the job. */
  final Access valueAccess;

  /** Counts writes of elements, so that an iterator can tell when to read one again. */
  int writes;

  private final DataInputDeserializer in = new DataInputDeserializer();

  @SuppressWarnings("unchecked")
  public Maps(
      Tiers tiers,
      StateTable<K, N, Object> table,
      StateTable<Long, Object, Object> elements,
      Directory directory,
      boolean exposesValues) {
    super(tiers, table, elements, new UseMix(USES_PER_USE_OF_WHOLE));
    this.directory = directory;
    this.codec = (MapCodec<U, V>) table.values;
    this.keys = (ElementKeyCodec<U>) elements.keys;
    this.valueAccess = exposesValues ? Access.EXPOSE : Access.READ;
  }

  /**
   * The entry's map, for an operation on one element. A large one may be empty. A packed one takes
   * one operation, and no null key.
   */
  public @Nullable Map<U, V> forElement(
      int group, K key, N namespace, Access access, boolean allowsPacked) {
    return asMap(group, getForElement(group, key, namespace, access, allowsPacked));
  }

  /** The entry's map, for iteration, which is no reason to spread it. */
  public @Nullable Map<U, V> forIteration(int group, K key, N namespace, Access access) {
    return asMap(group, table.get(group, key, namespace, access));
  }

  /** As {@link #forIteration}, when the job asks for a view. */
  public @Nullable Map<U, V> forView(int group, K key, N namespace) {
    uses.noteUseOfWhole();
    return forIteration(group, key, namespace, Access.EXPOSE);
  }

  /** Whether two results of the methods above are one map. */
  public static boolean areSame(@Nullable Object first, @Nullable Object second) {
    return first == second
        || (first instanceof LargeMap
            && second instanceof LargeMap
            && ((LargeMap<?, ?>) first).head.id == ((LargeMap<?, ?>) second).head.id);
  }

  public static boolean isLarge(Map<?, ?> map) {
    return map instanceof LargeMap;
  }

  @Override
  public void expire(long ttlMs, TtlTimeProvider clock) {
    tiers.expire(
        parts,
        ttlMs,
        clock,
        (group, id, key, dropExpired) -> {
          Object element = parts.get(group, id, key, Access.READ);
          if (element != null && dropExpired.apply(element) == null) {
            removeElement(group, id, key);
          }
        });
    tiers.expire(
        table,
        ttlMs,
        clock,
        (group, key, namespace, dropExpired) -> {
          Map<U, V> map = forIteration(group, key, namespace, Access.READ);
          if (map != null && map.isEmpty()) {
            table.remove(group, key, namespace);
          }
        });
  }

  @Override
  StateDescriptor.Type type() {
    return StateDescriptor.Type.MAP;
  }

  @Override
  Map<U, V> peekLarge(int group, Head head, TypeSerializer<Map<U, V>> ownSerializer)
      throws IOException {
    ElementKeyCodec<U> ownKeys =
        new ElementKeyCodec<>(((MapSerializer<U, V>) ownSerializer).getKeySerializer());
    ValueCodec<Object> ownValues = ValueCodec.ofParts(type(), ownSerializer);
    Map<U, V> map = new LinkedHashMap<>();
    KeyCursor cursor = new KeyCursor(directory, group, head, ownKeys, table.guard);
    for (Object key = cursor.next(); key != null; key = cursor.next()) {
      Object element = parts.peek(group, head.id, key, ownKeys, ownValues);
      if (element != null) {
        map.put(ownKeys.fromNormal(key), ElementCodec.unmask(element));
      }
    }
    return map;
  }

  @Override
  boolean coldLimitApplies() {
    return table.last.staysCold();
  }

  @Override
  Head spread(int group, Long id, Map<U, V> whole, long heapBytes, boolean toHeap) {
    whole.forEach(
        (key, value) -> {
          tiers.trash.removeSome();
          Object normal = toNormal(key);
          if (directory.add(group, parts.keyBytes(id, normal))) {
            parts.addNew(group, id, normal, ElementCodec.mask(value), toHeap);
          }
        });
    return new Head(id, 0, 0);
  }

  @Override
  BooleanSupplier removal(int group, Head head) {
    return () -> {
      boolean removed = false;
      for (RecordBatch first = directory.keys(group, head.keyPrefix(), REMOVALS_PER_STEP);
          first.next();
          removed = true) {
        parts.remove(group, head.id, KeyCursor.read(first, keys, in, table.guard));
        directory.remove(group, first.copyKey());
      }
      return removed;
    };
  }

  Object toNormal(@Nullable U key) {
    try {
      return keys.toNormal(key);
    } catch (Throwable e) {
      throw table.guard.failure("serialize a map key", e);
    }
  }

  @Nullable U fromNormal(Object normal) {
    try {
      return keys.fromNormal(normal);
    } catch (Throwable e) {
      throw table.guard.failure("deserialize a map key", e);
    }
  }

  void removeElement(int group, Long id, Object key) {
    directory.remove(group, parts.keyBytes(id, key));
    parts.remove(group, id, key);
    writes++;
  }

  @SuppressWarnings("unchecked")
  private @Nullable Map<U, V> asMap(int group, @Nullable Object stored) {
    return stored instanceof Head ? new LargeMap<>(this, group, (Head) stored) : (Map<U, V>) stored;
  }
}
