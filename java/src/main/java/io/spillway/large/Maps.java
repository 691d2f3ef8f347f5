package io.spillway.large;

import io.spillway.codec.Head;
import io.spillway.codec.HeapMap;
import io.spillway.codec.KeyCodec;
import io.spillway.codec.MapCodec;
import io.spillway.codec.MapElements;
import io.spillway.codec.RecordBatch;
import io.spillway.codec.ValueCodec;
import io.spillway.config.Semantics;
import io.spillway.key.KeyForm;
import io.spillway.tier.Access;
import io.spillway.tier.Directory;
import io.spillway.tier.Sharing;
import io.spillway.tier.StateTable;
import io.spillway.tier.Tiers;
import java.io.IOException;
import java.util.List;
import java.util.function.BooleanSupplier;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.state.StateDescriptor;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.runtime.state.ttl.TtlTimeProvider;
import org.jspecify.annotations.Nullable;

/** One state's maps. A large one has an entry for each element, and their keys in a directory. */
@Internal
public final class Maps extends LargeCollections<HeapMap> {
  private static final int REMOVALS_PER_STEP = 4;

  /** Higher than for lists, since a map that has been spread stays so. */
  private static final int USES_PER_USE_OF_WHOLE = 16;

  public final MapCodec codec;
  final Directory directory;

  /** How values are read for the job. */
  final Access valueAccess;

  /** Counts writes of elements, so that an iterator can tell when to read one again. */
  int writes;

  private final DataInputDeserializer in = new DataInputDeserializer();

  public Maps(
      Tiers tiers, StateTable<Object> table, StateTable<Object> elements, Directory directory) {
    super(tiers, table, elements, new UseMix(USES_PER_USE_OF_WHOLE));
    this.directory = directory;
    this.codec = (MapCodec) table.values;

    this.valueAccess = table.sharing == Sharing.COPIED ? Access.READ : Access.EXPOSE;
  }

  /**
   * The entry's map, for one operation on this key or, for null, on none. A large one may be empty.
   */
  public @Nullable MapElements forElement(
      int group, Object key, Object namespace, Access access, @Nullable Object mapKey) {
    boolean allowsPacked =
        mapKey == null || (mapKey != KeyForm.NULL && !KeyForm.goesByEquals(mapKey));
    return asMap(group, getForElement(group, key, namespace, access, allowsPacked));
  }

  /** The entry's map, for iteration, which is no reason to spread it. No snapshot holds it. */
  public @Nullable MapElements forIteration(int group, Object key, Object namespace) {
    return asMap(group, table.get(group, key, namespace, Access.EXPOSE));
  }

  /** As {@link #forIteration}, when the job asks for a view. */
  public @Nullable MapElements forView(int group, Object key, Object namespace) {
    uses.noteUseOfWhole();
    return forIteration(group, key, namespace);
  }

  /**
   * Up to {@code limit} nodes of a map that is not packed, in the order of their keys' bytes.
   *
   * @param after the bytes of the key before the first, or null to start at the least
   */
  public List<HeapMap.Node> page(MapElements map, byte @Nullable [] after, int limit) {
    try {
      return map instanceof HeapMap
          ? ((HeapMap) map).ordered(codec.keys, after, limit)
          : ((LargeMap) map).page(parts.keys, after, limit);
    } catch (Throwable e) {
      throw table.guard.failure("sort the keys of a map", e);
    }
  }

  public byte[] bytesOf(Object mapKey) {
    try {
      return codec.keys.bytesOf(mapKey);
    } catch (Throwable e) {
      throw table.guard.failure("serialize a map key", e);
    }
  }

  /**
   * Changes whenever an element of a large map that was read may have stopped being the live one.
   */
  public int changes() {
    return writes + tiers.moves();
  }

  /** Comes between two elements of a large map, since a walk over one may be long. */
  public void letStateMove() {
    tiers.beforeAccess();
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
            removeElement(group, (Long) id, key);
          }
        });
    tiers.expire(
        table,
        ttlMs,
        clock,
        (group, key, namespace, dropExpired) -> {
          MapElements map = asMap(group, table.get(group, key, namespace, Access.READ));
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
  HeapMap peekLarge(int group, Head head, TypeSerializer<?> ownSerializer, Semantics semantics)
      throws IOException {
    KeyCodec ownKeys = KeyCodec.ofParts(ownSerializer, semantics);
    ValueCodec<Object> ownValues = ValueCodec.ofParts(type(), ownSerializer, semantics);
    HeapMap map = new HeapMap();
    for (HeapMap.Node node :
        new LargeMap(this, group, head).page(ownKeys, null, Integer.MAX_VALUE)) {
      Object element = parts.peek(group, head.id, node.getKey(), ownKeys, ownValues);
      if (element != null) {
        map.set(node.getKey(), element);
      }
    }
    return map;
  }

  @Override
  boolean coldLimitApplies() {
    return table.last.staysCold();
  }

  @Override
  Head spread(int group, Long id, HeapMap whole, long heapBytes, boolean toHeap) {
    whole.forEach(
        (key, value) -> {
          tiers.trash.removeSome();
          if (directory.add(group, parts.keyBytes(id, key))) {
            parts.addNew(group, id, key, value, toHeap);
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
        parts.remove(group, head.id, mapKeyOf(first));
        directory.remove(group, first.copyKey());
      }
      return removed;
    };
  }

  /** A map can be asked for null whether or not its serializer takes that. */
  boolean takesNullKeys() {
    try {
      codec.keys.bytesOf(KeyForm.NULL);
      return true;
    } catch (IOException | RuntimeException e) {
      return false;
    } catch (Error e) {
      throw table.guard.failure("serialize a map key", e);
    }
  }

  /** The element must have just been read. */
  void removeElement(int group, Long id, Object key) {
    directory.remove(group, parts.storedKeyBytes(group, id, key));
    parts.remove(group, id, key);
    writes++;
  }

  private Object mapKeyOf(RecordBatch record) {
    try {
      parts.keys.readKey(record.key(in));
      return parts.keys.readNamespace(in);
    } catch (Throwable e) {
      throw table.guard.failure("deserialize a map key", e);
    }
  }

  private @Nullable MapElements asMap(int group, @Nullable Object stored) {
    return stored instanceof Head ? new LargeMap(this, group, (Head) stored) : (MapElements) stored;
  }
}
